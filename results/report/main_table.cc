// The table of one task: scores, differences, verdicts and costs, with its footnotes.

#include <algorithm>
#include <array>
#include <map>

#include "absl/strings/str_cat.h"
#include "results/document/columns.h"
#include "results/document/wording.h"
#include "results/report/sections.h"

namespace ablate {
namespace {

constexpr size_t kMaxBriefNoteBytes = 240;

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

TableCell WithSeeds(TableCell cell, const ReportRow& row, int decimals) {
  cell.tip = {row.variant};
  for (const RunResult& run : row.runs) {
    cell.tip.push_back(absl::StrCat("seed ", run.seed, ": ", SeedText(run, decimals)));
  }
  return cell;
}

TableCell NameCell(const ReportRow& row) {
  return {.text = absl::StrCat(row.variant, row.untrained_positions ? " ‡" : "",
                               row.overfit ? " §" : ""),
          .subject = row.variant};
}

TableCell VerdictCell(const ReportTable& table, const ReportRow& row) {
  TableCell cell{.text = std::string(ShownVerdict(table, row))};
  if (!row.judgement) return cell;
  constexpr std::array<Tone, 4> kTones = {Tone::kGood, Tone::kBad, Tone::kNeutral, Tone::kMuted};
  cell.tone = row.promising ? Tone::kPlain : kTones[static_cast<size_t>(row.judgement->verdict)];
  return cell;
}

TableCell SeedsNeededCell(const ReportRow& row) {
  if (!row.seeds_needed) return {};
  const int64_t seeds = *row.seeds_needed;
  return {seeds > kMaxSeedsNeeded ? "1000+" : absl::StrCat(seeds), seeds};
}

TableCell CostCell(std::optional<double> value, std::optional<double> flag, Detail detail) {
  if (!value || *value <= 0) return {};
  const std::string text = FormatPrefixed(*value);
  if (!flag) return {text, value};
  if (detail == Detail::kBrief) return {"*" + text, value};
  return {absl::StrCat("(", FormatChange(*flag), ") ", text), value};
}

// That of the test which gave the verdict.
TableCell AdjustedPCell(const ReportRow& row) {
  const Judgement judgement = row.judgement.value_or(Judgement());
  const std::optional<double> p =
      judgement.verdict == Verdict::kEquivalent ? judgement.p_equivalent : judgement.p_adjusted;
  return p ? TableCell{FormatP(*p), p} : TableCell();
}

TableCell SecondsCell(const ReportRow& row) {
  double seconds = 0;
  for (const RunResult& run : row.runs)
    seconds += run.seconds / static_cast<double>(row.runs.size());
  return row.mean && seconds > 0 ? TableCell{FormatPrefixed(seconds), seconds} : TableCell();
}

DocumentTable MainTable(const ReportTable& table, Detail detail) {
  using Row = const ReportRow&;
  const bool full = detail == Detail::kFull;
  const int decimals = DecimalsOf(table);
  const int64_t usual_steps = table.Baseline() != nullptr ? table.Baseline()->steps : 0;
  const bool show_steps = std::ranges::any_of(
      table.rows, [&](Row row) { return row.steps > 0 && row.steps != usual_steps; });
  const bool show_seeds =
      !table.rule.rounds.empty() || std::ranges::any_of(table.rows, [&](Row row) {
        return row.mean && JudgedSeeds(row) != table.seeds;
      });
  return Tabulate<ReportRow>(
      table.Ranked(),
      {
          {{"variant", false}, NameCell},
          {{table.task.metric},
           [&](Row row) { return WithSeeds(ScoreCell(row, decimals), row, decimals); }},
          {{"solved"},
           [&](Row row) {
             return full && row.solved
                        ? TableCell{absl::StrCat(*row.solved, "/", row.runs.size()), row.solved}
                        : TableCell();
           }},
          {{"difference [95%]"},
           [&](Row row) {
             return row.is_baseline && row.mean
                        ? TableCell{"", 0}
                        : DifferenceCell(row.judgement.value_or(Judgement()), decimals);
           }},
          {{"adjusted p"}, [&](Row row) { return full ? AdjustedPCell(row) : TableCell(); }},
          {{"verdict", false}, [&](Row row) { return VerdictCell(table, row); }},
          {{"seeds"},
           [&](Row row) {
             return show_seeds && row.finished() ? CountCell(JudgedSeeds(row)) : TableCell();
           }},
          {{full ? "seeds needed" : "need"}, SeedsNeededCell},
          {{full ? "parameters" : "params"},
           [&](Row row) { return CostCell(row.parameters, row.cost.parameters, detail); }},
          {{full ? "FLOPs/step" : "FLOPs"},
           [&](Row row) { return CostCell(row.flops_per_step, row.cost.flops, detail); }},
          {{full ? "ms/step" : "ms"},
           [&](Row row) { return CostCell(row.step_ms, row.cost.time, detail); }},
          {{"steps"},
           [&](Row row) {
             return show_steps && row.steps > 0 ? CountCell(row.steps) : TableCell();
           }},
          {{"s/run"},
           [&](Row row) { return table.task.external ? SecondsCell(row) : TableCell(); }},
      });
}

std::string Shortened(const std::string& text, Detail detail) {
  if (detail == Detail::kFull || text.size() <= kMaxBriefNoteBytes) return text;
  return Printable(text.substr(0, kMaxBriefNoteBytes)) + "..";
}

// Rows with the same remark share a line.
void AddRowNotes(const ReportTable& table, Detail detail, std::vector<std::string>& notes) {
  std::map<std::string, std::vector<std::string>> variants;
  for (const ReportRow* row : table.Ranked()) {
    std::vector<std::string> remarks = row->notes;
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
  if (any([](const ReportRow& row) { return row.overfit.has_value(); })) {
    notes.emplace_back("§ Scored long after its best step, so its verdict may mislead.");
  }
  if (any([](const ReportRow& row) {
        return row.cost.parameters || row.cost.flops || row.cost.time;
      })) {
    notes.emplace_back(detail == Detail::kBrief
                           ? "* A whole run's cost differs from the baseline's by over 5%, and by "
                             "more than its noise."
                           : "A percentage is a whole run's cost against the baseline's, if over "
                             "5% and its noise.");
  }
  if (detail == Detail::kBrief &&
      any([](const ReportRow& row) { return row.seeds_needed.has_value(); })) {
    notes.emplace_back("need: the seeds that would settle the row, if this estimate is right.");
  }
  AddRowNotes(table, detail, notes);
  for (const std::string& note : table.length_notes) notes.push_back("Training: " + note + ".");
  for (const std::string& note : table.task.notes) notes.push_back("Data: " + note + ".");
  return notes;
}

std::string Caption(const ReportTable& table) {
  const PlanTask& task = table.task;
  const int decimals = DecimalsOf(table);
  const std::vector<int64_t>& rounds = table.rule.rounds;
  std::string caption =
      absl::StrCat(task.external ? "Reported " : "Test ", task.metric,
                   table.seeds > 1 ? ", mean ± sd over " : " on ",
                   rounds.empty() ? Counted(table.seeds, "seed") : "each row's seeds", "; ",
                   task.higher_is_better ? "higher" : "lower", " is better.");
  if (task.floor) {
    absl::StrAppend(&caption, " Floor: ", FormatFixed(*task.floor, decimals), " (", task.floor_rule,
                    ").");
  }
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
                    FormatFixed(table.rule.margin, decimals),
                    task.solved_at ? "; beyond that, a row that solves it on every seed as the "
                                     "baseline does reads \"both solve\"."
                                   : ".");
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
