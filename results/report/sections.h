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

// cells.cc
// Enough decimals to show a tenth of the table's margin.
int DecimalsOf(const ReportTable& table);
// "-0.012 [-0.034, +0.010]", with as much of it as is known.
std::string DifferenceText(std::optional<double> delta, std::optional<ConfidenceInterval> interval,
                           int decimals);
TableCell DifferenceCell(const Judgement& judgement, int decimals);
TableCell EstimateCell(std::string text, std::optional<double> value,
                       std::optional<ConfidenceInterval> interval);
// The seeds behind its verdict; for a row without one, all that it has.
int64_t JudgedSeeds(const ReportRow& row);
// "+0.62 [+0.41, +0.77]"
std::string CorrelationText(const TaskCorrelation& pair);
// "helps", "hurts", "they add up" and so on.
std::string_view VerdictOf(const DesignEffect& effect);
// "baseline", a verdict, or empty for a row that has none.
std::string_view VerdictOf(const ReportRow& row);

// Whether a note of its own warns of its verdict. It then bears a §.
bool HasWarning(const ReportRow& row);
// " at a learning rate of 0.02 that was not tuned", if the row has such a one.
std::string FixedRate(const ReportTable& table, const ReportRow* row);
// Its score, or else its status.
std::string SeedText(const RunResult& run, int decimals);
// Whether the table has too few seeds to settle any but large differences.
bool IsScreen(const ReportTable& table);

// main_table.cc
DocumentSection MainSection(const ReportTable& table, Detail detail);
DocumentSection ConfirmationSection(const ReportTable& table, Detail detail);

// side_tables.cc. A section with nothing to say has no rows in its table.
DocumentSection TuningSection(const ReportTable& table);
DocumentSection DesignSection(const ReportTable& table);
DocumentSection AdditivitySection(const ReportTable& table);
std::vector<DocumentSection> SideMetricsSections(const ReportTable& table);
DocumentSection PublishedSection(const ReportTable& table);

// across_tasks.cc
DocumentSection SummarySection(const Report& report);
DocumentSection CorrelationSection(const Report& report);

// scale.cc
std::string WorthText(const Worth& worth);  // "1.25× [1.15, 1.36]"
DocumentSection WorthSection(const ReportTable& table);
DocumentSection WorthAcrossSizes(const Report& report);
DocumentSection SizeSection(const Report& report, Detail detail);

// settings.cc
DocumentTable ChangedSettings(const ReportRow& row, const ReportRow& baseline);
DocumentSection SettingsSection(const Report& report);
DocumentSection ProvenanceSection(const Report& report);

// curves.cc. Metrics named NAME@X or NAME@AXIS=X, as charts and then as a table for each NAME.
void AddLineCharts(const ReportTable& table, std::vector<Chart>& charts);  // by length and by rate
std::vector<DocumentSection> CurveSections(const ReportTable& table);
void AddLengthChart(const ReportTable& table, const ReportRow& row, std::vector<Chart>& charts);
// For each series of tasks: its scores against the key that it varies, and the exponents.
std::vector<DocumentSection> SeriesSections(const Report& report);

// answer.cc: a few paragraphs, of which the first can stand alone.
std::vector<std::string> AnswerOf(const Report& report);

// outlook_section.cc, for a report that has outlooks.
std::string OutlookSentence(const Report& report);
DocumentSection OutlookSection(const Report& report);

// overview.cc
DocumentSection OverviewSection(const Report& report, bool as_chart);

// subjects.cc
void AddSubjects(const Report& report, Document& page);

// learning_curves.cc
void AddLearningCurves(const ReportTable& table, std::vector<Chart>& charts);
void AddSeedCurves(const ReportTable& table, const ReportRow& row, std::vector<Chart>& charts);

// trace_details.cc: one run of the row beside the baseline's, by step and by layer.
DocumentSection TraceDetails(const ReportTable& table, const ReportRow& row);

// findings.cc
std::vector<std::string> FindingsOf(const Report& report);

// charts.cc
std::vector<Chart> ChartsOf(const ReportTable& table, bool confirmation);
std::vector<Chart> ChartsAcrossTasks(const Report& report);

}  // namespace ablate

#endif  // RESULTS_REPORT_SECTIONS_H_
