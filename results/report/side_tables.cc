// The tables that stand beside each task's main one, and those across tasks.

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/names.h"
#include "results/document/wording.h"
#include "results/report/chart_data.h"
#include "results/report/sections.h"
#include "results/stats/descriptive.h"

namespace ablate {
namespace {

TableCell DifferenceCell(std::optional<double> difference, int decimals) {
  if (!difference) return {};
  if (!std::isfinite(*difference)) return {.text = "diverges", .tone = Tone::kBad};
  return {FormatSigned(*difference, decimals), difference};
}

TableCell CountCell(int64_t count) { return {absl::StrCat(count), count}; }

std::string RateText(double rate) { return absl::StrFormat("%.3g", rate); }

DocumentTable SideMetricsTable(const ReportTable& table, std::span<const std::string> names) {
  DocumentTable out = {{{"variant", false}}};
  for (const std::string& name : names)
    out.columns.insert(out.columns.end(), {{name}, {"difference"}});
  for (const ReportRow* row : table.Ranked()) {
    if (row->side_metrics.empty()) continue;
    std::vector<TableCell>& cells = out.rows.emplace_back(1, TableCell{row->variant});
    for (const std::string& name : names) {
      const auto found = row->side_metrics.find(name);
      if (found == row->side_metrics.end()) {
        cells.resize(cells.size() + 2);
        continue;
      }
      cells.push_back(MeanCell(found->second));
      cells.push_back(DeltaCell(found->second));
    }
  }
  out.DropEmptyColumns();
  return out;
}

std::string BudgetText(const Report& report) {
  return absl::StrCat("equal ", report.budget == "flops" ? "FLOPs" : report.budget,
                      report.match_parameters ? ", with parameters matched" : "");
}

}  // namespace

DocumentSection TuningSection(const ReportTable& table) {
  DocumentSection section{
      .title = table.Title() + ": learning rate",
      .minor = true,
      .paragraphs = {absl::StrCat(
          "Validation ", table.task.metric,
          " on the tuning seed. Sensitivity is the change at the worse of the two neighbouring "
          "rates. The shared rate is the one chosen for the baseline.")},
      .table = {{{"variant", false},
                 {"chosen rate"},
                 {"rates tried"},
                 {"sensitivity"},
                 {"difference at the shared rate"}}}};
  std::vector<std::string> at_edge;
  std::vector<std::string> close_calls;
  for (const ReportRow* row : table.Ranked()) {
    const RateSummary& tuning = row->tuning;
    if (tuning.runs.empty() || !row->learning_rate) continue;
    if (tuning.at_edge) at_edge.push_back(row->variant);
    if (tuning.close_call) close_calls.push_back(row->variant);
    section.table.rows.push_back(
        {{row->variant},
         {RateText(*row->learning_rate), row->learning_rate},
         {absl::StrCat(RateText(tuning.runs.front().learning_rate), " to ",
                       RateText(tuning.runs.back().learning_rate))},
         tuning.sensitivity ? DifferenceCell(-table.Gain(*tuning.sensitivity), DecimalsOf(table))
                            : TableCell(),
         DifferenceCell(tuning.delta_at_shared_rate, DecimalsOf(table))});
  }
  if (!at_edge.empty()) {
    section.notes = {
        absl::StrCat(ListInProse(at_edge), ": the best rate is at the edge of those tried.")};
  }
  if (!close_calls.empty()) {
    section.notes.push_back(absl::StrCat(
        ListInProse(close_calls),
        ": a close call. Another tuning seed might choose a neighbouring rate, and the intervals "
        "do not allow for that."));
  }
  return section;
}

DocumentSection AdditivitySection(const ReportTable& table) {
  DocumentSection section{
      .title = table.Title() + ": combinations against their parts",
      .minor = true,
      .paragraphs = {"The interaction is the combination's difference from the baseline, minus the "
                     "sum of its parts' differences."},
      .table = {{{"variant", false},
                 {"sum of parts"},
                 {"together"},
                 {"interaction [95%]"},
                 {"verdict", false}}}};
  constexpr std::array<const char*, 4> kNames = {"better than the sum", "worse than the sum",
                                                 "they add up", "inconclusive"};
  const int decimals = DecimalsOf(table);
  for (const Additivity& sum : table.additivity) {
    const Judgement& interaction = sum.interaction;
    section.table.rows.push_back(
        {{sum.variant},
         DifferenceCell(sum.sum_of_parts, decimals),
         DifferenceCell(sum.together, decimals),
         {DifferenceText(interaction.delta, interaction.interval, decimals), interaction.delta},
         {kNames[static_cast<size_t>(interaction.verdict)]}});
  }
  return section;
}

std::vector<DocumentSection> SideMetricsSections(const ReportTable& table) {
  constexpr size_t kMetricsInATable = 3;
  const std::vector<std::string> names = ScalarMetrics(table);
  std::vector<DocumentSection> sections;
  for (size_t first = 0; first < names.size(); first += kMetricsInATable) {
    const size_t count = std::min(kMetricsInATable, names.size() - first);
    sections.push_back(
        {.title = table.Title() + (first == 0 ? ": other metrics" : ": more metrics"),
         .minor = true,
         .table = SideMetricsTable(table, std::span(names).subspan(first, count))});
  }
  if (sections.empty()) return sections;
  sections.front().paragraphs = {
      "Test means and paired differences with their 95% intervals; no correction and no verdict."};
  return sections;
}

std::string CorrelationText(const TaskCorrelation& pair) {
  return DifferenceText(pair.rho, pair.interval, 2);
}

DocumentSection PublishedSection(const ReportTable& table) {
  const auto& [source, scores] = table.task.published;
  DocumentSection section{
      .title = table.Title() + ": beside the published scores",
      .minor = true,
      .paragraphs = {absl::StrCat("Published: ", source, ".")},
      .table = {{{"variant", false}, {"ours"}, {"published"}, {"our rank"}, {"published rank"}}}};
  if (table.agreement) {
    absl::StrAppend(&section.paragraphs[0], " Over ", table.agreement->variants,
                    " variants, Spearman's correlation with its 95% interval is ",
                    CorrelationText(*table.agreement), ".");
  }
  std::vector<const ReportRow*> rows = table.Ranked();
  std::erase_if(rows,
                [&](const ReportRow* row) { return !row->mean || !scores.contains(row->variant); });
  std::vector<std::string> unmatched;
  for (const auto& [variant, score] : scores) {
    if (std::ranges::count(rows, variant, &ReportRow::variant) == 0) unmatched.push_back(variant);
  }
  if (!unmatched.empty())
    section.notes = {"Published, with no score here: " + ListInProse(unmatched) + "."};
  std::vector<double> ours;
  std::vector<double> theirs;
  for (const ReportRow* row : rows) {
    ours.push_back(row->rank.value_or(0));
    theirs.push_back(-table.Gain(scores.at(row->variant)));
  }
  ours = RanksOf(ours);
  theirs = RanksOf(theirs);
  Json::Array points;
  for (size_t i = 0; i < rows.size(); ++i) {
    const double mean = rows[i]->mean.value_or(0);
    const double published = scores.at(rows[i]->variant);
    section.table.rows.push_back({{rows[i]->variant},
                                  {FormatFixed(mean, DecimalsOf(table)), mean},
                                  {absl::StrCat(published), published},
                                  {absl::StrCat(ours[i]), ours[i]},
                                  {absl::StrCat(theirs[i]), theirs[i]}});
    points.emplace_back(Json::Object{{"variant", rows[i]->variant},
                                     {"verdict", VerdictOf(*rows[i])},
                                     {"x", published},
                                     {"y", Rounded(mean)},
                                     {"front", false}});
  }
  const ReportRow* baseline = table.Baseline();
  AddChart("Our score against the published one.", "scatter",
           Json::Object{{"x", source},
                        {"y", MetricAxis(table, "our ")},
                        {"reverse", false},
                        {"baseline", baseline != nullptr ? baseline->variant : ""}},
           std::move(points), section.charts);
  return section;
}

DocumentSection SummarySection(const Report& report) {
  DocumentSection section{
      .title = "Across tasks",
      .paragraphs = {"Verdicts are counted over the tables. Time is step time against the "
                     "baseline's. No variant is both faster and better ranked than one on the "
                     "Pareto front."},
      .table = {{{"variant", false},
                 {"mean rank"},
                 {"tables"},
                 {"better"},
                 {"worse"},
                 {"equivalent"},
                 {"inconclusive"},
                 {"time"},
                 {"Pareto", false}}}};
  for (VariantSummary variant : report.summary) {
    std::vector<TableCell> cells = {{variant.variant},
                                    {FormatFixed(variant.mean_rank, 1), variant.mean_rank},
                                    CountCell(variant.tables)};
    for (const Verdict verdict :
         {Verdict::kBetter, Verdict::kWorse, Verdict::kEquivalent, Verdict::kInconclusive}) {
      cells.push_back(variant.variant == report.baseline ? TableCell()
                                                         : CountCell(variant.verdicts[verdict]));
    }
    cells.push_back({variant.relative_time ? FormatFixed(*variant.relative_time, 2) + "×" : "",
                     variant.relative_time});
    cells.push_back({variant.on_pareto_front ? "front" : ""});
    section.table.rows.push_back(cells);
  }
  section.table.DropEmptyColumns();
  return section;
}

DocumentSection CorrelationSection(const Report& report) {
  DocumentSection section{
      .title = "Does the ranking transfer?",
      .minor = true,
      .paragraphs = {"Spearman's correlation between the rankings of two tasks: 1 is the same "
                     "order, 0 no relation. With few variants it is a rough guide."},
      .table = {{{"task", false}, {"other task", false}, {"variants"}, {"correlation [95%]"}}}};
  for (const TaskCorrelation& pair : report.correlations) {
    section.table.rows.push_back(
        {{pair.first}, {pair.second}, CountCell(pair.variants), {CorrelationText(pair), pair.rho}});
  }
  return section;
}

DocumentSection SizeSection(const Report& report) {
  DocumentSection section{
      .title = "Across sizes",
      .paragraphs =
          {"The difference from the baseline at each size, and its change from the "
           "smallest size to the largest. A gain grows if the variant does better against "
           "the baseline when larger, fades if it does worse, and holds if the change is "
           "within the margin."},
      .table = {{{"task", false}, {"variant", false}}}};
  for (const std::string& size : report.sizes) section.table.columns.push_back({size});
  section.table.columns.insert(section.table.columns.end(), {{"change [95%]"}, {"gain", false}});
  for (const SizeTrend& trend : report.size_trends) {
    std::vector<TableCell> cells = {{trend.task}, {trend.variant}};
    for (const std::string& size : report.sizes) {
      const auto delta = trend.deltas.find(size);
      cells.push_back(delta == trend.deltas.end() ? TableCell() : DifferenceCell(delta->second, 3));
    }
    cells.push_back(
        {DifferenceText(trend.change.delta, trend.change.interval, 3), trend.change.delta});
    cells.push_back({std::string(trend.Name())});
    section.table.rows.push_back(cells);
  }
  return section;
}

DocumentSection ProvenanceSection(const Report& report) {
  std::vector<std::string> notes = {
      absl::StrCat("Baseline: ", report.baseline, ". Budget: ", BudgetText(report), ".")};
  for (const std::string& machine : report.machines) notes.push_back("Trained on " + machine + ".");
  if (!report.timing_machine.empty()) {
    notes.push_back(absl::StrCat("Steps timed on ", report.timing_machine, " with ",
                                 Counted(report.timing_threads, "thread"), "."));
  }
  std::vector<std::string> versions;
  versions.reserve(report.versions.size());
  for (const auto& [name, seen] : report.versions) {
    versions.push_back(absl::StrCat(name, " ", absl::StrJoin(seen, " and ")));
  }
  if (!versions.empty()) notes.push_back("Versions: " + absl::StrJoin(versions, ", ") + ".");
  std::map<std::string, std::string> hashes;
  for (const ReportTable& table : report.tables) hashes[table.task.name] = table.task.data_hash;
  for (const auto& [task, hash] : hashes) {
    notes.push_back(absl::StrCat("Data of ", task, ": ", hash.empty() ? "generated" : hash, "."));
  }
  std::map<size_t, std::set<std::string>> confirmed;  // variants, by their number of seeds
  for (const ReportTable& table : report.confirmations) {
    for (const ReportRow& row : table.rows) {
      if (!row.is_baseline) confirmed[row.runs.size()].insert(row.variant);
    }
  }
  for (const auto& [seeds, variants] : confirmed) {
    notes.push_back(absl::StrCat("After the command below: ablate confirm FOLDER --variants ",
                                 ShellWord(absl::StrJoin(variants, ",")), " --seeds ", seeds));
  }
  for (const std::string& warning : report.warnings) notes.push_back("Warning: " + warning + ".");
  return {.title = "How to repeat it", .notes = notes, .command = report.command};
}

}  // namespace ablate
