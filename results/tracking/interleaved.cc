#include "results/tracking/interleaved.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "results/stats/descriptive.h"

namespace ablate {
namespace {

constexpr int64_t kMaxFreshBatches = 6;

absl::StatusOr<double> TimeOf(const BenchmarkSampler& sample, GateSide side) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<Measure> measures, sample(side));
  const auto speed = std::ranges::find(measures, MeasureKind::kSpeed, &Measure::kind);
  if (speed != measures.end() && !speed->error.empty()) {
    const bool head = side == GateSide::kHead;
    return absl::Status(
        head ? absl::StatusCode::kAborted : absl::StatusCode::kFailedPrecondition,
        absl::StrCat(speed->name, ": in the ", head ? "head" : "base", ", ", speed->error));
  }
  const std::optional<double> time = speed != measures.end() ? speed->Typical() : std::nullopt;
  if (!time) return absl::AbortedError("a benchmark stopped giving its time");
  return *time;
}

struct Rounds {
  std::vector<double> base;
  std::vector<double> head;
  std::vector<double> log_ratios;

  // The side that goes first alternates, which cancels a steady drift.
  absl::Status Add(const BenchmarkSampler& sample, int64_t count) {
    for (int64_t round = 0; round < count; ++round) {
      for (const bool is_head : {round % 2 == 0, round % 2 != 0}) {
        ABSL_ASSIGN_OR_RETURN(const double time,
                              TimeOf(sample, is_head ? GateSide::kHead : GateSide::kBase));
        (is_head ? head : base).push_back(time);
      }
      log_ratios.push_back(std::log(head.back() / base.back()));
    }
    return absl::OkStatus();
  }

  // Within the margin, and surely within twice the margin.
  bool Clear(double margin) const {
    const TEstimate estimate = EstimateTrimmedMean(log_ratios);
    return estimate.value <= std::log1p(margin) &&
           estimate.Interval95().high <= std::log1p(2 * margin);
  }

  // Surely past the margin, and so far from zero that no correction will undo it.
  bool Convict(double margin) const {
    const TEstimate estimate = EstimateTrimmedMean(log_ratios);
    return estimate.Interval95().low > std::log1p(margin) && estimate.PTwoSided() < 1e-3;
  }
};

absl::Status TimeInRounds(const BenchmarkSampler& sample, const InterleavedOptions& options,
                          MeasureChange& change) {
  Rounds rounds;
  ABSL_RETURN_IF_ERROR(rounds.Add(sample, options.rounds));
  change.note.clear();
  if (!rounds.Clear(options.margin)) {
    rounds = {};
    for (int64_t batch = 0; batch < kMaxFreshBatches; ++batch) {
      ABSL_RETURN_IF_ERROR(rounds.Add(sample, options.rounds));
      if (rounds.Clear(options.margin) || rounds.Convict(options.margin)) break;
    }
    change.note =
        absl::StrCat("measured again, and judged on ", rounds.base.size(), " fresh rounds");
  }
  change.base = MedianOf(rounds.base);
  change.head = MedianOf(rounds.head);
  change.outcome = GateOutcome::kWithinMargin;
  change.SetFromLogRatio(EstimateTrimmedMean(rounds.log_ratios));
  change.p_against_base.reset();  // of the first pair
  change.least_harm = std::expm1(std::ranges::min(rounds.log_ratios));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<MeasureChange>> TestInterleaved(const BenchmarkSampler& sample,
                                                           const InterleavedOptions& options) {
  // This first pair warms the caches, and shows what each side has and its memory.
  const absl::StatusOr<std::vector<Measure>> base = sample(GateSide::kBase);
  const absl::StatusOr<std::vector<Measure>> head = sample(GateSide::kHead);
  if (!base.ok() && (!head.ok() || !absl::IsInvalidArgument(base.status()))) return base.status();

  const std::vector<Measure> none;
  std::vector<MeasureChange> changes = TestChanges(base.value_or(none), head.value_or(none));
  for (MeasureChange& change : changes) {
    if (!head.ok()) change.note = head.status().message();
    if (change.measure.kind != MeasureKind::kSpeed || !change.base || !change.head ||
        change.outcome == GateOutcome::kErrored)
      continue;
    ABSL_RETURN_IF_ERROR(TimeInRounds(sample, options, change));
  }
  return changes;
}

}  // namespace ablate
