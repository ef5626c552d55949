#include "harness/check/sample.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "harness/task/held_out.h"

namespace ablate::check {
namespace {

constexpr int64_t kRows = 2;
constexpr int64_t kMaxScoredInRow = 32;  // which keeps a large vocabulary cheap
constexpr int64_t kTooShortToCut = 8;
constexpr double kRepeatedShare = 0.3;

int32_t Odd(int64_t length) { return length % 2 == 1 ? length : length - 1; }

// Half are uniform and half log-uniform, so that each cluster of an adaptive table is met.
int32_t DrawId(int64_t count, Random& random) {
  if (random.Below(2) == 0) return random.Below(count);
  return std::min<int64_t>(count, std::pow(count + 1, random.Uniform())) - 1;
}

// One token recurs often, as in text, and so overflows whichever expert it prefers.
Sequences DrawSequences(const TaskShape& task, std::vector<int32_t> lengths, Random random) {
  Sequences sequences = {.length = std::ranges::max(lengths), .lengths = std::move(lengths)};
  const int64_t places = kRows * sequences.length;
  if (task.vocabulary == 0) {
    sequences.vectors.resize(places * task.input_width);
    for (float& value : sequences.vectors) value = random.Normal();
    return sequences;
  }
  const int32_t repeated = DrawId(task.vocabulary, random);
  for (int64_t i = 0; i < places; ++i) {
    const bool repeats = random.Uniform() < kRepeatedShare;
    sequences.tokens.push_back(repeats ? repeated : DrawId(task.vocabulary, random));
  }
  return sequences;
}

void DrawTargets(const TaskShape& task, Random random, Batch& batch) {
  if (task.prediction == Prediction::kClass) {
    for (int64_t row = 0; row < kRows; ++row) batch.targets.push_back(random.Below(task.outputs));
    return;
  }
  const bool real_valued = IsRealValued(task.prediction);
  const int64_t length = IsPooled(task.prediction) ? 1 : batch.input.length;
  const int64_t stride = (length + kMaxScoredInRow - 1) / kMaxScoredInRow;
  batch.targets.assign(kRows * length, kUnscored);
  for (int64_t row = 0; row < kRows; ++row) {
    for (int64_t t = std::min<int64_t>(length, batch.input.lengths[row]) - 1; t >= 0; t -= stride) {
      batch.targets[row * length + t] = real_valued ? 0 : DrawId(task.vocabulary, random);
    }
  }
  if (real_valued) batch.target_values.resize(kRows * length * task.outputs);
  for (float& value : batch.target_values) value = random.Normal();
}

void Trim(const TaskShape& task, Sequences& row) {
  if (row.rows() == 0) return;
  row.length = row.lengths[0];
  if (task.vocabulary > 0) {
    row.tokens.resize(row.length);
  } else {
    row.vectors.resize(row.length * task.input_width);
  }
}

}  // namespace

Batch DrawBatch(Architecture architecture, const TaskShape& task, int64_t max_length,
                Random random) {
  const int64_t limit = std::min(max_length, task.max_length);
  const int32_t full = limit > kTooShortToCut ? Odd(limit) : limit;
  const int32_t part = Odd(full * 3 / 5 + 1);
  Batch batch = {.input = DrawSequences(task, {full, part}, random.Fork("input"))};
  if (architecture == Architecture::kEncoderDecoder) {
    const int32_t other = full > kTooShortToCut ? full - 2 : full;
    batch.source = DrawSequences(task, {Odd(other / 2 + 1), other}, random.Fork("source"));
  }
  DrawTargets(task, random.Fork("targets"), batch);
  return batch;
}

void Redraw(const TaskShape& task, int64_t row, int64_t begin, int64_t end, Sequences& sequences) {
  for (int64_t t = begin; t < end; ++t) {
    const int64_t place = row * sequences.length + t;
    Random random = Random(0).Fork("redraw").Fork(place);
    if (task.vocabulary > 0) {
      int32_t& token = sequences.tokens[place];
      token = (token + 1 + random.Below(task.vocabulary - 1)) % task.vocabulary;
    } else {
      std::generate_n(&sequences.vectors[place * task.input_width], task.input_width,
                      [&] { return random.Normal(); });
    }
  }
}

void Retarget(const TaskShape& task, int64_t row, int64_t begin, Batch& batch) {
  const int64_t per_row = std::ssize(batch.targets) / batch.rows();
  for (int64_t place = row * per_row + begin; place < (row + 1) * per_row; ++place) {
    int32_t& target = batch.targets[place];
    if (target == kUnscored) continue;
    if (IsRealValued(task.prediction)) {
      batch.target_values[place * task.outputs] += 1;
    } else {
      target = (target + (OutputsPerPlace(task) + 1) / 2) % OutputsPerPlace(task);
    }
  }
}

Batch Trimmed(const TaskShape& task, Batch row) {
  Trim(task, row.source);
  Trim(task, row.input);
  if (!IsPooled(task.prediction)) row.targets.resize(row.input.length);
  if (task.prediction == Prediction::kValues) {
    row.target_values.resize(row.input.length * task.outputs);
  }
  return row;
}

}  // namespace ablate::check
