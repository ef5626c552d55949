#include "results/tracking/measures.h"

#include <cmath>
#include <filesystem>
#include <map>
#include <optional>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/files.h"
#include "base/json.h"
#include "base/text_encoding.h"
#include "results/analysis/report.h"
#include "results/stats/descriptive.h"
#include "results/store/fields.h"

namespace ablate {
namespace {

std::string TextOf(const Json& value) {
  if (const std::optional<double> number = value.number()) return absl::StrFormat("%.15g", *number);
  return value.string() != nullptr ? *value.string() : "";
}

// `ablate bench` adds the machine type and the threads. Other programs give only cores and caches.
// The clock rate is left out: it moves from one minute to the next.
std::string BasisOf(const Json& context) {
  std::vector<std::string> parts;
  const auto add = [&](std::string_view label, const Json& value) {
    if (!value.is_null()) parts.push_back(absl::StrCat(label, TextOf(value)));
  };
  add("", context["machine"]);
  add("CPUs: ", context["num_cpus"]);
  const Json::Array* caches = context["caches"].array();
  if (caches != nullptr && !caches->empty()) {
    add("cache: ", caches->back()["size"]);
  }
  add("threads: ", context["threads"]);
  return absl::StrJoin(parts, ", ");
}

// What we read of Google Benchmark's file.
struct BenchmarkFile {
  std::vector<Json> benchmarks;

  void VisitFields(auto& field) { field("benchmarks", benchmarks); }
};

struct Repetition {
  static constexpr std::array<std::string_view, 4> kUnits = {"ns", "us", "ms", "s"};
  static constexpr std::array<double, 4> kMilliseconds = {1e-6, 1e-3, 1, 1e3};

  std::string name;
  double real_time = 0;
  size_t unit = 0;

  void VisitFields(auto& field) {
    field("name", name);
    field("real_time", real_time);
    field("time_unit", unit, kUnits);
  }
};

// Gathers readings under their measure, in the order in which the measures first appear.
class MeasureList {
 public:
  void Add(const Measure& measure, double value) {
    const size_t index = index_.emplace(measure.Key(), measures_.size()).first->second;
    if (index == measures_.size()) measures_.push_back(measure);
    measures_[index].values.push_back(value);
  }

  std::vector<Measure> Take() { return std::move(measures_); }

 private:
  std::map<std::string, size_t> index_;
  std::vector<Measure> measures_;
};

// Google Benchmark writes a counter that is not finite as a bare word, which is not JSON.
std::string WithNullForNonFinite(const std::string& text) {
  return absl::StrReplaceAll(text, {{"\": NaN", "\": null"},
                                    {"\": -NaN", "\": null"},
                                    {"\": Infinity", "\": null"},
                                    {"\": -Infinity", "\": null"}});
}

absl::StatusOr<std::vector<Measure>> ReadBenchmarks(const std::string& text) {
  ABSL_ASSIGN_OR_RETURN(const Json document, Json::Parse(WithNullForNonFinite(text)));
  const std::string basis = BasisOf(document["context"]);
  const std::string host = TextOf(document["context"]["host_name"]);
  ABSL_ASSIGN_OR_RETURN(const BenchmarkFile file, Decode<BenchmarkFile>(document));
  MeasureList list;
  bool aggregates = false;
  for (const Json& row : file.benchmarks) {
    if (row["error_occurred"] == true || row["skipped"] == true) continue;
    if (row["run_type"] == "aggregate") {
      aggregates = true;
      continue;
    }
    ABSL_ASSIGN_OR_RETURN(const Repetition timed, Decode<Repetition>(row));
    const double ms = timed.real_time * Repetition::kMilliseconds[timed.unit];
    ABSL_RETURN_IF_ERROR(RequireOfField(ms > 0 && std::isfinite(ms), "real_time", "positive"));
    list.Add({timed.name, MeasureKind::kSpeed, "ms", false, basis, host}, ms);
    const double bytes =
        row["peak_bytes"].number().value_or(row["max_bytes_used"].number().value_or(0));
    if (bytes > 0) list.Add({timed.name, MeasureKind::kMemory, "bytes"}, bytes);
  }
  std::vector<Measure> measures = list.Take();
  if (measures.empty() && aggregates) {
    return absl::InvalidArgumentError(
        "it holds only aggregates, which are not comparable; keep the row of each repetition");
  }
  return measures;
}

void AddMeasures(const Report& report, const ReportTable& table, const ReportRow& row,
                 std::vector<Measure>& measures) {
  const std::string name = absl::StrCat(table.Title(), "/", row.variant);
  Measure quality{name, MeasureKind::kQuality, table.task.metric, table.task.higher_is_better,
                  table.task.data_hash.empty() ? "" : "data " + table.task.data_hash.substr(0, 16)};
  Measure memory{name, MeasureKind::kMemory, "bytes"};
  for (const RunResult& run : row.runs) {
    quality.values.push_back(run.score.value_or(0));
    quality.seeds.push_back(run.seed);
    if (run.peak_bytes > 0) memory.values.push_back(static_cast<double>(run.peak_bytes));
  }
  const Measure speed{
      .name = name,
      .unit = "ms",
      .basis = absl::StrCat(report.timing_machine, ", threads: ", report.timing_threads),
      .values = row.step_ms_repetitions};
  for (const Measure& measure : {quality, speed, memory}) {
    if (!measure.values.empty()) measures.push_back(measure);
  }
}

}  // namespace

std::string Measure::Key() const {
  return absl::StrCat(name, " (", kMeasureKindNames[static_cast<size_t>(kind)], ")");
}

double Measure::Typical() const {
  return kind == MeasureKind::kQuality ? MeanOf(values) : MedianOf(values);
}

absl::StatusOr<std::vector<Measure>> ParseBenchmarkJson(std::string text, std::string_view file) {
  ABSL_ASSIGN_OR_RETURN(const DecodedText decoded, DecodeText(std::move(text), file));
  absl::StatusOr<std::vector<Measure>> measures = ReadBenchmarks(decoded.text);
  if (measures.ok()) return measures;
  return absl::InvalidArgumentError(absl::StrCat(
      file, ": cannot read it as Google Benchmark's JSON: ", measures.status().message()));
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
      if (row.status == RowStatus::kOk) AddMeasures(report, table, row, measures);
    }
  }
  return measures;
}

}  // namespace ablate
