#include "results/report/row_columns.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "results/document/columns.h"
#include "results/document/wording.h"
#include "results/stats/descriptive.h"

namespace ablate {
namespace {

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
  return {.text = absl::StrCat(row.at_floor ? "†" : "", FormatFixed(*row.mean, decimals),
                               row.sd ? " ± " + FormatFixed(*row.sd, decimals) : ""),
          .order = row.mean,
          .sd = row.sd};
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
                               HasWarning(row) ? " §" : ""),
          .subject = row.variant};
}

TableCell VerdictCell(const ReportRow& row) {
  TableCell cell{.text = std::string(VerdictOf(row))};
  if (!row.judgement) return cell;
  constexpr std::array<Tone, 4> kTones = {Tone::kGood, Tone::kBad, Tone::kNeutral, Tone::kMuted};
  cell.tone = row.promising ? Tone::kPlain : kTones[static_cast<size_t>(row.judgement->verdict)];
  return cell;
}

TableCell SeedsNeededCell(const ReportRow& row) {
  if (!row.seeds_needed) return {};
  return {SeedsNeededText(*row.seeds_needed), *row.seeds_needed};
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

Json SideMetricsJson(const ReportRow& row) {
  Json::Object metrics;
  for (const auto& [name, metric] : row.side_metrics) {
    metrics.emplace_back(name, Json::Object{{"mean", metric.mean},
                                            {"mean_ci", IntervalJson(metric.mean_interval)},
                                            {"delta", metric.delta},
                                            {"ci", IntervalJson(metric.interval)}});
  }
  return metrics;
}

Json ByLengthJson(const ReportRow& row) {
  Json::Object means;
  for (const auto& [length, values] : row.ScoresByLength()) {
    if (row.mean) means.emplace_back(absl::StrCat(length), MeanOf(values));
  }
  return means;
}

Json TuningJson(const TuningSummary& tuning) {
  if (tuning.runs.empty()) return {};
  return Json::Object{{"rates", FieldOfRuns(tuning.runs, &RunResult::learning_rate)},
                      {"validation", FieldOfRuns(tuning.runs, &RunResult::score)},
                      {"seeds", FieldOfRuns(tuning.runs, &RunResult::seed)},
                      {"tuned", FieldOfRuns(tuning.runs, &RunResult::tuned)},
                      {"at_edge", tuning.at_edge},
                      {"close_call", tuning.close_call},
                      {"sensitivity", tuning.sensitivity},
                      {"delta_at_shared_rate", tuning.delta_at_shared_rate}};
}

Json CostFlagsJson(const CostFlags& cost) {
  Json::Array names;
  if (cost.parameters) names.emplace_back("parameters");
  if (cost.flops) names.emplace_back("flops");
  if (cost.time) names.emplace_back("time");
  return names;
}

Json OverfitJson(const std::optional<Overfit>& overfit) {
  if (!overfit) return {};
  return Json::Object{{"step", overfit->step}, {"best", overfit->best}, {"last", overfit->last}};
}

Json WorthJson(const std::optional<Worth>& worth, std::string_view unit) {
  if (!worth) return {};
  return Json::Object{
      {"value", worth->value}, {"ci", IntervalJson(worth->interval)}, {"unit", unit}};
}

// The codes of its own notes, and of the others that bear on its verdict.
Json FlagsJson(const ReportTable& table, const ReportRow& row) {
  std::set<std::string> codes;
  for (const Note& note : row.notes) codes.insert(note.code);
  for (const Severity severity : {Severity::kWarn, Severity::kWithhold}) {
    for (const auto& [owner, note] : table.NotesOn(row, severity)) codes.insert(note->code);
  }
  return Json::ArrayOf(codes);
}

struct RowInTable {
  const ReportTable& table;
  const ReportRow& row;
  std::string_view stage;  // in CSV
  // In a table for people.
  Detail detail = Detail::kFull;
  int decimals = 0;
  bool steps_differ = false, seeds_differ = false;

  Judgement judged = row.is_baseline && row.mean
                         ? Judgement{.delta = 0, .interval = ConfidenceInterval()}
                         : row.judgement.value_or(Judgement());

  Json Cost(Json value) const { return table.task.trainer.knows_costs ? std::move(value) : Json(); }
  std::optional<double> Seconds() const {
    return row.mean && row.MeanSeconds() > 0 ? std::optional(row.MeanSeconds()) : std::nullopt;
  }
};
using At = const RowInTable&;

enum Formats : uint8_t { kJson = 1, kCsv = 2, kBoth = 3 };

struct RowColumn {
  std::string_view key;
  Formats formats;
  Json (*value)(At);
  // For people: in text, Markdown, LaTeX and the page. A column that no row fills is left out.
  struct {
    int place = 0;
    std::string_view full_title, brief_title;  // empty to leave it out; METRIC is the task's
    TableCell (*cell)(At) = nullptr;
    bool numeric = true;
  } shown;
};

// In the order of the CSV file, whose readers may count columns: new ones go last.
constexpr RowColumn kRowColumns[] = {
    {"task", kBoth, [](At at) -> Json { return at.table.task.name; }},
    {"size", kBoth,
     [](At at) -> Json { return at.table.size.empty() ? Json() : Json(at.table.size); }},
    {"variant",
     kBoth,
     [](At at) -> Json { return at.row.variant; },
     {1, "variant", "variant", [](At at) { return NameCell(at.row); }, false}},
    {"stage", kCsv, [](At at) -> Json { return at.stage; }},
    {"metric", kBoth, [](At at) -> Json { return at.table.task.metric; }},
    {"status", kBoth, [](At at) -> Json { return RowStatusName(at.row.status); }},
    {"mean",
     kBoth,
     [](At at) -> Json { return at.row.mean; },
     {2, "METRIC", "METRIC",
      [](At at) { return WithSeeds(ScoreCell(at.row, at.decimals), at.row, at.decimals); }}},
    {"sd", kBoth, [](At at) -> Json { return at.row.sd; }},
    {"delta",
     kBoth,
     [](At at) -> Json { return at.judged.delta; },
     {4, "difference [95%]", "difference [95%]",
      [](At at) {
        return at.row.is_baseline && at.row.mean ? TableCell{"", 0}
                                                 : DifferenceCell(at.judged, at.decimals);
      }}},
    {"ci", kJson, [](At at) -> Json { return IntervalJson(at.judged.interval); }},
    {"ci_low", kCsv,
     [](At at) -> Json { return at.judged.interval ? Json(at.judged.interval->low) : Json(); }},
    {"ci_high", kCsv,
     [](At at) -> Json { return at.judged.interval ? Json(at.judged.interval->high) : Json(); }},
    {"p_adjusted",
     kBoth,
     [](At at) -> Json { return at.judged.p_adjusted; },
     {5, "adjusted p", "", [](At at) { return AdjustedPCell(at.row); }}},
    {"verdict",
     kBoth,
     [](At at) -> Json { return VerdictOf(at.row).empty() ? Json() : Json(VerdictOf(at.row)); },
     {6, "verdict", "verdict", [](At at) { return VerdictCell(at.row); }, false}},
    {"seeds_needed",
     kBoth,
     [](At at) -> Json { return at.row.seeds_needed; },
     {8, "seeds needed", "", [](At at) { return SeedsNeededCell(at.row); }}},
    {"at_floor", kBoth, [](At at) -> Json { return at.row.at_floor; }},
    {"solved",
     kBoth,
     [](At at) -> Json { return at.row.solved; },
     {3, "solved", "",
      [](At at) {
        return at.row.solved ? TableCell{absl::StrCat(*at.row.solved, "/", at.row.runs.size()),
                                         static_cast<double>(*at.row.solved) /
                                             static_cast<double>(at.row.runs.size())}
                             : TableCell();
      }}},
    {"parameters",
     kBoth,
     [](At at) -> Json { return at.Cost(at.row.parameters); },
     {9, "parameters", "params",
      [](At at) { return CostCell(at.row.parameters, at.row.cost.parameters, at.detail); }}},
    {"flops_per_step",
     kBoth,
     [](At at) -> Json { return at.Cost(at.row.flops_per_step); },
     {10, "FLOPs/step", "FLOPs",
      [](At at) { return CostCell(at.row.flops_per_step, at.row.cost.flops, at.detail); }}},
    {"steps",
     kBoth,
     [](At at) -> Json { return at.Cost(at.row.steps); },
     {12, "steps", "steps",
      [](At at) {
        return at.steps_differ && at.row.steps > 0 ? CountCell(at.row.steps) : TableCell();
      }}},
    {"step_ms",
     kBoth,
     [](At at) -> Json { return at.row.step_ms; },
     {11, "ms/step", "ms",
      [](At at) { return CostCell(at.row.step_ms, at.row.cost.time, at.detail); }}},
    {"learning_rate", kBoth, [](At at) -> Json { return at.Cost(at.row.learning_rate); }},
    {"cost_flags", kBoth, [](At at) -> Json { return CostFlagsJson(at.row.cost); }},
    {"values", kBoth, [](At at) -> Json { return FieldOfRuns(at.row.runs, &RunResult::score); }},
    {"reason", kBoth, [](At at) -> Json { return at.row.detail; }},
    {"p_equivalent", kBoth, [](At at) -> Json { return at.judged.p_equivalent; }},
    {"judged_seeds",
     kBoth,
     [](At at) -> Json { return at.row.finished() ? Json(JudgedSeeds(at.row)) : Json(); },
     {7, "seeds", "seeds",
      [](At at) {
        return at.seeds_differ && at.row.finished() ? CountCell(JudgedSeeds(at.row)) : TableCell();
      }}},
    {"notes", kJson, [](At at) -> Json { return OfNotes(at.row.notes, &Note::text); }},
    {"notes", kCsv,
     [](At at) -> Json {
       return absl::StrJoin(at.row.notes, ". ",
                            [](std::string* out, const Note& note) { *out += note.text; });
     }},
    {"worth", kJson, [](At at) -> Json { return WorthJson(at.row.worth, at.table.worth_unit); }},
    {"worth", kCsv,
     [](At at) -> Json { return at.row.worth ? Json(at.row.worth->value) : Json(); }},
    {"worth_low", kCsv,
     [](At at) -> Json { return at.row.worth ? Json(at.row.worth->interval.low) : Json(); }},
    {"worth_high", kCsv,
     [](At at) -> Json { return at.row.worth ? Json(at.row.worth->interval.high) : Json(); }},
    {"flags", kBoth, [](At at) -> Json { return FlagsJson(at.table, at.row); }},
    {"seconds",
     kJson,
     [](At at) -> Json { return at.Seconds(); },
     {13, "s/run", "s/run",
      [](At at) {
        return at.Seconds() && !at.table.task.trainer.knows_costs
                   ? TableCell{FormatPrefixed(*at.Seconds()), at.Seconds()}
                   : TableCell();
      }}},
    {"seeds", kJson, [](At at) -> Json { return FieldOfRuns(at.row.runs, &RunResult::seed); }},
    {"ci_level", kJson, [](At at) -> Json { return at.judged.confidence; }},
    {"ci_unadjusted", kJson,
     [](At at) -> Json { return IntervalJson(at.judged.unadjusted_interval); }},
    {"p", kJson, [](At at) -> Json { return at.judged.p; }},
    {"mid_round", kJson, [](At at) -> Json { return at.row.mid_round; }},
    {"rank", kJson, [](At at) -> Json { return at.row.rank; }},
    {"promising", kJson, [](At at) -> Json { return at.row.promising; }},
    {"untrained_positions", kJson, [](At at) -> Json { return at.row.untrained_positions; }},
    {"overfit", kJson, [](At at) -> Json { return OverfitJson(at.row.overfit); }},
    {"worth_in_tokens", kJson,
     [](At at) -> Json { return WorthJson(at.row.worth_in_tokens, "tokens"); }},
    {"worth_in_time", kJson,
     [](At at) -> Json { return WorthJson(at.row.worth_in_time, "seconds"); }},
    {"why_no_worth", kJson, [](At at) -> Json { return at.row.why_no_worth; }},
    {"pareto", kJson, [](At at) -> Json { return at.row.on_pareto_front; }},
    {"tuned", kJson, [](At at) -> Json { return Encode(at.row.tuned); }},
    {"tuning", kJson, [](At at) -> Json { return TuningJson(at.row.tuning); }},
    {"by_length", kJson, [](At at) -> Json { return ByLengthJson(at.row); }},
    {"other_metrics", kJson, [](At at) -> Json { return SideMetricsJson(at.row); }},
};

Json ValuesIn(Formats format, At at) {
  Json::Object values;
  for (const RowColumn& column : kRowColumns) {
    if ((column.formats & format) != 0) values.emplace_back(column.key, column.value(at));
  }
  return values;
}

}  // namespace

