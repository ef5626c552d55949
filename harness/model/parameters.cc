#include "harness/model/parameters.h"

#include <algorithm>
#include <cmath>

#include "absl/log/check.h"
#include "harness/tensor/arena.h"
#include "harness/tensor/graph.h"
#include "harness/tensor/pass.h"

namespace ablate {
namespace {

double Draw(const Init& init, int64_t index, Random& random) {
  if (init.kind == Init::Kind::kCustom) return init.scale * init.draw(index, random);
  if (init.kind == Init::Kind::kNormal) return init.scale * random.Normal();
  if (init.kind == Init::Kind::kUniform) return init.scale * (2 * random.Uniform() - 1);
  return init.scale;
}

void MakeUnit(const ParameterStore::Entry& entry, std::span<float> values) {
  if (entry.init.unit_axis == 0) return;
  const int64_t length = entry.shape[entry.init.unit_axis];
  const int64_t inner = entry.init.unit_axis == -1 ? 1 : entry.shape[-1];
  std::vector<float> factors(inner);
  for (; !values.empty(); values = values.subspan(length * inner)) {
    std::ranges::fill(factors, 0.0F);
    const auto for_each = [&](const auto& visit) {
      for (float* row = values.data(); row < values.data() + length * inner; row += inner) {
        for (int64_t i = 0; i < inner; ++i) visit(row[i], factors[i]);
      }
    };
    for_each([](float value, float& sum) { sum += value * value; });
    for (float& factor : factors) factor = factor > 0 ? 1 / std::sqrt(factor) : 1;
    for_each([](float& value, float factor) { value *= factor; });
  }
}

void Fill(const ParameterStore::Entry& entry, Random random, std::span<float> values) {
  random = random.Fork(entry.name);
  for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = Draw(entry.init, i, random);
  MakeUnit(entry, values);
}

float* At(float* buffer, int64_t offset) { return buffer == nullptr ? nullptr : buffer + offset; }

}  // namespace

struct Parameter::Frozen {
  ParameterStore::Entry entry;
  std::vector<float> values;
};

Parameter::operator Tensor() const {
  if (IsRecording() && *this) {
    const auto value = [&]() -> Tensor { return *this; };
    return frozen_ ? Record("parameter", value, std::string_view(frozen_->entry.name))
                   : Record("parameter", value, index_);
  }
  if (frozen_) return Tensor::Borrowed(frozen_->entry.shape, frozen_->values.data());
  return index_ < 0 ? Tensor() : Pass::Current().parameters.at(index_);
}

ParameterRole ParameterStore::Entry::role() const {
  if (init.role) return *init.role;
  if (shape.rank() >= 2) return ParameterRole::kOther;
  return init.scale == 0 ? ParameterRole::kBias : ParameterRole::kGain;
}

Parameter ParameterStore::Declare(std::string name, const Shape& shape, Init init) {
  CHECK(std::ranges::find(entries_, name, &Entry::name) == entries_.end())
      << "two parameters are named " << name;
  Parameter parameter;
  if (init.frozen) {
    parameter.frozen_ = frozen_.emplace_back(
        std::make_shared<Parameter::Frozen>(Entry{std::move(name), shape, std::move(init)}));
    return parameter;
  }
  parameter.index_ = std::ssize(entries_);
  entries_.push_back({std::move(name), shape, std::move(init), buffer_size_});
  count_ += shape.size();
  buffer_size_ += (shape.size() + kCacheLineFloats - 1) / kCacheLineFloats * kCacheLineFloats;
  return parameter;
}

void ParameterStore::Initialize(Random random) {
  values_ = Pages(buffer_size_);
  for (const Entry& entry : entries_) Fill(entry, random, values(entry));
  for (const auto& frozen : frozen_) {
    frozen->values.resize(frozen->entry.shape.size());
    Fill(frozen->entry, random, frozen->values);
  }
}

std::vector<std::pair<const ParameterStore::Entry*, std::span<const float>>>
ParameterStore::frozen() const {
  std::vector<std::pair<const Entry*, std::span<const float>>> all;
  all.reserve(frozen_.size());
  for (const auto& one : frozen_) all.emplace_back(&one->entry, one->values);
  return all;
}

void ParameterStore::KeepOnSpheres() const {
  for (const Entry& entry : entries_) MakeUnit(entry, values(entry));
}

void ParameterStore::Bind() const {
  Pass& pass = Pass::Current();
  CHECK(pass.arena().shape_only() || !values().empty()) << "the model is not initialised";
  pass.parameters.clear();
  for (const Entry& entry : entries_) {
    pass.parameters.emplace_back(Tensor::Borrowed(entry.shape, At(values().data(), entry.offset)));
  }
}

void ParameterStore::Bind(float* gradients) const {
  Bind();
  auto parameter = Pass::Current().parameters.begin();
  for (const Entry& entry : entries_) {
    const std::span memory(At(gradients, entry.offset), entry.shape.size());
    *parameter = Tensor(*parameter, Gradient::Into(memory));
    ++parameter;
  }
}

void ParameterStore::KeepEarlierGradients() {
  for (const Tensor& parameter : Pass::Current().parameters) parameter.gradient().ForWriting();
}

void ParameterStore::ZeroUnreachedGradients() {
  for (const Tensor& parameter : Pass::Current().parameters) parameter.gradient().ForAdding();
}

}  // namespace ablate
