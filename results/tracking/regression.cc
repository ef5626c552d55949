#include "results/tracking/regression.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "results/document/columns.h"
#include "results/document/document.h"
#include "results/document/wording.h"
#include "results/stats/descriptive.h"
#include "results/stats/verdict.h"

namespace ablate {
namespace {

std::vector<double> Logs(std::vector<double> values) {
  for (double& value : values) value = std::log(value);
  return values;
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
  } else if (base.values == head.values) {
    change.SetFromLogRatio({});
  } else {
    return "a single reading cannot be told from noise";
  }
  return "";
}

std::string TestQuality(const Measure& base, const Measure& head, MeasureChange& change) {
  std::vector<double> before;
  std::vector<double> differences;
  for (size_t i = 0; i < base.seeds.size(); ++i) {
    const auto same = std::ranges::find(head.seeds, base.seeds[i]);
    if (same == head.seeds.end()) continue;
    before.push_back(base.values[i]);
    differences.push_back(head.values[same - head.seeds.begin()] - base.values[i]);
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
  return "";
}

std::string Test(const Measure& base, const Measure& head, MeasureChange& change) {
  const bool quality = base.kind == MeasureKind::kQuality;
  if (base.unit != head.unit) return absl::StrCat(base.unit, " against ", head.unit);
  if (base.basis != head.basis) {
    return absl::StrCat(quality ? "different data: " : "different machines or threads: ",
                        base.basis, " against ", head.basis);
  }
  if (base.host != head.host) {
    return absl::StrCat("different machines: ", base.host, " against ", head.host);
  }
  return quality ? TestQuality(base, head, change) : TestCost(base, head, change);
}

int64_t CountOf(std::span<const MeasureChange> changes, GateOutcome outcome) {
  return std::ranges::count(changes, outcome, &MeasureChange::outcome);
}

std::string ValueText(const Measure& measure, std::optional<double> value) {
  if (!value) return "";
  if (measure.kind == MeasureKind::kMemory) return FormatPrefixed(*value) + "B";
  return absl::StrFormat("%.4g%s", *value, measure.kind == MeasureKind::kSpeed ? " ms" : "");
}

TableCell OutcomeCell(const MeasureChange& change) {
  const std::array<TableCell, 7> outcomes = {{{"regression", {}, Tone::kBad},
                                              {"missing", {}, Tone::kBad},
                                              {"not comparable"},
                                              {"unclear"},
                                              {"improvement", {}, Tone::kGood},
                                              {"new"},
                                              {"within margin"}}};
  return outcomes[static_cast<size_t>(change.outcome)];
}

TableCell ChangeCell(const MeasureChange& change) {
  std::string text = change.ratio ? FormatChange(*change.ratio) : "";
  if (change.interval && change.interval->low < change.interval->high) {
    absl::StrAppend(&text, " [", FormatChange(change.interval->low), ", ",
                    FormatChange(change.interval->high), "]");
  }
  return {text};
}

TableCell MeasureCell(const MeasureChange& change) {
  if (change.measure.kind == MeasureKind::kQuality) return {change.measure.unit};
  return {std::string(kMeasureKindNames[static_cast<size_t>(change.measure.kind)])};
}

std::vector<Column<MeasureChange>> ChangeColumns() {
  using Row = const MeasureChange&;
  return {{{"benchmark", false}, [](Row row) { return TableCell{row.measure.name}; }},
          {{"measure", false}, MeasureCell},
          {{"base"}, [](Row row) { return TableCell{ValueText(row.measure, row.base)}; }},
          {{"head"}, [](Row row) { return TableCell{ValueText(row.measure, row.head)}; }},
          {{"change [95%]"}, ChangeCell},
          {{"adjusted p"},
           [](Row row) { return TableCell{row.p_adjusted ? FormatP(*row.p_adjusted) : ""}; }},
          {{"result", false}, OutcomeCell}};
}

bool IsForTheWorse(const MeasureChange& change) {
  return (change.ratio.value_or(1) > 1) != change.measure.higher_is_better;
}

std::string Headline(std::span<const MeasureChange> changes) {
  if (const absl::Status status = GateStatus(changes); !status.ok()) {
    return absl::StrCat(absl::IsAborted(status) ? "Failed: " : "No decision: ", status.message());
  }
  const int64_t doubts = std::ranges::count_if(changes, [](const MeasureChange& change) {
    return change.outcome == GateOutcome::kUnclear && IsForTheWorse(change);
  });
  if (doubts == 0) return "Passed";
  return absl::StrCat("Passed, but it takes more seeds or repetitions to judge ",
                      Counted(doubts, "change"), " for the worse");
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
  for (const Measure& before : base) {
    MeasureChange& change = changes.emplace_back(MeasureChange{before, before.Typical()});
    const auto after = unmatched.extract(before.Key());
    if (after.empty()) {
      change.outcome = GateOutcome::kMissing;
      change.note = "the head has no result: it was removed, or did not finish, failed or diverged";
      continue;
    }
    change.head = after.mapped()->Typical();
    change.note = Test(before, *after.mapped(), change);
    if (!change.note.empty()) change.outcome = GateOutcome::kNotComparable;
  }
  for (const auto& [key, measure] : unmatched) {
    changes.push_back(
        {.measure = *measure, .head = measure->Typical(), .outcome = GateOutcome::kNew});
  }
  return changes;
}

void DecideChanges(double margin, std::vector<MeasureChange>& changes) {
  std::vector<MeasureChange*> tested;
  std::vector<double> p_values;
  for (MeasureChange& change : changes) {
    if (!change.p) continue;
    // What was exactly the same twice cannot be a false alarm, so it costs the others no power.
    const bool unchanged =
        change.interval && change.interval->low == 1 && change.interval->high == 1;
    if (unchanged) continue;
    tested.push_back(&change);
    p_values.push_back(*change.p);
  }
  const std::vector<double> adjusted = HolmAdjust(p_values);
  for (size_t i = 0; i < tested.size(); ++i) {
    MeasureChange& change = *tested[i];
    const double rise = change.ratio.value_or(1) - 1;
    change.p_adjusted = adjusted[i];
    if (std::abs(rise) <= margin) {
      change.outcome = GateOutcome::kWithinMargin;
    } else if (adjusted[i] >= kAlpha) {
      change.outcome = GateOutcome::kUnclear;
    } else {
      change.outcome = IsForTheWorse(change) ? GateOutcome::kRegressed : GateOutcome::kImproved;
    }
  }
}

absl::Status GateStatus(std::span<const MeasureChange> changes) {
  std::vector<std::string> faults;
  if (const int64_t count = CountOf(changes, GateOutcome::kRegressed)) {
    faults.push_back(Counted(count, "regression"));
  }
  if (const int64_t count = CountOf(changes, GateOutcome::kMissing)) {
    faults.push_back(Counted(count, "measure") + " missing");
  }
  if (!faults.empty()) return absl::AbortedError(ListInProse(faults));
  if (const int64_t count = CountOf(changes, GateOutcome::kNotComparable)) {
    return absl::FailedPreconditionError(
        absl::StrCat(Counted(count, "measure"), " not comparable"));
  }
  if (CountOf(changes, GateOutcome::kNew) == std::ssize(changes)) {
    return absl::FailedPreconditionError("the base has no results, so the two are not comparable");
  }
  return absl::OkStatus();
}

std::string ChangesAsMarkdown(std::span<const MeasureChange> changes, double margin) {
  DocumentSection section{.title = Headline(changes),
                          .paragraphs = {absl::StrCat(
                              "A regression is a change for the worse of over ", 100 * margin,
                              "% that is significant after Holm's correction. Times and "
                              "sizes are medians; their change is estimated from logarithms.")}};
  std::multimap<GateOutcome, const MeasureChange*> ordered;
  std::map<std::string, std::set<std::string>> names_by_note;
  for (const MeasureChange& change : changes) {
    ordered.emplace(change.outcome, &change);
    if (!change.note.empty()) names_by_note[change.note].insert(change.measure.name);
  }
  section.table = TabulateAll(ordered | std::views::values, ChangeColumns());
  for (const auto& [note, names] : names_by_note) {
    section.notes.push_back(
        absl::StrCat(ListInProse(std::vector(names.begin(), names.end())), ": ", note, "."));
  }
  return RenderMarkdown({"Head against base", {section}});
}

}  // namespace ablate
