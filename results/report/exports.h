#ifndef RESULTS_REPORT_EXPORTS_H_
#define RESULTS_REPORT_EXPORTS_H_

#include <string>

#include "results/analysis/report.h"

namespace ablate {

// For programs, at full precision. docs/formats.md lists the fields.
std::string ReportAsJson(const Report& report);
std::string ReportAsCsv(const Report& report);
std::string OutlookAsCsv(const Report& report);

// The learning curve of each run.
std::string CurvesAsJson(const Report& report);
// Every metric of every run, to seven digits: a line for each row and metric.
std::string ScoresAsCsv(const Report& report);

// Every table's differences and intervals, as an SVG file.
std::string ForestPlotSvg(const Report& report);

}  // namespace ablate

#endif  // RESULTS_REPORT_EXPORTS_H_
