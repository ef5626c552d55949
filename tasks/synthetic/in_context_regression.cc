// In-context linear regression (Garg et al. 2022). With w and each x from N(0, I) and y = w.x, the
// model reads x1, y1, x2, y2, ..., each y as the vector (y, 0, ...). A decoder predicts y at every
// x. The other architectures see all pairs at once, so only the last x, whose y is left out,
// counts. In the `paired` layout (He and Xing 2025) a position holds the vector (x, y), the last
// has y = 0, and only that one counts.

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "harness/task/registry.h"
#include "tasks/synthetic/split_rule.h"

namespace ablate {
namespace {

using Vector = std::vector<float>;

struct Points {
  std::vector<Vector> x;
  Vector y;
};

template <typename A, typename B>
double Dot(const A& a, const B& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

// For each point, the squared error of the least-norm fit to the points before it. That fit is w
// projected on their span, which Gram-Schmidt extends point by point.
std::vector<double> LeastSquaresErrors(const Points& points) {
  std::vector<std::pair<std::vector<double>, double>> basis;  // a unit vector u, and w.u
  std::vector<double> errors;
  for (size_t i = 0; i < points.x.size(); ++i) {
    std::vector<double> rest(points.x[i].begin(), points.x[i].end());
    double miss = points.y[i];
    for (const auto& [unit, slope] : basis) {
      const double along = Dot(rest, unit);
      for (size_t j = 0; j < rest.size(); ++j) rest[j] -= along * unit[j];
      miss -= along * slope;
    }
    errors.push_back(miss * miss);
    if (basis.size() == rest.size()) continue;
    const double norm = std::sqrt(Dot(rest, rest));
    for (double& value : rest) value /= norm;
    basis.emplace_back(std::move(rest), miss / norm);
  }
  return errors;
}

class RegressionTask final : public Task {
 public:
  RegressionTask(const Options& options, Architecture architecture)
      : architecture_(architecture),
        dimensions_(options.Int("dimensions")),
        points_(options.Int("points")),
        paired_(options.Text("layout") == "paired"),
        weight_deviation_(std::sqrt(options.Real("weight_variance"))),
        first_scored_(architecture == Architecture::kDecoder && !paired_ ? 0 : points_ - 1) {
    for (const Split split : {Split::kValidation, Split::kTest}) {
      Random random = Random(0).Fork("held out");
      held_out_[static_cast<int>(split)] = Draw(random, options.Int("held_out"), split);
    }
    const int64_t length = Places() - (architecture == Architecture::kEncoderDecoder ? 1 : 0);
    info_ = {.shape = {.input_width = dimensions_ + (paired_ ? 1 : 0),
                       .prediction = Prediction::kValues,
                       .outputs = 1,
                       .max_length = length},
             .metric = "squared_error",
             .training_length = length};
    DescribeBounds();
  }

  const TaskInfo& info() const override { return info_; }

  Batch TrainingBatch(Random random, int64_t step, int64_t rows) const override {
    random = random.Fork(step);
    return Pack(Draw(random, rows, std::nullopt));
  }

  std::vector<Batch> CurveBatches() const override {
    return {Pack(HeldOutRows(Split::kValidation, 0))};
  }

  Scores Evaluate(Split split, Predictor& model) const override {
    const auto rows = std::ssize(held_out_[static_cast<int>(split)]);
    Scores scores;
    for (int64_t first = 0; first < rows; first += kBatchRows) {
      const Batch batch = Pack(HeldOutRows(split, first));
      const std::vector<float> losses = model.Predict(batch).losses;
      for (int64_t i = 0; i < std::ssize(losses); ++i) {
        if (batch.targets[i] == kUnscored) continue;
        const int64_t pairs_seen = std::max(first_scored_, i % batch.input.length / 2);
        scores.by_length[pairs_seen] += losses[i] / static_cast<double>(rows);
      }
    }
    for (const auto& [pairs_seen, error] : scores.by_length) {
      scores.metrics[info_.metric] += error / static_cast<double>(scores.by_length.size());
    }
    return scores;
  }

 private:
  static constexpr int64_t kBatchRows = 64;

  int64_t Places() const { return paired_ ? points_ : 2 * points_ - 1; }

  std::span<const Points> HeldOutRows(Split split, int64_t first) const {
    const std::span rest = std::span(held_out_[static_cast<int>(split)]).subspan(first);
    return rest.first(std::min(std::ssize(rest), kBatchRows));
  }

  Vector DrawVector(Random& random) const {
    Vector vector(dimensions_);
    for (float& value : vector) value = static_cast<float>(random.Normal());
    return vector;
  }

  // The function w decides the split.
  std::vector<Points> Draw(Random& random, int64_t count, std::optional<Split> split) const {
    std::vector<Points> prompts;
    while (std::ssize(prompts) < count) {
      Vector w = DrawVector(random);
      for (float& weight : w) weight *= weight_deviation_;
      if (OwningSplit<float>(w) != split) continue;
      Points& points = prompts.emplace_back();
      for (int64_t i = 0; i < points_; ++i) {
        points.x.push_back(DrawVector(random));
        points.y.push_back(static_cast<float>(Dot(w, points.x.back())));
      }
    }
    return prompts;
  }

  Batch Pack(std::span<const Points> prompts) const {
    const int64_t read_apart = architecture_ == Architecture::kEncoderDecoder ? Places() - 1 : 0;
    Batch batch{.source = {.length = read_apart}, .input = {.length = Places() - read_apart}};
    for (const Points& points : prompts) {
      for (int64_t place = 0; place < Places(); ++place) {
        const int64_t point = paired_ ? place : place / 2;
        const bool is_x = paired_ || place % 2 == 0;
        Vector vector = is_x ? points.x[point] : Vector{points.y[point]};
        if (paired_ && point < first_scored_) vector.push_back(points.y[point]);
        vector.resize(info_.shape.input_width);
        Vector& vectors = (place < read_apart ? batch.source : batch.input).vectors;
        vectors.insert(vectors.end(), vector.begin(), vector.end());
        if (place < read_apart) continue;
        const bool scored = is_x && point >= first_scored_;
        batch.targets.push_back(scored ? 0 : kUnscored);
        batch.target_values.push_back(scored ? points.y[point] : 0);
      }
    }
    for (Sequences* side : {&batch.source, &batch.input}) {
      if (side->length > 0)
        side->lengths.assign(prompts.size(), static_cast<int32_t>(side->length));
    }
    return batch;
  }

  void DescribeBounds() {
    const std::vector<Points>& test = held_out_[static_cast<int>(Split::kTest)];
    const auto scored = static_cast<double>(test.size() * (points_ - first_scored_));
    double least_squares = 0;
    info_.floor.rule = "predicting 0";
    for (const Points& points : test) {
      const std::vector<double> errors = LeastSquaresErrors(points);
      for (int64_t i = first_scored_; i < points_; ++i) {
        info_.floor.score += std::pow(points.y[i], 2) / scored;
        least_squares += errors[i] / scored;
      }
    }
    info_.notes.push_back(
        Note::Inform("reference_score", absl::StrCat("least squares, the best possible, scores ",
                                                     std::round(least_squares * 1000) / 1000)));
  }

  Architecture architecture_;
  int64_t dimensions_;
  int64_t points_;
  bool paired_;
  float weight_deviation_;
  int64_t first_scored_;
  std::array<std::vector<Points>, 2> held_out_;  // by Split
  TaskInfo info_;
};

absl::StatusOr<std::unique_ptr<Task>> LoadInContextRegression(const Options& options,
                                                              const TaskSetting& setting) {
  return std::make_unique<RegressionTask>(options, setting.architecture);
}

const bool kRegistered = RegisterTaskKind({
    .name = "in_context_regression",
    .summary = "Infer a linear function from the examples in the prompt.",
    .options = {{"dimensions", OptionType::kInt, "2", "Of each x.", 1, 256},
                {"points", OptionType::kInt, "8", "Points x in a prompt.", 2, 1024},
                {.name = "layout",
                 .type = OptionType::kText,
                 .fallback = "alternating",
                 .doc = "Whether each x and its y take two positions or share one.",
                 .choices = "alternating|paired"},
                {"weight_variance", OptionType::kReal, "1", "Of each entry of w.", 1e-6, 1e6},
                {"held_out", OptionType::kInt, "1024", "Prompts in each held-out split.", 1, 1e5}},
    .load = LoadInContextRegression,
});

}  // namespace
}  // namespace ablate
