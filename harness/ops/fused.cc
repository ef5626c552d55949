#include "harness/ops/fused.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

#include "absl/functional/function_ref.h"
#include "harness/kernels/arithmetic.h"
#include "harness/ops/strided.h"
#include "harness/tensor/op.h"

namespace ablate {
namespace {

using kernels::Destination;
using kernels::Plane;

constexpr int64_t kBlockSize = 512;

bool IsDiscrete(const FusedStep& step) { return !step.function && step.op >= Operator::kLess; }

// A stretch of the result, seen as rows of columns.
struct Block {
  int64_t start, rows, columns;
  std::vector<int64_t> offsets;  // where it starts in each input

  int64_t size() const { return rows * columns; }
};

class Program {
 public:
  Program(const Shape& shape, std::vector<Tensor> inputs, std::vector<FusedStep> steps)
      : size_(shape.size()), inputs_(std::move(inputs)), steps_(std::move(steps)) {
    for (const Tensor& input : inputs_) needs_gradient_.push_back(bool{input.gradient()});
    for (const FusedStep& step : steps_) {
      const auto needs = [&](int operand) { return operand >= 0 && needs_gradient_[operand]; };
      needs_gradient_.push_back(!IsDiscrete(step) && std::ranges::any_of(step.operands, needs));
    }
    JoinAxes(shape);
  }

  bool differentiable() const { return needs_gradient_.back(); }
  const std::vector<Tensor>& inputs() const { return inputs_; }

  void Forward(const Op& op, float* y) const {
    Registers registers(count());
    ForEachBlock([&](const Block& block) { Compute(block, registers, &op, y + block.start); });
  }

  void Backward(const float* dy) const {
    std::vector<Destination> gradients;
    gradients.reserve(inputs_.size());
    for (const Tensor& input : inputs_) {
      const Gradient& gradient = input.gradient();
      gradients.push_back(input.size() == size_ ? gradient.ForWriting()
                                                : Destination{gradient.ForAdding(), true});
    }
    Registers registers(count());
    ForEachBlock([&](const Block& block) {
      Compute(block, registers, nullptr, nullptr);
      registers.written.assign(count(), false);
      for (int index = count() - 1; index >= std::ssize(inputs_); --index) {
        if (index == count() - 1) {
          PassBack(index, dy + block.start, block.size(), registers);
        } else if (registers.written[index]) {
          PassBack(index, registers.Gradient(index), block.size(), registers);
        }
      }
      for (int input = 0; input < std::ssize(inputs_); ++input) {
        const auto [data, accumulate] = gradients[input];
        if (data == nullptr) continue;
        float* from = registers.written[input] ? registers.Gradient(input) : registers.Zeros();
        Copy(block, {from, block.columns}, PlaneOf(data, input, block), accumulate);
      }
    });
  }

 private:
  struct Axis {
    int64_t size = 1;
    std::vector<int64_t> steps;  // of each input
  };

  // For each input and step, one block of its values, slopes and gradients.
  struct Registers {
    explicit Registers(int count)
        : memory(Tensor::Empty({3 * count + 1, kBlockSize})), values(count), written(count) {
      std::fill_n(Zeros(), kBlockSize, 0.0F);
    }
    float* Zeros() const { return memory.data(); }
    float* Value(int64_t index) const { return memory.data() + (3 * index + 1) * kBlockSize; }
    float* Slope(int index) const { return Value(index) + kBlockSize; }
    float* Gradient(int index) const { return Slope(index) + kBlockSize; }
    const float* Operand(int index) const { return index < 0 ? nullptr : values[index]; }

    Tensor memory;
    std::vector<const float*> values;  // a dense input is read where it is
    std::vector<bool> written;         // of the gradients
  };

  int count() const { return static_cast<int>(inputs_.size() + steps_.size()); }

  // From the innermost out, with neighbours joined where every input allows it.
  void JoinAxes(const Shape& shape) {
    for (int i = shape.rank() - 1; i >= 0; --i) {
      if (shape[i] == 1) continue;
      Axis axis = {shape[i]};
      for (const Tensor& input : inputs_) {
        axis.steps.push_back(strided::Over(nullptr, input.shape(), shape).steps[i]);
      }
      const auto beyond = [&](int64_t step) { return step * axes_.back().size; };
      if (!axes_.empty() && std::ranges::equal(axis.steps, axes_.back().steps, {}, {}, beyond)) {
        axes_.back().size *= axis.size;
      } else {
        axes_.push_back(std::move(axis));
      }
    }
    while (axes_.size() < 2) axes_.push_back({1, std::vector<int64_t>(inputs_.size())});
  }

