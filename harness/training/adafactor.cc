// Adafactor (Shazeer and Stern 2018) as T5 uses it: no momentum, a second moment factored into row
// and column means, updates clipped to a root mean square of 1, and steps relative to each tensor's
// own scale. Its usual rate is therefore about 1e-2. Weight decay is decoupled, as in AdamW.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "harness/kernels/platform.h"
#include "harness/training/update_rules.h"

namespace ablate {
namespace {

constexpr int64_t kSmallestFactored = 128;
constexpr float kTiny = 1e-30F;
constexpr double kSmallestScale = 1e-3;

bool IsFactored(const Shape& shape) {
  return shape.rank() >= 2 && std::min(shape[-2], shape[-1]) >= kSmallestFactored;
}

int64_t StateSize(const Shape& shape) {
  if (!IsFactored(shape)) return shape.size();
  return shape.SizeOf(0, shape.rank() - 2) * (shape[-2] + shape[-1]);
}

double RootMeanSquare(std::span<const float> x) {
  const auto square = [](double value) { return value * value; };
  return std::sqrt(std::transform_reduce(x.begin(), x.end(), 0.0, std::plus(), square) / x.size());
}

// g /= √v, where v is the moving average of g².
void DivideByMoments(std::span<float> g, float decay, float* v) {
  for (size_t i = 0; i < g.size(); ++i) {
    v[i] = decay * v[i] + (1 - decay) * (g[i] * g[i] + kTiny);
    g[i] /= std::sqrt(v[i]);
  }
}

// The same for one matrix, with v[i][j] = by_row[i] · by_column[j] / mean(by_row).
void DivideByFactors(float* g, std::span<float> by_row, std::span<float> by_column, float decay) {
  const int64_t rows = std::ssize(by_row);
  const int64_t columns = std::ssize(by_column);
  std::vector<float> sums(columns);
  for (int64_t i = 0; i < rows; ++i) {
    float sum = 0;
    for (int64_t j = 0; j < columns; ++j) {
      const float square = g[i * columns + j] * g[i * columns + j];
      sum += square;
      sums[j] += square;
    }
    by_row[i] = decay * by_row[i] + (1 - decay) * (sum / columns + kTiny);
  }
  std::vector<float> column_factors(columns);
  for (int64_t j = 0; j < columns; ++j) {
    by_column[j] = decay * by_column[j] + (1 - decay) * (sums[j] / rows + kTiny);
    column_factors[j] = 1 / std::sqrt(by_column[j]);
  }
  const double mean = std::accumulate(by_row.begin(), by_row.end(), 0.0) / rows;
  for (int64_t i = 0; i < rows; ++i) {
    const float row_factor = std::sqrt(mean / by_row[i]);
    for (int64_t j = 0; j < columns; ++j) g[i * columns + j] *= row_factor * column_factors[j];
  }
}

class Adafactor final : public Optimizer {
 public:
  Adafactor(const TrainingConfig& config, const ParameterStore& parameters)
      : config_(config), parameters_(parameters) {
    for (const ParameterStore::Entry& entry : parameters.entries()) {
      state_starts_.push_back(state_starts_.back() + StateSize(entry.shape));
    }
  }

  int64_t state_size() const override { return state_starts_.back(); }

  void Apply(const Update& update) const override {
    ParallelFor(std::ssize(parameters_.entries()), update.threads, [&](int64_t i, int) {
      ApplyTo(parameters_.entries()[i], &update.state[state_starts_[i]], update);
    });
  }

 private:
  void ApplyTo(const ParameterStore::Entry& entry, float* state, const Update& update) const {
    const Shape& shape = entry.shape;
    const std::span<float> values = parameters_.values(entry);
    thread_local std::vector<float> change;
    change.assign(update.gradients + entry.offset, update.gradients + entry.offset + shape.size());
    for (float& g : change) g *= update.gradient_scale;

    const float decay = 1 - std::pow(update.step + 1.0, -0.8);
    if (IsFactored(shape)) {
      const size_t rows = shape[-2];
      const size_t columns = shape[-1];
      for (size_t at = 0; at < change.size(); at += rows * columns, state += rows + columns) {
        DivideByFactors(&change[at], {state, rows}, {state + rows, columns}, decay);
      }
    } else {
      DivideByMoments(change, decay, state);
    }

    const float size = update.rate * std::max(RootMeanSquare(values), kSmallestScale) /
                       std::max(1.0, RootMeanSquare(change));
    const float keep = 1 - update.rate * WeightDecay(config_, shape);
    for (size_t i = 0; i < values.size(); ++i) values[i] = keep * values[i] - size * change[i];
  }

  TrainingConfig config_;
  const ParameterStore& parameters_;
  std::vector<int64_t> state_starts_ = {0};
};

}  // namespace

std::unique_ptr<Optimizer> MakeAdafactor(const TrainingConfig& config,
                                         const ParameterStore& parameters) {
  return std::make_unique<Adafactor>(config, parameters);
}

}  // namespace ablate
