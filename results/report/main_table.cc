// The section of one task: its table, with a caption and footnotes.

#include <algorithm>
#include <array>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "results/document/columns.h"
#include "results/document/wording.h"
#include "results/report/row_columns.h"
#include "results/report/sections.h"

namespace ablate {
namespace {

constexpr size_t kMaxBriefNoteBytes = 240;

std::string Shortened(const std::string& text, Detail detail) {
  if (detail == Detail::kFull || text.size() <= kMaxBriefNoteBytes) return text;
  return Printable(text.substr(0, kMaxBriefNoteBytes)) + "..";
}

// Rows with the same remark share a line.
void AddRowNotes(const ReportTable& table, Detail detail, std::vector<std::string>& notes) {
  std::map<std::string, std::vector<std::string>> variants;
  for (const ReportRow* row : table.Ranked()) {
    std::vector<std::string> remarks;
    remarks.reserve(row->notes.size());
    for (const Note& note : row->notes) remarks.push_back(note.text);
    if (row->mid_round && row->judgement && row->judgement->open()) {
      remarks.emplace_back("more seeds are due, which the same command trains");
    }
    if (row->status != RowStatus::kOk) {
      remarks.push_back(absl::StrCat(RowStatusName(row->status), ": ", row->detail));
    }
    if (detail == Detail::kBrief && row->solved > 0 && row->solved < std::ssize(row->runs)) {
      remarks.push_back(
          absl::StrCat("solved on ", row->solved.value_or(0), " of ", row->runs.size(), " seeds"));
    }
    for (const std::string& remark : remarks) {
      if (!remark.empty()) variants[Shortened(remark, detail)].push_back(row->variant);
    }
  }
  for (const auto& [remark, names] : variants) {
    notes.push_back(absl::StrCat(ListInProse(names), ": ", remark, "."));
  }
}

std::vector<std::string> Footnotes(const ReportTable& table, Detail detail) {
  const auto any = [&](auto test) { return std::ranges::any_of(table.rows, test); };
  std::vector<std::string> notes;
  if (any(&ReportRow::at_floor)) notes.emplace_back("† At the floor, or worse.");
  if (any(&ReportRow::untrained_positions)) {
    notes.emplace_back("‡ Tested on rows of a position table that training never reached.");
  }
  if (any(HasWarning)) notes.emplace_back("§ Its verdict may mislead; see its note.");
  if (any([](const ReportRow& row) {
        return row.cost.parameters || row.cost.flops || row.cost.time;
      })) {
    notes.emplace_back(detail == Detail::kBrief
                           ? "* A whole run's cost differs from the baseline's by over 5%, and by "
                             "more than its noise."
                           : "A percentage is a whole run's cost against the baseline's, if over "
                             "5% and its noise.");
  }
  std::vector<std::string> needs;
  for (const ReportRow* row : table.Ranked()) {
    if (row->seeds_needed)
      needs.push_back(absl::StrCat(row->variant, " ", SeedsNeededText(*row->seeds_needed)));
  }
  if (detail == Detail::kBrief && !needs.empty()) {
    notes.push_back(absl::StrCat("Seeds that would settle a row, if its estimate is right: ",
                                 absl::StrJoin(needs, ", "), "."));
  }
  AddRowNotes(table, detail, notes);
  for (const Note& note : table.notes) notes.push_back("Training: " + note.text + ".");
  for (const Note& note : table.task.notes) notes.push_back("Data: " + note.text + ".");
  return notes;
}

std::string Caption(const ReportTable& table) {
  const PlanTask& task = table.task;
  const int decimals = DecimalsOf(table);
  const std::vector<int64_t>& rounds = table.rule.rounds;
  std::string caption =
      absl::StrCat(task.trainer.knows_data ? "Test " : "Reported ", task.metric,
                   table.seeds > 1 ? ", mean ± sd over " : " on ",
                   rounds.empty() ? Counted(table.seeds, "seed") : "each row's seeds", "; ",
                   task.higher_is_better ? "higher" : "lower", " is better.");
  if (task.floor) {
    absl::StrAppend(&caption, " Floor: ", FormatFixed(*task.floor, decimals), " (", task.floor_rule,
                    ").");
  }
  if (const std::string rate = FixedRate(table, table.Baseline()); !rate.empty())
    absl::StrAppend(&caption, " Trained", rate, ".");
  if (task.solved_at) absl::StrAppend(&caption, " Solved at ", *task.solved_at, ".");
  if (table.family_size > 0) {
    absl::StrAppend(&caption, " Differences are paired by seed",
                    rounds.size() > 1 ? ", so they need not be those of the means" : "",
                    ". Verdicts and intervals are corrected for this table's ",
                    Counted(table.family_size, "variant"),
                    rounds.size() > 1
                        ? absl::StrCat(" and for up to ", rounds.size(), " rounds, which end at ",
                                       rounds.back(), " seeds")
                        : "",
                    " (Holm).");
  }
  if (table.family_size > 0 && table.rule.margin > 0) {
    absl::StrAppend(&caption, " Equivalent means within ±",
                    FormatFixed(table.rule.margin, decimals), ".");
  }
  return caption;
}

}  // namespace

DocumentSection MainSection(const ReportTable& table, Detail detail) {
  return {.title = table.Title(),
          .paragraphs = {Caption(table)},
          .table = MainTable(table, detail),
          .notes = Footnotes(table, detail)};
}

DocumentSection ConfirmationSection(const ReportTable& table, Detail detail) {
  DocumentSection section = MainSection(table, detail);
  section.title += ": confirmation";
  section.paragraphs.front().insert(0, "Fresh seeds only, tested apart from the screen. ");
  return section;
}

}  // namespace ablate
