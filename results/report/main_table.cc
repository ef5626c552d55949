// The table of one task: scores, differences, verdicts and costs, with its footnotes.

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "absl/strings/str_cat.h"
#include "results/document/wording.h"
#include "results/report/sections.h"

namespace ablate {
namespace {

constexpr int64_t kFewestSeedsToSettle = 5;
constexpr size_t kLongestBriefNote = 240;

TableCell ScoreCell(const ReportRow& row, int decimals) {
  if (!row.mean) {
    std::string text(RowStatusName(row.status));
    if (row.status == RowStatus::kDiverged && !row.runs.empty()) {
      const auto count = std::ranges::count(row.runs, row.status, &RunResult::status);
      absl::StrAppend(&text, " ", count, "/", row.runs.size());
    }
    const bool harmless =
        row.status == RowStatus::kPending || row.status == RowStatus::kNotApplicable;
    return {.text = text, .tone = harmless ? Tone::kMuted : Tone::kBad};
  }
  return {absl::StrCat(row.at_floor ? "†" : "", FormatFixed(*row.mean, decimals),
                       row.sd ? " ± " + FormatFixed(*row.sd, decimals) : ""),
          row.mean};
}

TableCell VerdictCell(const ReportRow& row) {
  TableCell cell{.text = std::string(VerdictOf(row))};
  if (!row.judgement) return cell;
  constexpr std::array<Tone, 4> kTones = {Tone::kGood, Tone::kBad, Tone::kPlain, Tone::kMuted};
  cell.tone = row.promising ? Tone::kPlain : kTones[static_cast<size_t>(row.judgement->verdict)];
  return cell;
}

TableCell SeedsNeededCell(const ReportRow& row) {
  if (!row.seeds_needed) return {};
  const int64_t seeds = *row.seeds_needed;
  return {seeds > kMostSeedsWorthNaming ? "1000+" : absl::StrCat(seeds), seeds};
}

TableCell CostCell(std::optional<double> value, std::optional<double> flag, Detail detail) {
  if (!value || *value <= 0) return {};
  const std::string text = FormatPrefixed(*value);
  if (!flag) return {text, value};
  if (detail == Detail::kBrief) return {"*" + text, value};
  return {absl::StrCat("(", FormatChange(*flag), ") ", text), value};
}

std::vector<TableCell> RowCells(const ReportRow& row, int decimals, bool show_steps,
                                Detail detail) {
  const Judgement judgement = row.judgement.value_or(Judgement());
  const bool full = detail == Detail::kFull;
  const auto steps = static_cast<double>(row.steps);
  return {
      {absl::StrCat(row.variant, row.untrained_positions ? " ‡" : "")},
      ScoreCell(row, decimals),
      full && row.solved ? TableCell{absl::StrCat(*row.solved, "/", row.runs.size()), row.solved}
                         : TableCell(),
      {DifferenceText(judgement.delta, judgement.interval, decimals), judgement.delta},
      full && judgement.p_adjusted ? TableCell{FormatP(*judgement.p_adjusted), judgement.p_adjusted}
                                   : TableCell(),
      VerdictCell(row),
      SeedsNeededCell(row),
      CostCell(row.parameters, row.cost.parameters, detail),
      CostCell(row.flops_per_step, row.cost.flops, detail),
      CostCell(row.step_ms, row.cost.time, detail),
      show_steps && steps > 0 ? TableCell{absl::StrCat(row.steps), steps} : TableCell()};
}

DocumentTable Tabulate(const ReportTable& table, Detail detail) {
  const bool full = detail == Detail::kFull;
  DocumentTable out{.columns = {{"variant", false},
                                {table.task.metric},
                                {"solved"},
                                {"difference [95%]"},
                                {"adjusted p"},
                                {"verdict", false},
                                {full ? "seeds needed" : "need"},
                                {full ? "parameters" : "params"},
                                {full ? "FLOPs/step" : "FLOPs"},
                                {full ? "ms/step" : "ms"},
                                {"steps"}}};
  const int64_t usual_steps = table.Baseline() != nullptr ? table.Baseline()->steps : 0;
  const bool show_steps = std::ranges::any_of(
      table.rows, [&](const ReportRow& row) { return row.steps > 0 && row.steps != usual_steps; });
  for (const ReportRow* row : table.Ranked()) {
    out.rows.push_back(RowCells(*row, DecimalsOf(table), show_steps, detail));
  }
  out.DropEmptyColumns();
  return out;
}

std::string_view EvidenceNote(const ReportTable& table, const ReportRow& row) {
  if (!row.judgement) return "";
  if (row.judgement->evidence == Evidence::kIdentical) {
    return "the same score as the baseline on every seed, so this task cannot tell them apart";
  }
  if (row.judgement->evidence == Evidence::kConstant) {
    return "the same difference on every seed, which gives no interval; judged by the sign test";
  }
  if (row.judgement->seeds > 0 && row.judgement->seeds < table.seeds) {
    return "compared on fewer seeds than the other rows";
  }
  return "";
}

std::string Shortened(const std::string& text, Detail detail) {
  if (detail == Detail::kFull || text.size() <= kLongestBriefNote) return text;
  return Printable(text.substr(0, kLongestBriefNote)) + "..";
}

// Rows with the same remark share a line.
void AddRowNotes(const ReportTable& table, Detail detail, std::vector<std::string>& notes) {
  std::map<std::string, std::vector<std::string>> variants;
  for (const ReportRow* row : table.Ranked()) {
    std::vector<std::string> remarks = row->notes;
    remarks.emplace_back(EvidenceNote(table, *row));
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
  if (any([](const ReportRow& row) {
        return row.cost.parameters || row.cost.flops || row.cost.time;
      })) {
    notes.emplace_back(
        detail == Detail::kBrief
            ? "* A whole run's cost differs from the baseline's by over 5%."
            : "A percentage is a whole run's cost against the baseline's, if over 5%.");
  }
  if (detail == Detail::kBrief &&
      any([](const ReportRow& row) { return row.seeds_needed.has_value(); })) {
    notes.emplace_back("need: the seeds that would settle the row, if this estimate is right.");
  }
  AddRowNotes(table, detail, notes);
  for (const std::string& note : table.task.notes) notes.push_back("Data: " + note + ".");
  return notes;
}

std::string Caption(const ReportTable& table) {
  const PlanTask& task = table.task;
  const int decimals = DecimalsOf(table);
  std::string caption =
      absl::StrCat("Test ", task.metric, table.seeds > 1 ? ", mean ± sd over " : " on ",
                   Counted(table.seeds, "seed"), "; ", task.higher_is_better ? "higher" : "lower",
                   " is better.");
  if (task.floor) {
    absl::StrAppend(&caption, " Floor: ", FormatFixed(*task.floor, decimals), " (", task.floor_rule,
                    ").");
  }
  if (task.solved_at) absl::StrAppend(&caption, " Solved at ", *task.solved_at, ".");
  if (table.family_size > 0) {
    absl::StrAppend(&caption, " Differences are paired by seed. Verdicts are corrected for this ",
                    "table's ", Counted(table.family_size, "variant"),
                    " (Holm); intervals are not. Equivalent means within ±",
                    FormatFixed(table.rule.margin, decimals), ".");
  }
  return caption;
}

}  // namespace

int DecimalsOf(const ReportTable& table) {
  if (table.rule.margin <= 0) return 3;
  return static_cast<int>(std::clamp(1 - std::floor(std::log10(table.rule.margin)), 2.0, 5.0));
}

std::string DifferenceText(std::optional<double> delta, std::optional<ConfidenceInterval> interval,
                           int decimals) {
  if (!delta) return "";
  if (!interval) return FormatSigned(*delta, decimals);
  return absl::StrCat(FormatSigned(*delta, decimals), " [", FormatSigned(interval->low, decimals),
                      ", ", FormatSigned(interval->high, decimals), "]");
}

std::string_view VerdictOf(const ReportRow& row) {
  if (row.is_baseline) return "baseline";
  return row.judgement ? VerdictName(row.judgement->verdict) : "";
}

bool IsScreen(const ReportTable& table) {
  return table.family_size > 1 && table.seeds < kFewestSeedsToSettle;
}

DocumentSection MainSection(const ReportTable& table, Detail detail) {
  return {.title = table.Title(),
          .paragraphs = {Caption(table)},
          .table = Tabulate(table, detail),
          .notes = Footnotes(table, detail)};
}

DocumentSection ConfirmationSection(const ReportTable& table, Detail detail) {
  DocumentSection section = MainSection(table, detail);
  section.title += ": confirmation";
  section.paragraphs.front().insert(0, "Fresh seeds only, tested apart from the screen. ");
  return section;
}

}  // namespace ablate
