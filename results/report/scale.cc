// What a variant is worth in compute, and whether its gain lasts as the model grows.

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "results/document/columns.h"
#include "results/document/wording.h"
#include "results/report/sections.h"

namespace ablate {
namespace {

TableCell WorthCell(const std::optional<Worth>& worth) {
  return worth ? TableCell{WorthText(*worth), worth->value} : TableCell();
}

// The baseline's compute; if that is unknown, the size's place in the list.
double PlaceOf(const Report& report, const ReportTable& table) {
  if (!table.task.trainer.knows_costs) {
    return std::ranges::find(report.sizes, table.size) - report.sizes.begin();
  }
  return table.Baseline()->flops_per_step * static_cast<double>(table.Baseline()->steps);
}

Chart GainChart(const Report& report, const std::string& task) {
  chart::Plot plot = {.rules = {{false, 0, report.baseline}}};
  std::map<std::string, std::vector<chart::Point>> points;
  std::vector<const ReportRow*> at_largest;
  for (const ReportTable& table : report.tables) {
    if (table.task.name != task || table.Baseline() == nullptr || !table.Baseline()->mean) continue;
    plot.x = !table.task.trainer.knows_costs
                 ? chart::Axis{.name = "size", .names = report.sizes}
                 : chart::Axis{.name = "the baseline's FLOPs", .logarithmic = true};
    plot.y = {.name = "gain in " + table.task.metric, .remark = "higher is better"};
    at_largest = table.Ranked();
    for (const ReportRow& row : table.rows) {
      if (!row.judgement || !row.judgement->delta) continue;
      chart::Point point = {PlaceOf(report, table), table.Gain(*row.judgement->delta)};
      if (const std::optional<ConfidenceInterval>& interval = row.judgement->interval) {
        const auto [low, high] =
            std::minmax({table.Gain(interval->low), table.Gain(interval->high)});
        point.interval = {low, high};
      }
      points[row.variant].push_back(point);
    }
  }
  for (const ReportRow* row : at_largest) {
    if (!points.contains(row->variant)) continue;
    plot.series.push_back({.subject = row->variant,
                           .stroke = chart::Stroke::kLineAndDots,
                           .points = points[row->variant]});
  }
  return {"Gain against compute on " + task, "Each variant's lead, with corrected 95% intervals.",
          "gain", std::move(plot)};
}

std::vector<Chart> GainCharts(const Report& report) {
  std::vector<Chart> charts;
  for (std::set<std::string> drawn; const SizeTrend& trend : report.size_trends) {
    if (drawn.insert(trend.task).second) charts.push_back(GainChart(report, trend.task));
  }
  std::erase_if(charts,
                [](const Chart& one) { return std::get<chart::Plot>(one.content).series.empty(); });
  return charts;
}

}  // namespace

std::string WorthText(const Worth& worth) {
  return absl::StrCat(FormatFixed(worth.value, 2), "× [", FormatFixed(worth.interval.low, 2), ", ",
                      FormatFixed(worth.interval.high, 2), "]");
}

DocumentSection WorthSection(const ReportTable& table) {
  using Row = const ReportRow&;
  if (table.worth_curve.empty()) return {};
  std::vector<const ReportRow*> rows = table.Ranked();
  std::erase_if(rows,
                [](const ReportRow* row) { return !row->worth && row->why_no_worth.empty(); });
  std::map<std::string, std::vector<std::string>> lacking;
  for (const ReportRow* row : rows) {
    if (!row->worth) lacking[row->why_no_worth].push_back(row->variant);
  }
  const bool costs_differ = std::ranges::any_of(rows, [](const ReportRow* row) {
    return row->worth_in_tokens && std::abs(row->worth_in_tokens->value - row->worth->value) > 0.01;
  });
  DocumentSection section = {
      .title = table.Title() + ": worth",
      .minor = true,
      .paragraphs = {absl::StrCat(
          "How many times a variant's compute the baseline needs to match it, by a power law "
          "through the baseline's ",
          table.worth_curve, ". The 95% intervals are not corrected.",
          costs_differ ? " In tokens, a variant's own cost, such as its optimizer's, is left out."
                       : "",
          table.worth_curve == "own runs" && !table.task.trainer.knows_schedule
              ? " If the learning rate decays, the figures mislead; list three `sizes`."
              : "")},
      .table = Tabulate<ReportRow>(
          rows,
          {SubjectColumn("variant", &ReportRow::variant),
           {{table.worth_unit.empty() ? "worth" : "in " + table.worth_unit},
            [](Row row) { return row.worth ? WorthCell(row.worth) : TableCell{"none"}; }},
           {{"in tokens"},
            [&](Row row) { return costs_differ ? WorthCell(row.worth_in_tokens) : TableCell(); }},
           {{"in time"}, [&](Row row) {
              return table.worth_unit == "seconds" ? TableCell() : WorthCell(row.worth_in_time);
            }}})};
  for (const auto& [why, names] : lacking) {
    section.notes.push_back(absl::StrCat(ListInProse(names), ": ", why, "."));
  }
  return section;
}

DocumentSection SizeSection(const Report& report) {
  using Row = const SizeTrend&;
  std::vector<Column<SizeTrend>> columns = {TextColumn("task", &SizeTrend::task),
                                            SubjectColumn("variant", &SizeTrend::variant)};
  for (const std::string& size : report.sizes) {
    columns.push_back({{size}, [&size](Row trend) {
                         return trend.deltas.contains(size)
                                    ? TableCell{FormatSigned(trend.deltas.at(size), 3),
                                                trend.deltas.at(size)}
                                    : TableCell();
                       }});
  }
  columns.insert(
      columns.end(),
      {{{"change [95%]"}, [](Row trend) { return DifferenceCell(trend.change, 3); }},
       {{"gain", false}, [](Row trend) { return TableCell{std::string(trend.Name())}; }}});
  return {.title = "Across sizes",
          .paragraphs =
              {"The difference from the baseline at each size, and its change from the "
               "smallest size to the largest. A gain grows if the variant does better against "
               "the baseline when larger, fades if it does worse, and holds if the change is "
               "within the margin. It reverses if the two ends have opposite verdicts."},
          .table = Tabulate(report.size_trends, columns),
          .charts = GainCharts(report)};
}

}  // namespace ablate
