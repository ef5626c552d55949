// Adafactor (Shazeer and Stern 2018) as T5 uses it: no momentum, a second moment factored into row
// and column means, updates clipped to a root mean square of 1, and steps relative to each tensor's
// own scale. Its usual rate is therefore about 1e-2. Weight decay is decoupled, as in AdamW.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "harness/training/optimizer.h"

namespace ablate {
namespace {

constexpr int64_t kSmallestFactored = 128;
constexpr float kTiny = 1e-30F;
constexpr double kSmallestScale = 1e-3;

bool IsFactored(const Shape& shape) {
  return shape.rank() >= 2 && std::min(shape[-2], shape[-1]) >= kSmallestFactored;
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
  Adafactor(const ParameterStore::Entry& tensor, const TrainingConfig&) : shape_(tensor.shape) {}

  int64_t state_size() const override {
    if (!IsFactored(shape_)) return shape_.size();
    return shape_.SizeOf(0, shape_.rank() - 2) * (shape_[-2] + shape_[-1]);
  }

  double WidthExponent() const override { return 0.5; }  // a matrix's own scale gives the rest

  void Apply(const Update& update) const override {
    const std::span<float> change = update.gradient;
    float* state = update.state.data();
    const float decay = 1 - std::pow(update.step + 1.0, -0.8);
    if (IsFactored(shape_)) {
      const size_t rows = shape_[-2];
      const size_t columns = shape_[-1];
      for (size_t at = 0; at < change.size(); at += rows * columns, state += rows + columns) {
        DivideByFactors(&change[at], {state, rows}, {state + rows, columns}, decay);
      }
    } else {
      DivideByMoments(change, decay, state);
    }
    update.Descend(change, update.rate * std::max(RootMeanSquare(update.values), kSmallestScale) /
                               std::max(1.0, RootMeanSquare(change)));
  }

 private:
  Shape shape_;
};

const bool kRegistered = RegisterOptimizer<Adafactor>(
    {.name = "adafactor",
     .summary = "Factored second moments, and steps relative to a tensor's scale."});

}  // namespace
}  // namespace ablate
