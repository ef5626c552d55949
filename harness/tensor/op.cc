#include "harness/tensor/op.h"

#include <algorithm>
#include <chrono>

#include "harness/tensor/arena.h"
#include "harness/tensor/frozen_choices.h"
#include "harness/tensor/graph.h"
#include "harness/tensor/profile.h"

namespace ablate {
namespace {

double Seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

Op::Op(std::string_view name, double flops) : pass_(Pass::Current()), name_(name), flops_(flops) {
  CHECK_SHAPES(!IsRecording(), "the op '", name,
               "' is written in C++ and has no form in PyTorch; let it begin with "
               "`if (IsRecording()) return` and the same thing composed of built-in ops");
  pass_.flops_ += flops;
  if (pass_.options_.profile != nullptr) start_ = Seconds();
}

Op::~Op() {
  if (pass_.options_.profile == nullptr) return;
  const double seconds = Seconds() - start_;
  Profile::Cost& cost = pass_.options_.profile->costs[{pass_.component_, name_}];
  cost.seconds += seconds;
  cost.flops += flops_;
}

bool Op::computes() const { return !pass_.arena().shape_only(); }

bool Op::Differentiates(Inputs inputs) const {
  return pass_.options_.differentiate && std::ranges::any_of(inputs, [](const Tensor& input) {
           return static_cast<bool>(input.gradient());
         });
}

Tensor Op::Result(const Array<float>& y, Inputs inputs,
                  absl::AnyInvocable<void(const float* dy)> derivative) const {
  if (!Differentiates(inputs)) return y;
  Tensor result = Tensor::Leaf(y);
  Pass::Entry& entry = pass_.tape_.emplace_back(
      Pass::Entry{pass_.component_, name_, result.gradient(), {}, std::move(derivative)});
  if (!computes()) {
    for (const Tensor& input : inputs) entry.inputs.push_back(input.gradient());
  }
  return result;
}

Tensor Op::ResultOfMany(const Array<float>& y, std::span<const Tensor> inputs,
                        absl::AnyInvocable<void(const float* dy)> derivative) const {
  const auto first =
      std::ranges::find_if(inputs, [&](const Tensor& x) { return Differentiates({x}); });
  if (first == inputs.end()) return y;
  Tensor result = Result(y, {*first}, std::move(derivative));
  if (!computes()) {
    for (const Tensor& input : inputs) pass_.tape_.back().inputs.push_back(input.gradient());
  }
  return result;
}

void Op::FreezeBytes(std::span<std::byte> choice) const { pass_.options_.choices->Freeze(choice); }

}  // namespace ablate
