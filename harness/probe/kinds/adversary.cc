#include "harness/probe/kinds/adversary.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

namespace ablate {
namespace {

// What an attack may move in one example, and what it knows of each number.
struct Movable {
  std::vector<float*> shifts;
  std::vector<float> gradients;
  double input_squares = 0;
};

void Collect(const Tensor& x, int64_t first_row, int64_t channels, Sequences& side,
             std::span<Movable> rows) {
  const int64_t width = x.dim(2);
  const int64_t moving = channels > 0 ? std::min(channels, width) : width;
  const float* gradients = x.gradient().ForAdding();
  for (int64_t row = 0; row < x.dim(0); ++row) {
    Movable& movable = rows[first_row + row];
    for (int64_t t = 0; t < side.lengths[first_row + row]; ++t) {
      const int64_t start = (row * side.length + t) * width;
      for (int64_t at = start; at < start + moving; ++at) {
        float& shift = side.shifts[first_row * side.length * width + at];
        movable.shifts.push_back(&shift);
        movable.gradients.push_back(gradients[at]);
        movable.input_squares += std::pow(x.data()[at] - shift, 2);
      }
    }
  }
}

std::vector<Movable> Differentiate(Inference& inference, int64_t channels, Batch& batch) {
  std::vector<Movable> rows(batch.rows());
  inference.ForEachShard(batch, {.differentiate = true}, [&](const Batch& shard, int64_t first) {
    std::array<Tensor, 2> inputs;  // by Side
    Context context = {.on_input = [&](const Tensor& x, Side side) {
      return inputs[static_cast<size_t>(side)] = Tensor::Leaf(x);
    }};
    Pass::Current().Backward(inference.model().Loss(shard, {1, 1}, context).loss);
    const auto& [encoder, decoder] = inputs;
    if (encoder && decoder) Collect(encoder, first, channels, batch.source, rows);
    Collect(decoder ? decoder : encoder, first, channels, batch.input, rows);
  });
  return rows;
}

void AscendInBox(const Movable& row, double radius, double stride) {
  for (size_t i = 0; i < row.shifts.size(); ++i) {
    const double direction = (row.gradients[i] > 0) - (row.gradients[i] < 0);
    *row.shifts[i] = std::clamp(*row.shifts[i] + stride * radius * direction, -radius, radius);
  }
}

void AscendInSphere(const Movable& row, double radius, double stride) {
  double slope_squares = 0;
  for (const double gradient : row.gradients) slope_squares += gradient * gradient;
  if (slope_squares == 0) return;
  const double step = stride * radius / std::sqrt(slope_squares);
  double squares = 0;
  for (size_t i = 0; i < row.shifts.size(); ++i) {
    *row.shifts[i] += step * row.gradients[i];
    squares += std::pow(*row.shifts[i], 2);
  }
  if (squares <= radius * radius) return;
  for (float* shift : row.shifts) *shift *= radius / std::sqrt(squares);
}

}  // namespace

Batch Attacked(Inference& model, Batch batch, const Attack& attack) {
  if (attack.radius == 0) return batch;
  const TaskShape& task = model.model().task();
  const bool embedded = task.vocabulary > 0;
  const int64_t width = embedded ? model.model().config().width : task.input_width;
  for (Sequences* side : {&batch.source, &batch.input}) {
    side->shifts.assign(side->rows() * side->length * width, 0);
  }
  for (int64_t step = 0; step < attack.steps; ++step) {
    for (const Movable& row : Differentiate(model, attack.channels, batch)) {
      const double unit = embedded ? std::sqrt(row.input_squares / row.shifts.size()) : 1;
      (attack.ball == Ball::kL2 ? AscendInSphere : AscendInBox)(row, attack.radius * unit,
                                                                attack.stride);
    }
  }
  return batch;
}

std::string_view BallName(Ball ball) { return ball == Ball::kL2 ? "l2" : "linf"; }

std::vector<OptionSpec> AttackOptions(std::vector<OptionSpec> own) {
  own.insert(own.begin(),
             {{"l2", OptionType::kRealList, "[]", "Radii of L2 balls.", 1e-9, 1e9},
              {"linf", OptionType::kRealList, "[]", "Radii of L-infinity balls.", 1e-9, 1e9},
              {"channels", OptionType::kInt, "",
               "Only the first so many numbers of each vector move. By default, all.", 1}});
  return own;
}

std::vector<Attack> AttacksOf(const Options& options) {
  const int64_t channels = options.Has("channels") ? options.Int("channels") : 0;
  std::vector<Attack> attacks;
  for (const Ball ball : {Ball::kL2, Ball::kLinf}) {
    for (const double radius : options.Reals(BallName(ball))) {
      attacks.push_back({.ball = ball, .radius = radius, .channels = channels});
    }
  }
  return attacks;
}

}  // namespace ablate
