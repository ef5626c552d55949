#ifndef HARNESS_RUN_TRACER_H_
#define HARNESS_RUN_TRACER_H_

#include <cstdint>
#include <optional>

#include "harness/run/layer_statistics.h"
#include "harness/run/run.h"

namespace ablate {

// Keeps a run's traces. It only reads the model, and all its state is in the traces, so it changes
// no score and resumes with them.
class Tracer {
 public:
  // Without `by_layer`, it keeps only the loss and the gradient's norm.
  Tracer(const RunSpec& spec, const Model& model, bool by_layer, Traces& traces);

  void Start();
  // `step` counts from 1. `is_point` if the curve will have a point after it.
  void BeforeStep(int64_t step, bool is_point);
  void AfterStep(int64_t step, bool is_point, double loss, double gradient_norm);
  void Finish();

 private:
  bool IsSurge(double gradient_norm) const;
  void Keep(int64_t step, const LayerStatistics& statistics);

  const Model& model_;
  Traces& traces_;
  std::optional<Batch> sample_;
  std::optional<WeightSample> weights_;
};

}  // namespace ablate

#endif  // HARNESS_RUN_TRACER_H_
