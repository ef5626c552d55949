// The gate's verdict and table, as Markdown.

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <set>

#include "absl/strings/str_cat.h"
#include "results/document/columns.h"
#include "results/document/document.h"
#include "results/document/wording.h"
#include "results/tracking/regression.h"

namespace ablate {
namespace {

TableCell OutcomeCell(const MeasureChange& change) {
  const std::array<TableCell, 10> outcomes = {
      {{"regression", {}, Tone::kBad},
       {"errors", {}, Tone::kBad},
       {"missing", {}, Tone::kBad},
       {"not comparable"},
       {"undecided", {}, Tone::kBad},
       {"unclear"},
       {"improvement", {}, Tone::kGood},
       {"new"},
       {change.measure.kind == MeasureKind::kQuality ? "not scored" : "not timed"},
       {change.is_vague ? "no change seen" : "within margin"}}};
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
          {{"base"}, [](Row row) { return TableCell{row.measure.Format(row.base)}; }},
          {{"head"}, [](Row row) { return TableCell{row.measure.Format(row.head)}; }},
          {{"change [95%]"}, ChangeCell},
          {{"adjusted p"},
           [](Row row) { return TableCell{row.p_adjusted ? FormatP(*row.p_adjusted) : ""}; }},
          {{"result", false}, OutcomeCell}};
}

std::string Headline(std::span<const MeasureChange> changes, bool fail_on_unclear) {
  if (const absl::Status status = GateStatus(changes, fail_on_unclear); !status.ok()) {
    return absl::StrCat(absl::IsAborted(status) ? "Failed: " : "No decision: ", status.message());
  }
  int64_t unclear = 0;
  int64_t warned = 0;
  for (const MeasureChange& change : changes) {
    if (change.outcome == GateOutcome::kUnclear && change.IsForTheWorse()) ++unclear;
    if (!change.warnings.empty()) ++warned;
  }
  std::string headline = "Passed";
  if (warned > 0) absl::StrAppend(&headline, " with warnings on ", Counted(warned, "measure"));
  if (unclear == 0) return headline;
  return absl::StrCat(headline, ", but it takes more seeds or repetitions to judge ",
                      Counted(unclear, "change"), " for the worse");
}

}  // namespace

std::string ChangesAsMarkdown(std::span<const MeasureChange> changes, double margin,
                              bool fail_on_unclear) {
  DocumentSection section{.title = Headline(changes, fail_on_unclear),
                          .paragraphs = {absl::StrCat(
                              "A regression is a change for the worse of over ", 100 * margin,
                              "% that is significant after Holm's correction. Times and "
                              "sizes are medians; their change is estimated from logarithms.")}};
  std::multimap<GateOutcome, const MeasureChange*> ordered;
  std::map<std::string, std::set<std::string>> names_by_note;
  for (const MeasureChange& change : changes) {
    ordered.emplace(change.outcome, &change);
    if (!change.note.empty()) names_by_note[change.note].insert(change.measure.name);
    for (const std::string& warning : change.warnings)
      names_by_note[warning].insert(change.measure.name);
  }
  section.table = TabulateAll(ordered | std::views::values, ChangeColumns());
  for (const auto& [note, names] : names_by_note) {
    section.notes.push_back(
        absl::StrCat(ListInProse(std::vector(names.begin(), names.end())), ": ", note, "."));
  }
  return RenderMarkdown({"Head against base", {section}});
}

}  // namespace ablate
