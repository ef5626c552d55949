#include "tests/harness/ops/op_checker.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/random.h"
#include "harness/ops/arithmetic.h"
#include "harness/tensor/arena.h"
#include "harness/tensor/pass.h"

namespace ablate {
namespace {

// Of the largest value in each tensor.
constexpr double kValueTolerance = 3e-6;
constexpr double kGradientTolerance = 2e-5;

// Numbers that floats hold exactly.
Doubles Draw(const Shape& shape, double deviation, bool positive, Random random) {
  Doubles result = {shape, std::vector<double>(shape.size())};
  for (double& value : result.values) {
    const double x = deviation * random.Normal();
    value = static_cast<float>(positive ? 0.5 + std::abs(x) : x);
  }
  return result;
}

Twins DrawInputs(const OpCase& op_case, Random random) {
  Twins inputs;
  for (const Shape& shape : op_case.inputs) {
    inputs.push_back(Draw(shape, op_case.deviation, op_case.positive, random.Fork(inputs.size())));
  }
  return inputs;
}

Tensor ToTensor(const Doubles& x) {
  return Tensor::Filled(x.shape,
                        [&](std::span<float> y) { std::ranges::copy(x.values, y.begin()); });
}

double Largest(const std::vector<double>& x) {
  return std::abs(std::ranges::max(x, {}, [](double value) { return std::abs(value); }));
}

double Dot(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

Doubles Weights(const Shape& shape) { return Draw(shape, 1, false, Random(3)); }

struct Outcome {
  Shape shape;
  double flops = 0;
  std::vector<double> values;
  std::vector<std::vector<double>> gradients;  // of Σ weights · op(inputs)
};

// The op runs twice, so that one derivative overwrites and the other adds.
Outcome RunOp(const OpCase& op_case, const Twins& inputs, Arena& arena) {
  Pass pass(arena, {.differentiate = true});
  Tensors leaves;
  for (const Doubles& input : inputs) leaves.push_back(Tensor::Leaf(ToTensor(input)));
  const Tensor y = op_case.op(leaves);
  const Tensor weights = ToTensor(Weights(y.shape()));
  pass.Backward(Sum((y * 0.25 + op_case.op(leaves) * 0.75) * weights));

  Outcome outcome = {.shape = y.shape(), .flops = pass.flops()};
  if (arena.shape_only()) return outcome;
  outcome.values.assign(y.values().begin(), y.values().end());
  for (const Tensor& leaf : leaves) {
    const float* gradient = leaf.gradient().ForAdding();
    outcome.gradients.emplace_back(gradient, gradient + leaf.size());
  }
  return outcome;
}

std::vector<double> RunWithoutGradients(const OpCase& op_case, const Twins& inputs, Arena& arena) {
  const Pass pass(arena, {});
  Tensors constants;
  for (const Doubles& input : inputs) constants.push_back(ToTensor(input));
  const Tensor y = op_case.op(constants);
  return {y.values().begin(), y.values().end()};
}

double Slope(const OpCase& op_case, const Twins& inputs, size_t which,
             const std::vector<double>& direction, const Doubles& weights) {
  constexpr double kStep = 1e-7;
  const auto at = [&](double distance) {
    Twins moved = inputs;
    for (size_t i = 0; i < direction.size(); ++i) moved[which].values[i] += distance * direction[i];
    return Dot(op_case.twin(moved), weights.values);
  };
  return (at(kStep) - at(-kStep)) / (2 * kStep);
}

// Along the first and last numbers, and along random directions, which involve them all.
void CheckGradient(const OpCase& op_case, const Twins& inputs, size_t which,
                   const Outcome& outcome) {
  const std::vector<double>& gradient = outcome.gradients[which];
  std::vector<std::vector<double>> directions(2, std::vector<double>(gradient.size()));
  directions[0].front() = 1;
  directions[1].back() = 1;
  for (const int seed : {4, 5}) {
    directions.push_back(Draw(inputs[which].shape, 1, false, Random(seed)).values);
  }
  const double scale = std::max(Largest(gradient), 0.1);
  for (const std::vector<double>& direction : directions) {
    EXPECT_NEAR(Dot(gradient, direction),
                Slope(op_case, inputs, which, direction, Weights(outcome.shape)),
                kGradientTolerance * scale * std::sqrt(Dot(direction, direction)))
        << "gradient of input " << which << " " << inputs[which].shape;
  }
}

}  // namespace

double Doubles::operator()(std::initializer_list<int64_t> place) const {
  const int64_t* index = place.end() - shape.rank();
  int64_t at = 0;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    at = at * shape[axis] + (shape[axis] == 1 ? 0 : index[axis]);
  }
  return values.at(at);
}

void CheckOp(const OpCase& op_case) {
  const Twins inputs = DrawInputs(op_case, Random(1));
  Arena arena;
  RunOp(op_case, DrawInputs(op_case, Random(2)), arena);  // leaves stale numbers behind
  const Outcome outcome = RunOp(op_case, inputs, arena);

  const std::vector<double> expected = op_case.twin(inputs);
  ASSERT_EQ(outcome.values.size(), expected.size()) << "result " << outcome.shape;
  const double tolerance = kValueTolerance * Largest(expected);
  for (const auto& values : {outcome.values, RunWithoutGradients(op_case, inputs, arena)}) {
    for (size_t i = 0; i < expected.size(); ++i) {
      ASSERT_NEAR(values.at(i), expected[i], tolerance) << "at " << i << " of " << outcome.shape;
    }
  }
  for (size_t which = 0; which < inputs.size(); ++which) {
    CheckGradient(op_case, inputs, which, outcome);
  }

  Arena counting(/*shape_only=*/true);
  const Outcome described = RunOp(op_case, inputs, counting);
  EXPECT_EQ(described.shape, outcome.shape);
  EXPECT_EQ(described.flops, outcome.flops);
}

Indices MakeIndices(const Shape& shape, const std::vector<int32_t>& ids) {
  return Indices::Filled(shape, [&](std::span<int32_t> y) { std::ranges::copy(ids, y.begin()); });
}

std::vector<double> Tabulate(const Shape& shape,
                             const std::function<double(const int64_t* place)>& formula) {
  std::vector<double> values;
  std::array<int64_t, Shape::kMaxRank> place{};
  while (std::ssize(values) < shape.size()) {
    values.push_back(formula(place.data()));
    for (int axis = shape.rank() - 1; axis >= 0 && ++place[axis] == shape[axis]; --axis) {
      place[axis] = 0;
    }
  }
  return values;
}

}  // namespace ablate
