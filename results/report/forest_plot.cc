// The forest plot as plain SVG, which GitHub shows in a README and Vega would need a browser for.

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "results/document/svg.h"
#include "results/document/wording.h"
#include "results/report/exports.h"
#include "results/report/sections.h"

namespace ablate {
namespace {

using svg::kWidth;
using svg::Line;
using svg::Text;

constexpr double kPlotLeft = 210;
constexpr double kPlotRight = 600;
constexpr double kRowHeight = 20;
constexpr size_t kMaxLabelLength = 28;

// Linear near zero and logarithmic beyond a few margins, so that one disaster does not flatten the
// other rows.
class Axis {
 public:
  Axis(double margin, double low, double high)
      : unit_(margin > 0 ? 2 * margin : std::max(high - low, 1e-9)),
        low_(std::min(low, -unit_)),
        high_(std::max(high, unit_)) {}

  double X(double value) const {
    const double share = (Warp(value) - Warp(low_)) / (Warp(high_) - Warp(low_));
    return kPlotLeft + 8 + share * (kPlotRight - kPlotLeft - 16);
  }

  // Zero, and those of ±1, ±3, ±10 and so on that leave room for their labels.
  std::vector<double> Ticks() const {
    std::vector<double> ticks = {0};
    for (const double sign : {-1, 1}) {
      double last = 0;
      for (int power = static_cast<int>(std::floor(std::log10(unit_)));
           std::pow(10, power) <= std::max(-low_, high_); ++power) {
        const double decade = std::pow(10, power);
        for (const double tick : {sign * decade, sign * 3 * decade}) {
          if (tick < low_ || tick > high_ || std::abs(X(tick) - X(last)) < 44) continue;
          ticks.push_back(last = tick);
        }
      }
    }
    return ticks;
  }

 private:
  double Warp(double value) const { return std::asinh(value / unit_); }

  double unit_;
  double low_;
  double high_;
};

Axis AxisFor(const ReportTable& table) {
  double low = 0;
  double high = 0;
  for (const ReportRow& row : table.rows) {
    if (!row.judgement || !row.judgement->delta) continue;
    const double delta = *row.judgement->delta;
    const ConfidenceInterval span =
        row.judgement->interval.value_or(ConfidenceInterval{delta, delta});
    if (!std::isfinite(span.high - span.low)) continue;
    low = std::min(low, span.low);
    high = std::max(high, span.high);
  }
  return {table.rule.margin, low, high};
}

std::string Row(const ReportTable& table, const ReportRow& row, const Axis& axis, double y) {
  const Judgement judgement = row.judgement.value_or(Judgement());
  std::string drawing = absl::StrCat(
      Text(kPlotLeft - 8, y, R"(text-anchor="end")", svg::Shortened(row.variant, kMaxLabelLength)),
      "<g class=\"", VerdictName(judgement.verdict), "\">");
  if (judgement.interval) {
    drawing += Line(axis.X(judgement.interval->low), y, axis.X(judgement.interval->high), y,
                    R"(stroke-width="2")");
  }
  if (judgement.delta) {
    absl::StrAppendFormat(&drawing, R"(<circle cx="%.1f" cy="%.1f" r="4"/>)",
                          axis.X(*judgement.delta), y);
  }
  return absl::StrCat(
      drawing, Text(kPlotRight + 12, y, "", row.mean ? VerdictOf(row) : RowStatusName(row.status)),
      Text(kWidth - 12, y, R"(text-anchor="end")",
           DifferenceText(judgement.delta, judgement.interval, DecimalsOf(table))),
      "</g>\n");
}

// Draws below `y`, and moves it on.
std::string Panel(const ReportTable& table, std::string_view stage, double& y) {
  const Axis axis = AxisFor(table);
  std::string drawing =
      Text(12, y + 20, R"(font-weight="bold")",
           absl::StrCat(table.Title(), stage, ": difference in ", table.task.metric,
                        " with its corrected 95% interval; ",
                        table.task.higher_is_better ? "higher" : "lower", " is better"));
  const double top = y += 36;
  std::string rows;
  for (const ReportRow* row : table.Ranked()) {
    if (row->is_baseline) continue;
    rows += Row(table, *row, axis, y + kRowHeight / 2);
    y += kRowHeight;
  }
  const double band_left = axis.X(-table.rule.margin);
  absl::StrAppendFormat(&drawing,
                        R"(<rect class="band" x="%.1f" y="%.1f" width="%.1f" height="%.1f"/>)",
                        band_left, top, axis.X(table.rule.margin) - band_left, y - top);
  for (const double tick : axis.Ticks()) {
    absl::StrAppend(
        &drawing,
        Line(axis.X(tick), top, axis.X(tick), y, tick == 0 ? R"(class="axis")" : R"(class="grid")"),
        Text(axis.X(tick), y + 10, R"(class="axis" text-anchor="middle")", absl::StrCat(tick)));
  }
  y += 28;
  return absl::StrCat(drawing, "\n", rows);
}

}  // namespace

std::string ForestPlotSvg(const Report& report) {
  std::string panels;
  double y = 0;
  for (const ReportTable& table : report.tables) panels += Panel(table, "", y);
  for (const ReportTable& table : report.confirmations) panels += Panel(table, ", confirmation", y);
  return svg::Picture(y, panels);
}

}  // namespace ablate
