#ifndef RESULTS_TRACKING_MEASURES_H_
#define RESULTS_TRACKING_MEASURES_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace ablate {

enum class MeasureKind : uint8_t { kSpeed, kMemory, kQuality };

inline constexpr std::array<std::string_view, 3> kMeasureKindNames = {"time", "memory", "quality"};

// Repeated readings of one quantity.
struct Measure {
  std::string name;
  MeasureKind kind = MeasureKind::kSpeed;
  std::string unit;  // "ms", "bytes" or a metric
  bool higher_is_better = false;
  // What must be equal for readings to be comparable: the machine type and threads for speed and
  // memory, the data for quality.
  std::string basis;
  std::string host;            // of speed and memory, if known
  std::vector<double> values;  // positive for speed and memory; none if no repetition gave one
  std::vector<int64_t> seeds;  // for quality, that of each value

  // What the source says against its own readings.
  std::string error;  // "5 of 10 repetitions ended in an error (...)"
  std::vector<std::string> warnings;
  int64_t lost_seeds = 0;       // for quality: that diverged or failed, and so have no value
  bool unfinished = false;      // for quality: whether runs are still due
  bool all_or_nothing = false;  // for quality: whether a seed may miss by luck

  std::string Key() const;                // "<name> (time)", unique within a source
  std::string SeriesName() const;         // the same with its basis, unique for a commit and a host
  std::optional<double> Typical() const;  // the mean for quality, else the median
  std::string Format(std::optional<double> value) const;  // "6.02 ms", or empty

  // As a history holds it.
  void VisitFields(auto& field) {
    field("name", name);
    field("kind", kind, kMeasureKindNames);
    field("unit", unit);
    field("higher_is_better", higher_is_better);
    field("basis", basis);
    field("values", values);
    field.Optional("host", host);
    field.Optional("error", error);
    field.Optional("warnings", warnings);
  }
};

// Google Benchmark's JSON: the time of each repetition, and `peak_bytes` or `max_bytes_used`.
// `file` is for messages.
absl::StatusOr<std::vector<Measure>> ParseBenchmarkJson(std::string text, std::string_view file);

// From such a file, or from the rows of a results folder; one that is not ok has only its quality,
// with an error. Having no measure at all is not an error here.
absl::StatusOr<std::vector<Measure>> LoadMeasures(const std::string& path);

}  // namespace ablate

#endif  // RESULTS_TRACKING_MEASURES_H_
