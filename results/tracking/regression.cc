#include "results/tracking/regression.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "results/document/wording.h"
#include "results/stats/descriptive.h"
#include "results/stats/verdict.h"

namespace ablate {
namespace {

// That test is for gross changes, so it gets little of the error rate.
constexpr double kAlphaAgainstBase = kAlpha / 5;

std::vector<double> Logs(std::vector<double> values) {
  for (double& value : values) value = std::log(value);
  return values;
}

// If the head is like the base, the base's spread is that of both.
double PAgainstBase(std::span<const double> base, std::span<const double> head) {
  TEstimate shift = EstimateMean(base);
  shift.value = MeanOf(head) - shift.value;
  shift.standard_error *=
      std::sqrt(1 + static_cast<double>(base.size()) / static_cast<double>(head.size()));
  return shift.PTwoSided();
}

// Each of these returns why the two are not comparable, or nothing.

std::string TestCost(const Measure& base, const Measure& head, MeasureChange& change) {
  const int64_t fewest = std::min(std::ssize(base.values), std::ssize(head.values));
  if (base.kind == MeasureKind::kSpeed && fewest < kMinRepetitions) {
    return absl::StrCat("too few repetitions: ", fewest, ", where ", kMinRepetitions,
                        " are needed");
  }
  if (fewest >= 2) {
    change.SetFromLogRatio(EstimateWelch(Logs(base.values), Logs(head.values)));
    change.p_against_base = PAgainstBase(Logs(base.values), Logs(head.values));
    change.least_harm = std::ranges::min(head.values) / MedianOf(base.values) - 1;
  } else if (base.values == head.values) {
    change.SetFromLogRatio({});
  } else {
    return "a single reading cannot be told from noise";
  }
  return "";
}

std::string TestQuality(const Measure& base, const Measure& head, MeasureChange& change) {
  std::vector<double> before;
  std::vector<double> after;
  std::vector<double> differences;
  for (size_t i = 0; i < base.seeds.size(); ++i) {
    const auto same = std::ranges::find(head.seeds, base.seeds[i]);
    if (same == head.seeds.end()) continue;
    before.push_back(base.values[i]);
    after.push_back(head.values[same - head.seeds.begin()]);
    differences.push_back(after.back() - before.back());
  }
  if (differences.size() < 2 && differences != std::vector<double>{0}) {
    return "fewer than 2 seeds in common";
  }
  const Comparison from_zero = {differences, std::vector<double>(differences.size())};
  const Judgement judgement = JudgeFamily({&from_zero, 1}, {}).front();
  const double scale = std::max(std::abs(MeanOf(before)), 1e-9);
  change.base = MeanOf(before);
  change.head = MeanOf(before) + MeanOf(differences);
  change.ratio = 1 + MeanOf(differences) / scale;
  if (judgement.interval) {
    change.interval = {1 + judgement.interval->low / scale, 1 + judgement.interval->high / scale};
  }
  change.p = judgement.p.value_or(1);
  if (before.size() < 2) return "";
  change.p_against_base = PAgainstBase(before, after);
  for (size_t i = 0; i < before.size(); ++i) {
    const double harm = (base.higher_is_better ? -1 : 1) * differences[i] /
                        std::max(std::abs(before[i]), scale / 2);
    change.least_harm = std::min(harm, change.least_harm.value_or(harm));
  }
  return "";
}

std::string Test(const Measure& base, const Measure& head, MeasureChange& change) {
  const bool quality = base.kind == MeasureKind::kQuality;
  if (base.unit != head.unit) return absl::StrCat(base.unit, " against ", head.unit);
  if (base.basis != head.basis) {
    return absl::StrCat(quality ? "different data: " : "different machines or threads: ",
                        base.basis, " against ", head.basis);
  }
  if (base.kind == MeasureKind::kSpeed && base.host != head.host) {
    return absl::StrCat("different machines: ", base.host, " against ", head.host);
  }
  return quality ? TestQuality(base, head, change) : TestCost(base, head, change);
}

int64_t CountOf(std::span<const MeasureChange> changes, GateOutcome outcome) {
  return std::ranges::count(changes, outcome, &MeasureChange::outcome);
}

void AddWarnings(std::string_view side, const Measure& measure, MeasureChange& change) {
  const auto add = [&](const std::string& text) {
    change.warnings.push_back(absl::StrCat("in the ", side, ", ", text));
  };
  if (!measure.error.empty()) add(measure.error);
  std::ranges::for_each(measure.warnings, add);
}

// What did not work in the base cannot fail the head, unless it now does worse.
bool IsNewError(const Measure* base, const Measure& head) {
  if (head.error.empty()) return false;
  if (base == nullptr || base->error.empty() || head.unfinished) return true;
  if (base->values.empty()) return head.kind != MeasureKind::kQuality && !head.values.empty();
  return head.kind != MeasureKind::kQuality || head.values.empty() ||
         head.lost_seeds > base->lost_seeds;
}

// One side may be null.
MeasureChange TestChange(const Measure* base, const Measure* head) {
  MeasureChange change = {.measure = base != nullptr ? *base : *head};
  if (base != nullptr) {
    change.base = base->Typical();
    AddWarnings("base", *base, change);
  }
  if (head != nullptr) {
    change.head = head->Typical();
    AddWarnings("head", *head, change);
  }
  if (head != nullptr && IsNewError(base, *head)) {
    change.outcome = GateOutcome::kErrored;
  } else if (base != nullptr && base->unfinished && head != nullptr) {
    change.outcome = GateOutcome::kNotComparable;
    change.note = "the base's runs are not finished";
  } else if (!change.base) {
    change.outcome = change.head ? GateOutcome::kNew : GateOutcome::kNotTimed;
  } else if (!change.head) {
    change.outcome = GateOutcome::kMissing;
    if (head == nullptr) {
      change.note = "the head has no result: it was removed, or its runs did not end well";
    }
  } else {
    change.note = Test(*base, *head, change);
    if (!change.note.empty()) change.outcome = GateOutcome::kNotComparable;
    if (base->lost_seeds > 0 && base->values.size() < 2 && !change.p) {
      change.outcome = head->error.empty() ? GateOutcome::kNew : GateOutcome::kNotTimed;
    }
  }
  return change;
}

// `beyond_base` is the adjusted p-value against the base's noise.
void SetOutcome(double margin, double beyond_base, MeasureChange& change) {
  const double size = std::abs(change.ratio.value_or(1) - 1);
  const double least_harm = change.least_harm.value_or(0);
  // Where seeds miss by luck, the base's few may all have hit, and a stall may hit any one timing.
  const bool one_reading_tells =
      change.measure.kind != MeasureKind::kSpeed && !change.measure.all_or_nothing;
  if (size <= margin) {
    change.outcome = GateOutcome::kWithinMargin;
    change.is_vague = change.interval &&
                      std::max(change.interval->high - 1, 1 - change.interval->low) > 2 * margin;
  } else if (change.p_adjusted < kAlpha) {
    change.outcome = change.IsForTheWorse() ? GateOutcome::kRegressed : GateOutcome::kImproved;
  } else if (beyond_base < kAlphaAgainstBase && least_harm > margin) {
    change.outcome = GateOutcome::kRegressed;
    change.p_adjusted = beyond_base;
    change.note =
        "every reading is past the margin, and the p-value is against the base's own noise";
  } else if (change.IsForTheWorse() && size > kLargeChange &&
             (least_harm > kLargeChange ||
              (one_reading_tells && beyond_base < kAlphaAgainstBase))) {
    change.outcome = GateOutcome::kUndecided;
    change.note =
        "too much worse to pass, and too noisy to fail; give it more seeds or repetitions";
  } else {
    change.outcome = GateOutcome::kUnclear;
  }
}

}  // namespace

void MeasureChange::SetFromLogRatio(const TEstimate& log_ratio) {
  const ConfidenceInterval logs = log_ratio.Interval95();
  ratio = std::exp(log_ratio.value);
  interval = {std::exp(logs.low), std::exp(logs.high)};
  p = log_ratio.PTwoSided();
}

std::vector<MeasureChange> TestChanges(std::span<const Measure> base,
                                       std::span<const Measure> head) {
  std::map<std::string, const Measure*> unmatched;
  for (const Measure& measure : head) unmatched[measure.Key()] = &measure;

  std::vector<MeasureChange> changes;
  changes.reserve(base.size());
  for (const Measure& before : base) {
    const auto after = unmatched.extract(before.Key());
    changes.push_back(TestChange(&before, after.empty() ? nullptr : after.mapped()));
  }
  for (const auto& [key, measure] : unmatched) changes.push_back(TestChange(nullptr, measure));
  return changes;
}

void DecideChanges(double margin, std::vector<MeasureChange>& changes) {
  std::vector<MeasureChange*> tested;
  std::vector<double> p_values;
  std::vector<double> against_base;
  for (MeasureChange& change : changes) {
    if (!change.p) continue;
    // What was exactly the same twice cannot be a false alarm, so it costs the others no power.
    const bool unchanged =
        change.interval && change.interval->low == 1 && change.interval->high == 1;
    if (unchanged) continue;
    tested.push_back(&change);
    p_values.push_back(*change.p);
    against_base.push_back(change.p_against_base.value_or(1));
  }
  const std::vector<double> adjusted = HolmAdjust(p_values);
  const std::vector<double> beyond_base = HolmAdjust(against_base);
  for (size_t i = 0; i < tested.size(); ++i) {
    tested[i]->p_adjusted = adjusted[i];
    SetOutcome(margin, beyond_base[i], *tested[i]);
  }
}

absl::Status GateStatus(std::span<const MeasureChange> changes, bool fail_on_unclear) {
  std::vector<std::string> faults;
  const auto add = [&](GateOutcome outcome, std::string_view noun, std::string_view fate) {
    if (const int64_t count = CountOf(changes, outcome)) {
      faults.push_back(absl::StrCat(Counted(count, noun), fate));
    }
  };
  add(GateOutcome::kRegressed, "regression", "");
  add(GateOutcome::kErrored, "measure", " with errors");
  add(GateOutcome::kMissing, "measure", " missing");
  if (fail_on_unclear) add(GateOutcome::kUnclear, "unclear change", "");
  const bool failed =
      !faults.empty() || (fail_on_unclear && CountOf(changes, GateOutcome::kUndecided) > 0);
  add(GateOutcome::kUndecided, "large change", " for the worse on too few readings");
  if (failed) return absl::AbortedError(ListInProse(faults));
  add(GateOutcome::kNotComparable, "measure", " not comparable");
  if (!faults.empty()) return absl::FailedPreconditionError(ListInProse(faults));
  if (std::ranges::none_of(changes, [](const auto& change) { return change.base.has_value(); })) {
    return absl::FailedPreconditionError(
        "the base has no results of the kinds asked for, so the two are not comparable");
  }
  return absl::OkStatus();
}

}  // namespace ablate
