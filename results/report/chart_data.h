#ifndef RESULTS_REPORT_CHART_DATA_H_
#define RESULTS_REPORT_CHART_DATA_H_

#include <string>
#include <string_view>
#include <vector>

#include "results/analysis/report.h"
#include "results/document/document.h"
#include "results/report/outcome.h"

// Small parts that charts and side tables share.
namespace ablate {

// The table's main metric, with its direction. `prefix` goes before its name.
chart::Axis MetricAxis(const ReportTable& table, std::string_view prefix = "");

// A row's mean at `x`, in the colour of its verdict. `x_text` is for its tooltip.
void AddDot(const RowOutcome& outcome, double x, std::string x_text, chart::Plot& plot);

// The side metrics that are not points of a curve, sorted.
std::vector<std::string> ScalarMetrics(const ReportTable& table);

// "0.812 [0.790, 0.834]" and "+0.012 [-0.003, +0.027]"
TableCell MeanCell(const SideMetric& metric);
TableCell DeltaCell(const SideMetric& metric);

}  // namespace ablate

#endif  // RESULTS_REPORT_CHART_DATA_H_
