#include "results/report/exports.h"

#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "results/document/wording.h"
#include "results/report/row_columns.h"
#include "results/report/sections.h"
#include "results/stats/descriptive.h"
#include "results/store/fields.h"

namespace ablate {
namespace {

Json RowsJson(const std::vector<ReportTable>& tables) {
  Json::Array rows;
  for (const ReportTable& table : tables) {
    for (const ReportRow& row : table.rows) rows.push_back(RowJson(table, row));
  }
  return rows;
}

Json WithJudgement(Json object, const Judgement& judgement, std::string_view verdict) {
  object.Set("delta", judgement.delta);
  object.Set("ci", IntervalJson(judgement.interval));
  object.Set("p_adjusted", judgement.p_adjusted);
  object.Set("p_equivalent", judgement.p_equivalent);
  object.Set("judged_seeds", judgement.seeds);
  object.Set("verdict", verdict);
  return object;
}

Json CorrelationJson(const TaskCorrelation& pair) {
  return Json::Object{{"tasks", Json::Array{pair.first, pair.second}},
                      {"variants", pair.variants},
                      {"rho", pair.rho},
                      {"ci", IntervalJson(pair.interval)}};
}

Json EffectJson(const DesignEffect& effect) {
  return WithJudgement(Json::Object{{"name", effect.name}, {"interaction", effect.is_interaction}},
                       effect.judgement, VerdictName(effect.judgement.verdict));
}

// As the text report shows them.
Json FootnotesJson(const ReportTable& table) {
  std::vector<std::string> notes = MainSection(table, Detail::kBrief).notes;
  for (std::string& note : TuningSection(table).notes) notes.push_back(std::move(note));
  return Json::ArrayOf(notes);
}

Json TableJson(const ReportTable& table) {
  Json::Array additivity;
  for (const Additivity& sum : table.additivity) {
    additivity.push_back(WithJudgement(Json::Object{{"variant", sum.variant},
                                                    {"sum_of_parts", sum.sum_of_parts},
                                                    {"together", sum.together}},
                                       sum.interaction, VerdictName(sum.interaction.verdict)));
  }
  return Json::Object{{"task", table.task.name},
                      {"size", table.size.empty() ? Json() : Json(table.size)},
                      {"metric", table.task.metric},
                      {"higher_is_better", table.task.higher_is_better},
                      {"floor", table.task.floor},
                      {"floor_rule", table.task.floor_rule},
                      {"margin", table.rule.margin},
                      {"family_size", table.family_size},
                      {"data_hash", table.task.data_hash},
                      {"notes", OfNotes(table.task.notes, &Note::text)},
                      {"footnotes", FootnotesJson(table)},
                      {"rounds", Json::ArrayOf(table.rule.rounds)},
                      {"all_or_nothing", table.rule.all_or_nothing},
                      {"additivity", additivity},
                      {"effects", EachToJson(table.effects, EffectJson)},
                      {"published", table.agreement ? CorrelationJson(*table.agreement) : Json()}};
}

Json SummaryJson(VariantSummary variant) {
  return Json::Object{{"variant", variant.variant},
                      {"tables", variant.tables},
                      {"wins", variant.verdicts[Verdict::kBetter]},
                      {"losses", variant.verdicts[Verdict::kWorse]},
                      {"equivalent", variant.verdicts[Verdict::kEquivalent]},
                      {"mean_rank", variant.mean_rank},
                      {"relative_time", variant.relative_time},
                      {"pareto", variant.on_pareto_front}};
}

Json ScalingJson(const Scaling& scaling) {
  return Json::Object{{"series", scaling.series},
                      {"key", scaling.key},
                      {"variant", scaling.variant},
                      {"metric", scaling.metric},
                      {"fitted", Json::ArrayOf(scaling.fitted)},
                      {"exponent", scaling.exponent},
                      {"ci", IntervalJson(scaling.interval)}};
}

Json TrendJson(const SizeTrend& trend) {
  return WithJudgement(Json::Object{{"task", trend.task},
                                    {"variant", trend.variant},
                                    {"deltas", Json::ObjectOf(trend.deltas)}},
                       trend.change, trend.Name());
}

// A spreadsheet would run text that starts like a formula; an apostrophe keeps it text.
std::string CsvField(const Json& value) {
  if (value.is_null()) return "";
  if (value.number() || value.boolean()) return value.Compact();
  std::string text = value.string() != nullptr ? Printable(*value.string()) : value.Compact();
  const std::string_view start = absl::StripLeadingAsciiWhitespace(text);
  if (!start.empty() && absl::StrContains("=+-@", start.front())) text.insert(0, "'");
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  return absl::StrCat("\"", absl::StrReplaceAll(text, {{"\"", "\"\""}}), "\"");
}

void AppendCsvRows(const std::vector<ReportTable>& tables, std::string_view stage,
                   std::string& out) {
  for (const ReportTable& table : tables) {
    for (const ReportRow& row : table.rows) {
      absl::StrAppend(&out,
                      absl::StrJoin(*RowAsCsv(table, row, stage).object(), ",",
                                    [](std::string* line, const auto& field) {
                                      *line += CsvField(field.second);
                                    }),
                      "\n");
    }
  }
}

void AppendScores(const std::vector<ReportTable>& tables, std::string_view stage,
                  std::string& out) {
  for (const ReportTable& table : tables) {
    for (const ReportRow& row : table.rows) {
      std::map<std::string, Json::Array> by_metric;
      for (size_t i = 0; i < row.runs.size(); ++i) {
        const auto note = [&](const std::string& metric, double score) {
          by_metric.try_emplace(metric, row.runs.size()).first->second[i] = RoundedTo(7, score);
        };
        const SplitScores& scores = row.runs[i].scores;
        for (const auto& [metric, score] : scores.metrics) note(metric, score);
        for (const auto& [length, score] : scores.by_length) {
          note(absl::StrCat(table.task.metric, "@length=", length), score);
        }
      }
      const std::string start = absl::StrCat(
          CsvField(table.task.name), ",", CsvField(table.size), ",", CsvField(row.variant), ",",
          stage, ",", CsvField(FieldOfRuns(row.runs, &RunResult::seed)), ",");
      for (auto& [metric, values] : by_metric) {
        absl::StrAppend(&out, start, CsvField(metric), ",", CsvField(std::move(values)), "\n");
      }
    }
  }
}

}  // namespace

std::string ScoresAsCsv(const Report& report) {
  std::string out = "task,size,variant,stage,seeds,metric,values\n";
  AppendScores(report.tables, "screen", out);
  AppendScores(report.confirmations, "confirmation", out);
  return out;
}

std::string ReportAsJson(const Report& report) {
  Json::Object versions;
  for (const auto& [name, seen] : report.versions) versions.emplace_back(name, Json::ArrayOf(seen));
  Json json = Json::Object{
      {"suite", report.suite}, {"baseline", report.baseline}, {"budget", report.budget}};
  if (report.track_record) {
    json.Set("outlook", EachToJson(report.outlook, [](const Outlook& one) {
               return Json::Object{{"variant", one.variant},
                                   {"call", one.call},
                                   {"forecast", one.forecast},
                                   {"reasons", Json::ArrayOf(one.reasons)}};
             }));
    json.Set("track_record", Encode(report.track_record));
  }
  json.Set("rows", RowsJson(report.tables));
  json.Set("confirmation", RowsJson(report.confirmations));
  json.Set("tables", EachToJson(report.tables, TableJson));
  json.Set("summary", EachToJson(report.summary, SummaryJson));
  json.Set("correlations", EachToJson(report.correlations, CorrelationJson));
  json.Set("size_trends", EachToJson(report.size_trends, TrendJson));
  json.Set("scalings", EachToJson(report.scalings, ScalingJson));
  json.Set("answer", Json::ArrayOf(AnswerOf(report)));
  json.Set("findings", Json::ArrayOf(FindingsOf(report)));
  json.Set("confirm_command", report.confirm_command);
  json.Set("command", report.command);
  json.Set("resolved_suite", report.resolved_suite);
  json.Set("machines", Json::ArrayOf(report.machines));
  json.Set("timing_machine", report.timing_machine);
  json.Set("versions", versions);
  json.Set("warnings", Json::ArrayOf(report.warnings));
  return json.Pretty() + "\n";
}

std::string OutlookAsCsv(const Report& report) {
  std::string out = "variant,call,forecast,reasons\n";
  for (const Outlook& one : report.outlook)
    absl::StrAppend(&out, CsvField(one.variant), ",", one.call, ",",
                    one.forecast ? absl::StrFormat("%.4f", *one.forecast) : "", ",",
                    CsvField(absl::StrJoin(one.reasons, "; ")), "\n");
  return out;
}

std::string CurvesAsJson(const Report& report) {
  Json::Array curves;
  const auto add = [&](const ReportTable& table, const ReportRow& row, std::string_view stage,
                       std::vector<RunResult> runs) {
    for (RunResult& run : runs) {
      FieldWriter points;
      points.Columns("curve", run.curve);
      curves.emplace_back(Json::Object{{"task", table.task.name},
                                       {"size", table.size.empty() ? Json() : Json(table.size)},
                                       {"variant", row.variant},
                                       {"stage", stage},
                                       {"seed", run.seed},
                                       {"run", run.id},
                                       {"learning_rate", run.learning_rate},
                                       points.Take().front()});
    }
  };
  for (const auto& [stage, tables] :
       {std::pair("screen", &report.tables), {"confirmation", &report.confirmations}}) {
    for (const ReportTable& table : *tables) {
      for (const ReportRow& row : table.rows) {
        add(table, row, "tuning", row.tuning.runs);
        add(table, row, stage, row.runs);
      }
    }
  }
  return Json(curves).Compact() + "\n";
}

std::string ReportAsCsv(const Report& report) {
  std::string out = absl::StrJoin(CsvHeadings(), ",") + "\n";
  AppendCsvRows(report.tables, "screen", out);
  AppendCsvRows(report.confirmations, "confirmation", out);
  return out;
}

}  // namespace ablate
