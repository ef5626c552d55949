// Any text is refused with a place, or runs: on shapes first and then, if it is small, on numbers.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "absl/log/check.h"
#include "harness/formula/formula.h"
#include "harness/ops/arithmetic.h"
#include "harness/tensor/arena.h"
#include "harness/tensor/pass.h"

namespace ablate::formula {
namespace {

constexpr int64_t kMaxBytes = 1 << 20;

class EchoHost final : public Host {
 public:
  Value Lookup(std::string_view name) override {
    if (name == "head_width") return 2.0;
    const Shape shape = name == "x" ? Shape{2, 3, 4} : name == "w" ? Shape{4, 5} : Shape{4};
    return Tensor::Leaf(Tensor::Filled(shape, [](std::span<float> values) {
      for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i % 5) - 1;
    }));
  }
  Tensor Norm(int, const Tensor& x) override { return x; }
  Tensor Activation(int, const Tensor& x) override { return x; }
  Tensor Branch(const Tensor& x) override { return x; }
  Tensor Dropout(int, const Tensor& x, std::optional<double>) override { return x; }
  Tensor Shift(const Tensor& x, int64_t) override { return x; }
  Tensor Convolve(const Tensor& x, const Tensor&) override { return x; }
  Tensor Attention(int, const Tensor& q, const Tensor&, const Tensor&,
                   const AttentionCall&) override {
    return q;
  }
};

// Whether it ran within little memory.
bool Run(const Formula& formula, bool shape_only) {
  Arena arena(shape_only);
  Pass pass(arena, {.differentiate = true});
  EchoHost host;
  try {
    const Value result = formula.Run(host, {.max_size = kMaxBytes / 16});
    if (result.IsTensor()) pass.Backward(Sum(result.As<Lazy>()->Evaluate()));
  } catch (const ShapeError&) {
    return false;
  }
  return arena.bytes() < kMaxBytes;
}

}  // namespace
}  // namespace ablate::formula

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using enum ablate::formula::Service;
  ablate::Node text = ablate::Node::Text({reinterpret_cast<const char*>(data), size});
  text.file = "fuzz.yaml";
  text.line = 1;
  text.source = std::make_shared<std::string>(text.text);
  const auto formula = ablate::formula::Formula::Compile(
      text,
      {"a test", {"x", "w", "g"}, {kNorm, kActivation, kBranch, kSequence, kAttention, kInit}});
  if (!formula.ok()) {
    CHECK(absl::IsInvalidArgument(formula.status()) &&
          formula.status().message().starts_with("fuzz.yaml:"))
        << formula.status();
    return 0;
  }
  CHECK(!formula->Meaning().empty());
  if (ablate::formula::Run(*formula, true)) ablate::formula::Run(*formula, false);
  return 0;
}
