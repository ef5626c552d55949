// Reads Google Benchmark's JSON, with all that it says against its own timings.

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/json.h"
#include "base/text_encoding.h"
#include "results/stats/descriptive.h"
#include "results/store/fields.h"
#include "results/tracking/measures.h"

namespace ablate {
namespace {

// With less than this share of its wall time on a CPU, a benchmark was mostly timing a wait.
constexpr double kMinCpuShare = 0.8;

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

std::vector<std::string> MachineWarnings(const Json& context) {
  std::vector<std::string> warnings;
  if (context["cpu_scaling_enabled"] == true) {
    warnings.emplace_back("CPU frequency scaling was on");
  }
  if (context["library_build_type"] == "debug") {
    warnings.emplace_back("the benchmark library was a debug build");
  }
  const Json::Array* loads = context["load_avg"].array();
  const std::optional<double> cpus = context["num_cpus"].number();
  if (loads != nullptr && !loads->empty() && cpus && loads->front().number() > cpus) {
    warnings.emplace_back("the machine's load was above its number of CPUs");
  }
  return warnings;
}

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

// The rows of one benchmark.
struct Benchmark {
  std::string name;
  int64_t planned = 0;  // repetitions
  int64_t found = 0;
  std::vector<double> ms, bytes, cpu_shares;
  std::vector<std::string> errors, skips;  // a message for each such repetition

  absl::Status Add(const Json& row) {
    if (row["run_type"] == "aggregate") return absl::OkStatus();
    ++found;
    planned = std::max(planned, row["repetitions"].integer().value_or(0));
    if (row["error_occurred"] == true) {
      errors.push_back(TextOf(row["error_message"]));
    } else if (row["skipped"] == true) {
      skips.push_back(TextOf(row["skip_message"]));
    } else if (row["iterations"].number() == 0) {
      errors.emplace_back("it ran no iteration");
    } else {
      return AddTiming(row);
    }
    return absl::OkStatus();
  }

  absl::Status AddTiming(const Json& row) {
    ABSL_ASSIGN_OR_RETURN(const Repetition timed, Decode<Repetition>(row));
    ms.push_back(timed.real_time * Repetition::kMilliseconds[timed.unit]);
    if (const auto cpu = row["cpu_time"].number()) cpu_shares.push_back(*cpu / timed.real_time);
    const double peak =
        row["peak_bytes"].number().value_or(row["max_bytes_used"].number().value_or(0));
    if (peak > 0) bytes.push_back(peak);
    return RequireOfField(ms.back() > 0 && std::isfinite(ms.back()), "real_time", "positive");
  }

  // "5 of 10 repetitions <fate> (<the first message>)"
  std::string Share(const std::vector<std::string>& messages, std::string_view fate) const {
    return absl::StrCat(messages.size(), " of ", found, " repetitions ", fate,
                        messages.front().empty() ? "" : absl::StrCat(" (", messages.front(), ")"));
  }

  void AddDoubts(Measure& time) const {
    if (!errors.empty()) time.error = Share(errors, "ended in an error");
    if (!skips.empty()) time.warnings.push_back(Share(skips, "were skipped"));
    if (found == 0) time.warnings.emplace_back("the file has only aggregates of it");
    if (found < planned) {
      time.warnings.push_back(
          absl::StrCat("the file has only ", found, " of its ", planned, " repetitions"));
    }
    if (!cpu_shares.empty() && MedianOf(cpu_shares) < kMinCpuShare) {
      time.warnings.push_back(absl::StrCat("its CPU time was under ", 100 * kMinCpuShare,
                                           "% of its wall time, so it waited"));
    }
  }
};

// Google Benchmark writes a counter that is not finite as a bare word, which is not JSON.
std::string WithNullForNonFinite(const std::string& text) {
  return absl::StrReplaceAll(text, {{"\": NaN", "\": null"},
                                    {"\": -NaN", "\": null"},
                                    {"\": Infinity", "\": null"},
                                    {"\": -Infinity", "\": null"}});
}

// In the order in which they first appear. An aggregate names its benchmark in `run_name`, but for
// a fit over a whole family.
absl::StatusOr<std::vector<Benchmark>> GroupRows(const std::vector<Json>& rows) {
  std::vector<Benchmark> benchmarks;
  std::map<std::string, size_t> places;
  bool aggregates = false;
  for (const Json& row : rows) {
    const bool aggregate = row["run_type"] == "aggregate";
    aggregates |= aggregate;
    if (aggregate && row["aggregate_name"] != "mean") continue;
    const std::string name = TextOf(row[aggregate ? "run_name" : "name"]);
    const size_t place = places.emplace(name, benchmarks.size()).first->second;
    if (place == benchmarks.size()) benchmarks.push_back({.name = name});
    ABSL_RETURN_IF_ERROR(benchmarks[place].Add(row));
  }
  if (aggregates && std::ranges::none_of(benchmarks, &Benchmark::found)) {
    return absl::InvalidArgumentError(
        "it holds only aggregates, which are not comparable; keep the row of each repetition");
  }
  return benchmarks;
}

absl::StatusOr<std::vector<Measure>> ReadBenchmarks(const std::string& text) {
  ABSL_ASSIGN_OR_RETURN(const Json document, Json::Parse(WithNullForNonFinite(text)));
  ABSL_ASSIGN_OR_RETURN(const BenchmarkFile file, Decode<BenchmarkFile>(document));
  ABSL_ASSIGN_OR_RETURN(const std::vector<Benchmark> benchmarks, GroupRows(file.benchmarks));
  const Json& context = document["context"];
  std::vector<Measure> measures;
  for (const Benchmark& benchmark : benchmarks) {
    benchmark.AddDoubts(measures.emplace_back(Measure{.name = benchmark.name,
                                                      .unit = "ms",
                                                      .basis = BasisOf(context),
                                                      .host = TextOf(context["host_name"]),
                                                      .values = benchmark.ms,
                                                      .warnings = MachineWarnings(context)}));
    if (benchmark.bytes.empty()) continue;
    measures.push_back({.name = benchmark.name,
                        .kind = MeasureKind::kMemory,
                        .unit = "bytes",
                        .basis = measures.back().basis,
                        .host = measures.back().host,
                        .values = benchmark.bytes,
                        .error = measures.back().error});
  }
  return measures;
}

}  // namespace

absl::StatusOr<std::vector<Measure>> ParseBenchmarkJson(std::string text, std::string_view file) {
  ABSL_ASSIGN_OR_RETURN(const std::string decoded, DecodeText(std::move(text), file));
  absl::StatusOr<std::vector<Measure>> measures = ReadBenchmarks(decoded);
  if (measures.ok()) return measures;
  return absl::InvalidArgumentError(absl::StrCat(
      file, ": cannot read it as Google Benchmark's JSON: ", measures.status().message()));
}

}  // namespace ablate
