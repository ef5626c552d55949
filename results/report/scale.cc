// What a variant is worth in compute, and whether its gain lasts as the model grows.

#include <algorithm>
#include <cmath>
#include <functional>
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
  return worth ? EstimateCell(WorthText(*worth), worth->value, worth->interval) : TableCell();
}

// The baseline's compute; if that is unknown, the size's place in the list.
double PlaceOf(const Report& report, const ReportTable& table) {
  if (!table.task.trainer.knows_costs) {
    return std::ranges::find(report.sizes, table.size) - report.sizes.begin();
  }
  return table.Baseline()->flops_per_step * static_cast<double>(table.Baseline()->steps);
}

Chart GainChart(const Report& report, const std::string& task) {
  chart::Plot plot = {.x = {.name = "size"}, .rules = {{false, 0, report.baseline}}};
  chart::Range reach;
  double margin = 0;
  std::map<std::string, std::vector<chart::Point>> points;
  std::vector<const ReportRow*> at_largest;
  for (const ReportTable& table : report.tables) {
    if (table.task.name != task || table.Baseline() == nullptr || !table.Baseline()->mean) continue;
    const double place = PlaceOf(report, table);
    plot.x.logarithmic = table.task.trainer.knows_costs;
    plot.x.names[place] = table.size;
    margin = table.rule.margin;
    plot.y = {.name = "gain in " + table.task.metric, .remark = "higher is better"};
    at_largest = table.Ranked();
    for (const ReportRow& row : table.rows) {
      if (!row.judgement || !row.judgement->delta) continue;
      chart::Point point = {place, table.Gain(*row.judgement->delta)};
      if (const std::optional<ConfidenceInterval>& interval = row.judgement->interval) {
        const auto [low, high] =
            std::minmax({table.Gain(interval->low), table.Gain(interval->high)});
        point.interval = {low, high};
      }
      const chart::Range span = point.interval.value_or(chart::Range{point.y, point.y});
      if (std::isfinite(span.high - span.low))
        reach = {std::min(reach.low, span.low), std::max(reach.high, span.high)};
      points[row.variant].push_back(point);
    }
  }
  plot.y.range = reach;
  if (margin > 0 && reach.high - reach.low > 20 * margin) {
    plot.y.linear_within = 2 * margin;
    plot.y.remark += "; logarithmic away from zero";
  }
  if (plot.x.logarithmic) {
    plot.x.remark = absl::StrCat("placed by the baseline's FLOPs, from ",
                                 FormatPrefixed(plot.x.names.begin()->first), " to ",
                                 FormatPrefixed(plot.x.names.rbegin()->first));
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

const ReportRow* RowAt(const Report& report, const SizeTrend& trend, const std::string& size) {
  for (const ReportTable& table : report.tables) {
    if (table.task.name != trend.task || table.size != size) continue;
    const auto row = std::ranges::find(table.rows, trend.variant, &ReportRow::variant);
    if (row != table.rows.end()) return &*row;
  }
  return nullptr;
}

// A row for each variant and task. The variant comes first, since that column stays in view.
std::vector<Column<SizeTrend>> SizeColumns(const Report& report,
                                           const std::function<TableCell(const ReportRow&)>& cell) {
  std::vector<Column<SizeTrend>> columns = {SubjectColumn("variant", &SizeTrend::variant),
                                            TextColumn("task", &SizeTrend::task)};
  for (const std::string& size : report.sizes) {
    columns.push_back({{size}, [&report, &size, cell](const SizeTrend& trend) {
                         const ReportRow* row = RowAt(report, trend, size);
                         return row != nullptr ? cell(*row) : TableCell();
                       }});
  }
  return columns;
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

DocumentSection WorthAcrossSizes(const Report& report) {
  const auto known = std::ranges::find_if(report.tables, [](const ReportTable& table) {
    return std::ranges::any_of(table.rows,
                               [](const ReportRow& row) { return row.worth.has_value(); });
  });
  if (known == report.tables.end()) return {};
  return {.title = "Worth",
          .paragraphs = {absl::StrCat(
              "How many times a variant's ", known->worth_unit,
              " the baseline needs to match it, at each size. The 95% intervals are not corrected. "
              "Each size's own section gives it in time, and says why a variant has none.")},
          .table = Tabulate(report.size_trends, SizeColumns(report, [](const ReportRow& row) {
                              return row.worth ? WorthCell(row.worth)
                                               : TableCell{.text = "none", .tone = Tone::kMuted};
                            }))};
}

DocumentSection SizeSection(const Report& report, Detail detail) {
  using Row = const SizeTrend&;
  std::vector<Column<SizeTrend>> columns = SizeColumns(report, [detail](const ReportRow& row) {
    Judgement judgement = row.judgement.value_or(Judgement());
    if (detail == Detail::kBrief) judgement.interval.reset();
    return DifferenceCell(judgement, 3);
  });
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
