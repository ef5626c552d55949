#ifndef RESULTS_REPORT_SECTIONS_H_
#define RESULTS_REPORT_SECTIONS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "results/analysis/report.h"
#include "results/document/document.h"

namespace ablate {

// A brief table fits a terminal or a page. A full one adds columns and spells its flags out.
enum class Detail : uint8_t { kBrief, kFull };

// Enough decimals to show a tenth of the table's margin.
int DecimalsOf(const ReportTable& table);
// "-0.012 [-0.034, +0.010]", with as much of it as is known.
std::string DifferenceText(std::optional<double> delta, std::optional<ConfidenceInterval> interval,
                           int decimals);
// "baseline", a verdict, or empty for a row that has none.
std::string_view VerdictOf(const ReportRow& row);
// Whether the table has too few seeds to settle any but large differences.
bool IsScreen(const ReportTable& table);

// main_table.cc
DocumentSection MainSection(const ReportTable& table, Detail detail);
DocumentSection ConfirmationSection(const ReportTable& table, Detail detail);

// side_tables.cc. A section with nothing to say has no rows in its table.
DocumentSection TuningSection(const ReportTable& table);
DocumentSection AdditivitySection(const ReportTable& table);
DocumentSection SideMetricsSection(const ReportTable& table);
DocumentSection SummarySection(const Report& report);
DocumentSection CorrelationSection(const Report& report);
DocumentSection SizeSection(const Report& report);
DocumentSection ProvenanceSection(const Report& report);

// findings.cc
std::vector<std::string> FindingsOf(const Report& report);

// charts.cc
std::vector<Chart> ChartsOf(const ReportTable& table);
std::vector<Chart> ChartsAcrossTasks(const Report& report);

}  // namespace ablate

#endif  // RESULTS_REPORT_SECTIONS_H_
