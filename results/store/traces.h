#ifndef RESULTS_STORE_TRACES_H_
#define RESULTS_STORE_TRACES_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace ablate {

// One quantity along a run, to four digits. However long the run, it holds at most kMaxPoints:
// each of some equal stretches of steps keeps its least and its greatest value, so spikes survive.
struct Trace {
  static constexpr size_t kMaxPoints = 260;
  static constexpr int64_t kStretches = 64;

  struct Point {
    int64_t step = 0;
    double value = 0;  // NaN if it was not finite, which counts as the greatest

    void VisitFields(auto& field) {
      field("step", step);
      field("value", value);
    }
  };

  // Steps must not fall. What is kept depends only on what was added, so a run may resume.
  void Add(int64_t step, double value);
  // Leaves two points for each stretch at most, beside the first and the last.
  void Thin(int64_t stretches = kStretches);

  void VisitFields(auto& field) { field.Columns("points", points); }

  std::vector<Point> points;
};

// By name. Those by layer are named "STATISTIC/LAYER", as in "activation_rms/decoder.0".
using Traces = std::map<std::string, Trace, std::less<>>;

inline constexpr std::string_view kTrainingLossTrace = "training_loss";
inline constexpr std::string_view kGradientNormTrace = "grad_norm";
inline constexpr std::string_view kActivationTrace = "activation_rms";
inline constexpr std::string_view kUpdateTrace = "update_rms";
inline constexpr std::string_view kEntropyTrace = "attention_entropy";  // over the most possible
inline constexpr std::string_view kScoreTrace = "max_attention_score";
inline constexpr std::string_view kIdleExpertsTrace = "idle_experts";  // as a share of them
inline constexpr std::string_view kBusiestExpertTrace =
    "busiest_expert";                                                // its share of the choices
inline constexpr std::string_view kExpertLoadTrace = "expert_load";  // "/LAYER/EXPERT" follows

// The traces of `statistic`, by layer.
std::map<std::string, const Trace*> ByLayer(const Traces& traces, std::string_view statistic);

double RoundedTo(int digits, double value);

}  // namespace ablate

#endif  // RESULTS_STORE_TRACES_H_
