#ifndef RESULTS_REPORT_CHART_DATA_H_
#define RESULTS_REPORT_CHART_DATA_H_

#include <string>
#include <string_view>
#include <vector>

#include "results/analysis/report.h"
#include "results/document/document.h"

// Small parts that charts and side tables share.
namespace ablate {

// Five digits are more than a chart can show, and make the page a third of the size.
Json Rounded(double value, int digits = 5);

// "PREFIXloss (lower is better)"
std::string MetricAxis(const ReportTable& table, std::string_view prefix);

// Charts with no rows are left out.
void AddChart(std::string title, std::string kind, Json data, Json::Array rows,
              std::vector<Chart>& charts);

// The side metrics that are not points of a curve, sorted.
std::vector<std::string> ScalarMetrics(const ReportTable& table);

// "0.812 [0.790, 0.834]" and "+0.012 [-0.003, +0.027]"
TableCell MeanCell(const SideMetric& metric);
TableCell DeltaCell(const SideMetric& metric);

}  // namespace ablate

#endif  // RESULTS_REPORT_CHART_DATA_H_
