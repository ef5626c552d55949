// How much of a model's output depends on the order of its input: E|f(x) - f(πx)|² / (2 Var f),
// for a random order π. That is 0 for a symmetric function, and on independent tokens it is the
// share of the variance that no symmetric function explains.
//
// f is the values or probabilities at an example's last scored place. The token there stays, and
// the others that it can see are shuffled, each stack's among themselves.

#include <algorithm>
#include <numeric>

#include "absl/status/status_macros.h"
#include "harness/ops/softmax.h"
#include "harness/probe/trained_run.h"

namespace ablate {
namespace {

constexpr int64_t kNowhere = -1;

// Leaves each row its last scored place alone, and drops rows that have none.
Batch LastPlacesOnly(Batch batch) {
  const int64_t per_row = std::ssize(batch.targets) / batch.rows();
  std::vector<int64_t> kept;
  for (int64_t row = 0; row < batch.rows(); ++row) {
    const auto end = batch.targets.rend() - row * per_row;
    const auto last = std::find_if(end - per_row, end, [](int32_t t) { return t != kUnscored; });
    if (last == end) continue;
    std::fill(last + 1, end, kUnscored);
    kept.push_back(row);
  }
  return batch.Rows(kept);
}

template <typename T>
void SwapPlaces(std::vector<T>& all, int64_t places, int64_t a, int64_t b) {
  const int64_t size = std::ssize(all) / places;
  if (a != b)
    std::swap_ranges(all.data() + a * size, all.data() + (a + 1) * size, all.data() + b * size);
}

// Shuffles the first `count` positions of a row, except `fixed`.
void ShuffleRow(int64_t row, int64_t count, int64_t fixed, Random& random, Sequences& side) {
  std::vector<int64_t> places;
  for (int64_t t = 0; t < count; ++t) {
    if (t != fixed) places.push_back(row * side.length + t);
  }
  for (int64_t i = std::ssize(places); i > 1; --i) {
    const int64_t other = places[random.Below(i)];
    SwapPlaces(side.tokens, side.rows() * side.length, places[i - 1], other);
    SwapPlaces(side.vectors, side.rows() * side.length, places[i - 1], other);
  }
}

Batch Shuffled(Batch batch, const Model& model, Random& random) {
  const bool causal = model.config().architecture != Architecture::kEncoder;
  for (int64_t row = 0; row < batch.rows(); ++row) {
    const int64_t length = batch.input.lengths[row];
    int64_t read = causal ? length - 1 : kNowhere;
    if (!IsPooled(model.task().prediction)) {
      const auto targets = std::span(batch.targets).subspan(row * batch.input.length, length);
      read = std::ranges::max_element(targets) - targets.begin();
    }
    ShuffleRow(row, causal ? read : length, read, random, batch.input);
    if (batch.source.rows() > 0) {
      ShuffleRow(row, batch.source.lengths[row], kNowhere, random, batch.source);
    }
  }
  return batch;
}

// For each row, the values or probabilities at its one scored place.
std::vector<std::vector<float>> OutputsOf(Inference& inference, const Batch& batch) {
  const Model& model = inference.model();
  std::vector<std::vector<float>> rows(batch.rows());
  inference.ForEachShard(batch, {}, [&](const Batch& shard, int64_t first_row) {
    Context context;
    const Readout& readout = model.readout();
    Tensor f = readout.Scores(readout.Select(model.Forward(shard, context), ScoredPlaces(shard)));
    if (!IsRealValued(model.task().prediction)) f = Softmax(f);
    for (int64_t row = 0; row < shard.rows(); ++row) {
      rows[first_row + row].assign(f.data() + row * f.dim(1), f.data() + (row + 1) * f.dim(1));
    }
  });
  return rows;
}

// The variance is that of f(x) and f(πx) together, so the score stays finite where they differ.
class Sensitivity {
 public:
  void Add(const std::vector<float>& plain, const std::vector<float>& shuffled) {
    sums_.resize(plain.size());
    for (size_t i = 0; i < plain.size(); ++i) {
      const double a = plain[i];
      const double b = shuffled[i];
      change_ += (a - b) * (a - b);
      squares_ += a * a + b * b;
      sums_[i] += a + b;
    }
    count_ += 2;
  }

  double Score() const {
    if (change_ == 0) return 0;
    return change_ /
           (squares_ - std::inner_product(sums_.begin(), sums_.end(), sums_.begin(), 0.0) / count_);
  }

 private:
  std::vector<double> sums_;
  double change_ = 0, squares_ = 0, count_ = 0;
};

absl::Status MeasureShuffle(const Options& options, const TrainedRun& run, Metrics& metrics) {
  Random random = run.random.Fork("shuffle");
  Sensitivity sensitivity;
  for (const Batch& whole : SampleRows(TestBatches(run.task), options.Int("examples"))) {
    ABSL_RETURN_IF_ERROR(run.heartbeat());
    const Batch batch = LastPlacesOnly(whole);
    if (batch.rows() == 0) continue;
    const auto plain = OutputsOf(run.trained, batch);
    const auto shuffled = OutputsOf(run.trained, Shuffled(batch, run.model(), random));
    for (size_t row = 0; row < plain.size(); ++row) sensitivity.Add(plain[row], shuffled[row]);
  }
  metrics["shuffle_sensitivity"] = sensitivity.Score();
  return absl::OkStatus();
}

const bool kRegistered = RegisterProbeKind({
    .name = "shuffle",
    .summary = "The share of the output's variance that depends on the order of the input.",
    .options = {{"examples", OptionType::kInt, "1024", "The most test examples to use.", 2, 1e6}},
    .passes = [](const Options& options,
                 const TrainingConfig&) { return 2.0 * options.Int("examples"); },
    .measure = MeasureShuffle,
});

}  // namespace
}  // namespace ablate
