#include "harness/check/invariance.h"

#include <algorithm>
#include <set>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "harness/check/sample.h"
#include "harness/ops/layout.h"
#include "harness/training/decoding.h"

namespace ablate::check {
namespace {

constexpr int kSamplesToConvict = 3;

Architecture ArchitectureOf(const Trial& trial) {
  return trial.subject.model().config().architecture;
}

Fault Changes(const Outputs& before, const Outputs& after, double tolerance,
              std::string_view cause) {
  const std::optional<std::string> what = FirstDifference(before, after, tolerance);
  if (!what) return std::nullopt;
  return absl::StrCat(*what, " changes with ", cause);
}

// For comparisons across shapes. Rounding can tip a near tie between experts or keys, which changes
// an output by a lot, so such a fault counts only if fresh samples show it too.
Fault Persistent(const Trial& trial, absl::FunctionRef<Fault(const Trial&)> check) {
  Fault fault = check(trial);
  for (int number = 1; fault && number < kSamplesToConvict; ++number) {
    if (!check(Trial(trial.subject, trial.mode, number))) return std::nullopt;
  }
  return fault;
}

Fault ChangesWithSharding(const Trial& trial) {
  const Outputs alone = trial.subject.Observe(trial.batch.Rows(1, 2), trial.mode, 1)[0];
  return Changes(trial.outputs[1], alone, kRounding, "how the batch is split");
}

Fault ChangesWithTrimming(const Trial& trial) {
  Subject& subject = trial.subject;
  const int64_t first_padded = trial.batch.source.rows() > 0 ? 0 : 1;
  for (int64_t row = first_padded; row < trial.batch.rows(); ++row) {
    const Batch padded = trial.batch.Rows(row, row + 1);
    if (Fault fault = Changes(subject.Observe(padded, trial.mode)[0],
                              subject.Observe(Trimmed(subject.task(), padded), trial.mode)[0],
                              kRounding, "the amount of padding")) {
      return fault;
    }
  }
  return std::nullopt;
}

// The row's outputs once its tokens and targets from `cut` on are others.
Outputs WithOtherSuffix(const Trial& trial, int64_t row, int64_t cut) {
  Batch batch = trial.batch;
  Redraw(trial.subject.task(), row, cut, batch.input.lengths[row], batch.input);
  Retarget(trial.subject.task(), row, cut, batch);
  return trial.subject.Observe(batch, trial.mode)[row];
}

// Bisects for the last token that reaches an output before `cut`.
Fault FindLeak(const Trial& trial, int64_t row, int64_t cut) {
  const auto leak_from = [&](int64_t token) {
    return Changes(trial.outputs[row].Prefix(cut), WithOtherSuffix(trial, row, token).Prefix(cut),
                   kExact, absl::StrCat("token ", token));
  };
  Fault leak = leak_from(cut);
  for (int64_t low = cut, high = trial.batch.input.lengths[row]; leak && high - low > 1;) {
    const int64_t middle = (low + high) / 2;
    if (Fault later = leak_from(middle)) {
      leak = std::move(later);
      low = middle;
    } else {
      high = middle;
    }
  }
  return leak;
}

Fault ChangesWithLength(const Trial& trial) {
  Batch batch = trial.batch;
  const int64_t length = batch.input.length;
  const int64_t cut = (length * 2 + 2) / 3;
  batch.input.lengths[0] = cut;
  if (!IsPooled(trial.subject.task().prediction)) {
    std::fill(batch.targets.begin() + cut, batch.targets.begin() + length, kUnscored);
  }
  return Changes(trial.outputs[0].Prefix(cut),
                 trial.subject.Observe(batch, trial.mode)[0].Prefix(cut), kRounding,
                 "the number of later tokens");
}

Fault ChangesWithStepping(const Trial& trial) {
  const Model& model = trial.subject.model();
  Batch batch = trial.batch;
  const int64_t rows = batch.rows();
  const int64_t length = batch.input.length;
  batch.input.lengths.assign(rows, length);

  const Pass pass(trial.subject.arena(), {});
  model.parameters().Bind();
  Context context;
  const Tensor whole = model.Forward(batch, context).values;
  StepwiseDecoder decoder(model, batch.source);
  int64_t fed = 0;
  for (const int64_t end : std::set<int64_t>{1, 2, 5, 6, length - 2, length - 1, length}) {
    if (end <= fed || end > length) continue;
    std::vector<int32_t> tokens;
    for (int64_t row = 0; row < rows; ++row) {
      const auto start = batch.input.tokens.begin() + row * length;
      tokens.insert(tokens.end(), start + fed, start + end);
    }
    fed = end;
    const Tensor stepped = decoder.Feed(rows, tokens);
    const Tensor features = Slice(whole, 1, end - 1, 1).Reshaped({rows, whole.dim(2)});
    if (FirstDifference(model.readout().Scores(features).values(), stepped.values(), kRounding)) {
      return absl::StrCat("output ", end - 1, " differs from that of the whole pass");
    }
  }
  return std::nullopt;
}

}  // namespace

Fault CheckRows(const Trial& trial) {
  const TaskShape& task = trial.subject.task();
  for (const int64_t other : {0, 1}) {
    Batch batch = trial.batch;
    Redraw(task, other, 0, batch.input.length, batch.input);
    Redraw(task, other, 0, batch.source.length, batch.source);
    Retarget(task, other, 0, batch);
    const int64_t row = 1 - other;
    if (Fault fault = Changes(trial.outputs[row], trial.subject.Observe(batch, trial.mode)[row],
                              kExact, "another row of the batch")) {
      return fault;
    }
  }
  return Persistent(trial, ChangesWithSharding);
}

Fault CheckPadding(const Trial& trial) {
  Batch batch = trial.batch;
  for (Sequences* sequences : {&batch.source, &batch.input}) {
    for (int64_t row = 0; row < sequences->rows(); ++row) {
      Redraw(trial.subject.task(), row, sequences->lengths[row], sequences->length, *sequences);
    }
  }
  const std::vector<Outputs> outputs = trial.subject.Observe(batch, trial.mode);
  for (int64_t row = 0; row < batch.rows(); ++row) {
    if (Fault fault = Changes(trial.outputs[row], outputs[row], kExact, "what the padding holds")) {
      return fault;
    }
  }
  return Persistent(trial, ChangesWithTrimming);
}

Fault CheckCausality(const Trial& trial) {
  if (ArchitectureOf(trial) == Architecture::kEncoder) return std::nullopt;
  // Inside any block of a power of two, on the edges of attention's tiles, and at both ends.
  const std::vector<int32_t>& lengths = trial.batch.input.lengths;
  const std::vector<std::set<int64_t>> cuts = {{1, 7, 32, lengths[0] / 2 | 1, 96, lengths[0] - 1},
                                               {lengths[1] - 2}};
  for (int64_t row = 0; row < std::ssize(cuts); ++row) {
    for (const int64_t cut : cuts[row]) {
      if (cut < 1 || cut >= lengths[row]) continue;
      if (Fault fault = FindLeak(trial, row, cut)) return fault;
    }
  }
  return Persistent(trial, ChangesWithLength);
}

Fault CheckEncoderUse(const Trial& trial) {
  if (ArchitectureOf(trial) != Architecture::kEncoderDecoder) return std::nullopt;
  Batch batch = trial.batch;
  for (int64_t row = 0; row < batch.rows(); ++row) {
    Redraw(trial.subject.task(), row, 0, batch.source.lengths[row], batch.source);
  }
  const std::vector<Outputs> outputs = trial.subject.Observe(batch, trial.mode);
  for (int64_t row = 0; row < batch.rows(); ++row) {
    if (outputs[row].states == trial.outputs[row].states) {
      return "no output changes with the encoder's input";
    }
  }
  return std::nullopt;
}

Fault CheckStepwise(const Trial& trial) {
  const Model& model = trial.subject.model();
  const bool applies = trial.mode == Mode::kEvaluation && model.decodes_stepwise() &&
                       ArchitectureOf(trial) != Architecture::kEncoder &&
                       model.task().prediction == Prediction::kTokens;
  return applies ? Persistent(trial, ChangesWithStepping) : std::nullopt;
}

}  // namespace ablate::check
