#ifndef RESULTS_ANALYSIS_TRACE_FEATURES_H_
#define RESULTS_ANALYSIS_TRACE_FEATURES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "results/analysis/report.h"

// What stands out in the traces of one run.
namespace ablate {

// Its runs that have traces. If it has none, those of its tuning, the lowest rate first.
std::vector<const RunResult*> TracedRuns(const ReportRow& row);

struct Spike {
  int64_t step = 0;
  double value = 0;
  double usual = 0;  // the median of the points around it

  double excess() const { return value - usual; }
};

// The point that lies furthest above those on both its sides, after the first twentieth of the run.
std::optional<Spike> LargestSpike(const Trace& trace);

// The mean of its last three values, or fewer if it is short. NaN if one of them is.
double LateValue(const Trace& trace);
double GreatestValue(const Trace& trace);  // of the finite ones, or 0

struct LayerValue {
  std::string layer;
  double value = 0;
};

// The layer whose late value of `statistic`, times `sign`, is the greatest.
std::optional<LayerValue> ExtremeLayer(const Traces& traces, std::string_view statistic,
                                       double sign);

// "size of activations in decoder.0" for "activation_rms/decoder.0". A user's name stays.
std::string TraceInWords(std::string_view name);

}  // namespace ablate

#endif  // RESULTS_ANALYSIS_TRACE_FEATURES_H_