  void ForEachBlock(absl::FunctionRef<void(const Block&)> visit) const {
    const int64_t columns = axes_[0].size;
    const int64_t rows = axes_[1].size;
    Block block = {.offsets = std::vector<int64_t>(inputs_.size())};
    for (; block.start < size_; block.start += block.size()) {
      block.columns = std::min(kBlockSize, columns - block.start % columns);
      block.rows =
          std::clamp<int64_t>(kBlockSize / columns, 1, rows - block.start / columns % rows);
      std::ranges::fill(block.offsets, 0);
      int64_t rest = block.start;
      for (const Axis& axis : axes_) {
        const int64_t place = rest % axis.size;
        for (size_t i = 0; i < inputs_.size(); ++i) block.offsets[i] += place * axis.steps[i];
        rest /= axis.size;
      }
      visit(block);
    }
  }

  Plane PlaneOf(float* data, int input, const Block& block) const {
    return {data + block.offsets[input], axes_[1].steps[input], axes_[0].steps[input]};
  }

  static bool IsDense(const Plane& plane, const Block& block) {
    return plane.step == 1 && (block.rows == 1 || plane.row_step == block.columns);
  }

  static void Copy(const Block& block, const Plane& from, const Plane& to, bool accumulate) {
    if (IsDense(from, block) && IsDense(to, block)) {
      return kernels::Combine({.a = from.data}, block.size(), {to.data, accumulate});
    }
    const Plane one = {const_cast<float*>(&strided::kOne), 0, 0};
    kernels::Multiply({block.rows, block.columns, from, one, to, 1, accumulate});
  }

  // Forward, into `y` and under `op`; or without them for the derivative, with slopes.
  void Compute(const Block& block, Registers& registers, const Op* op, float* y) const {
    int index = 0;
    for (const Tensor& input : inputs_) {
      const Plane plane = PlaneOf(input.data(), index, block);
      const bool dense = IsDense(plane, block);
      if (!dense) Copy(block, plane, {registers.Value(index), block.columns}, false);
      registers.values[index] = dense ? plane.data : registers.Value(index);
      ++index;
    }
    for (const FusedStep& step : steps_) {
      const bool last = &step == &steps_.back();
      if (last && op == nullptr && !step.function) break;
      float* to = last && op != nullptr ? y : registers.Value(index);
      const auto [a, b, c] = step.operands;
      if (step.function) {
        kernels::Evaluate(*step.function, registers.values[a], block.size(), to,
                          op == nullptr ? registers.Slope(index) : nullptr);
      } else {
        kernels::Combine({step.op, registers.Operand(a), registers.Operand(b), registers.Operand(c),
                          step.scale, step.shift},
                         block.size(), {to});
      }
      if (op != nullptr && IsDiscrete(step)) op->Freeze(std::span(to, block.size()));
      registers.values[index++] = to;
    }
  }

  void PassBack(int index, const float* dy, int64_t size, Registers& registers) const {
    const FusedStep& step = steps_[index - inputs_.size()];
    const auto give = [&](int operand, kernels::Combination share) {
      const int to = step.operands[operand];
      if (!needs_gradient_[to]) return;
      share.scale *= step.scale;
      kernels::Combine(share, size, {registers.Gradient(to), registers.written[to]});
      registers.written[to] = true;
    };
    if (step.function) return give(0, {Operator::kMultiply, dy, registers.Slope(index)});
    const float* a = registers.Operand(step.operands[0]);
    const float* b = registers.Operand(step.operands[1]);
    if (step.op == Operator::kMultiply) {
      give(0, {Operator::kMultiply, dy, b});
      give(1, {Operator::kMultiply, dy, a});
    } else if (step.op == Operator::kDivide) {
      give(0, {Operator::kDivide, dy, b});
      give(1, {Operator::kOverSquare, dy, a, b, -1});
    } else if (step.op == Operator::kSelect) {
      give(1, {Operator::kSelect, a, dy, registers.Zeros()});
      give(2, {Operator::kSelect, a, registers.Zeros(), dy});
    } else {
      give(0, {.a = dy});
      if (b != nullptr) give(1, {.a = dy, .scale = step.op == Operator::kAdd ? 1.0F : -1.0F});
    }
  }

  int64_t size_;
  std::vector<Tensor> inputs_;
  std::vector<FusedStep> steps_;
  std::vector<bool> needs_gradient_;  // of each input and step
  std::vector<Axis> axes_;
};

}  // namespace

Tensor Fused(const Shape& shape, std::vector<Tensor> inputs, std::vector<FusedStep> steps) {
  const Op op("fused");
  Program program(shape, std::move(inputs), std::move(steps));
  Tensor y = Tensor::Empty(shape);
  if (op.computes()) program.Forward(op, y.data());
  if (!program.differentiable()) return y;
  const std::vector<Tensor> all = program.inputs();
  return op.ResultOfMany(y, all,
                         [program = std::move(program)](const float* dy) { program.Backward(dy); });
}

}  // namespace ablate
