#include "results/tracking/measures.h"

#include <filesystem>
#include <optional>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/files.h"
#include "results/analysis/report.h"
#include "results/document/wording.h"
#include "results/stats/descriptive.h"

namespace ablate {
namespace {

void AddMeasures(const Report& report, const ReportTable& table, const ReportRow& row,
                 std::vector<Measure>& measures) {
  const std::string name = absl::StrCat(table.Title(), "/", row.variant);
  Measure quality{name, MeasureKind::kQuality, table.task.metric, table.task.higher_is_better,
                  table.task.data_hash.empty() ? "" : "data " + table.task.data_hash.substr(0, 16)};
  quality.all_or_nothing = table.rule.all_or_nothing;
  const std::string machine =
      report.timing_machine.empty()
          ? ""
          : absl::StrCat(report.timing_machine, ", threads: ", report.timing_threads);
  Measure memory{.name = name, .kind = MeasureKind::kMemory, .unit = "bytes", .basis = machine};
  for (const RunResult& run : row.runs) {
    if (!run.score) continue;
    quality.values.push_back(*run.score);
    quality.seeds.push_back(run.seed);
    if (run.peak_bytes > 0) memory.values.push_back(static_cast<double>(run.peak_bytes));
  }
  if (row.status != RowStatus::kOk) {
    quality.error =
        absl::StrCat("its status is ", RowStatusName(row.status), " (", Printable(row.detail), ")");
    quality.lost_seeds = std::ssize(row.runs) - std::ssize(quality.values);
    quality.unfinished = row.status == RowStatus::kPending;
    if (row.status == RowStatus::kInvalid) quality.values.clear();
    measures.push_back(quality);
    return;
  }
  const Measure speed{
      .name = name, .unit = "ms", .basis = machine, .values = row.step_ms_repetitions};
  for (const Measure& measure : {quality, speed, memory}) {
    if (!measure.values.empty()) measures.push_back(measure);
  }
}

}  // namespace

std::string Measure::Key() const {
  return absl::StrCat(name, " (", kMeasureKindNames[static_cast<size_t>(kind)], ")");
}

std::string Measure::SeriesName() const {
  return basis.empty() ? Key() : absl::StrCat(Key(), " on ", basis);
}

std::optional<double> Measure::Typical() const {
  if (values.empty()) return std::nullopt;
  return kind == MeasureKind::kQuality ? MeanOf(values) : MedianOf(values);
}

std::string Measure::Format(std::optional<double> value) const {
  if (!value) return "";
  if (kind == MeasureKind::kMemory) return FormatPrefixed(*value) + "B";
  if (kind == MeasureKind::kQuality) return absl::StrFormat("%.4g", *value);
  if (*value < 1e-3) return absl::StrFormat("%.4g ns", *value * 1e6);
  return *value < 0.1 ? absl::StrFormat("%.4g µs", *value * 1e3)
                      : absl::StrFormat("%.4g ms", *value);
}

absl::StatusOr<std::vector<Measure>> LoadMeasures(const std::string& path) {
  if (std::error_code error; !std::filesystem::is_directory(path, error)) {
    ABSL_ASSIGN_OR_RETURN(std::string text, ReadFile(path));
    return ParseBenchmarkJson(std::move(text), path);
  }
  ABSL_ASSIGN_OR_RETURN(const Report report, LoadReport({&path, 1}));
  std::vector<Measure> measures;
  for (const ReportTable& table : report.tables) {
    for (const ReportRow& row : table.rows) {
      if (row.status != RowStatus::kNotApplicable) AddMeasures(report, table, row, measures);
    }
  }
  return measures;
}

}  // namespace ablate