std::string SeedsNeededText(int64_t seeds) {
  return seeds > kMaxSeedsNeeded ? "1000+" : absl::StrCat(seeds);
}

Json IntervalJson(const std::optional<ConfidenceInterval>& interval) {
  return interval ? Json(Json::Array{interval->low, interval->high}) : Json();
}

Json RowJson(const ReportTable& table, const ReportRow& row) {
  return ValuesIn(kJson, {table, row});
}

Json RowAsCsv(const ReportTable& table, const ReportRow& row, std::string_view stage) {
  return ValuesIn(kCsv, {table, row, stage});
}

std::vector<std::string_view> CsvHeadings() {
  std::vector<std::string_view> keys;
  for (const RowColumn& column : kRowColumns) {
    if ((column.formats & kCsv) != 0) keys.push_back(column.key);
  }
  return keys;
}

DocumentTable MainTable(const ReportTable& table, Detail detail) {
  const int64_t usual_steps = table.Baseline() != nullptr ? table.Baseline()->steps : 0;
  const bool steps_differ = std::ranges::any_of(
      table.rows, [&](const ReportRow& row) { return row.steps > 0 && row.steps != usual_steps; });
  const bool seeds_differ =
      !table.rule.rounds.empty() || std::ranges::any_of(table.rows, [&](const ReportRow& row) {
        return row.mean && JudgedSeeds(row) != table.seeds;
      });
  const int decimals = DecimalsOf(table);
  std::vector<RowInTable> rows;
  for (const ReportRow* row : table.Ranked())
    rows.push_back({table, *row, "", detail, decimals, steps_differ, seeds_differ});

  std::vector<RowColumn> ordered(std::begin(kRowColumns), std::end(kRowColumns));
  std::ranges::sort(ordered, {}, [](const RowColumn& column) { return column.shown.place; });
  std::vector<Column<RowInTable>> columns;
  for (const auto& [key, formats, value, shown] : ordered) {
    const std::string title(detail == Detail::kFull ? shown.full_title : shown.brief_title);
    if (!title.empty())
      columns.push_back(
          {{title == "METRIC" ? table.task.metric : title, shown.numeric}, shown.cell});
  }
  return Tabulate(rows, columns);
}

}  // namespace ablate
