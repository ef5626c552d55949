#ifndef HARNESS_RUN_LAYER_STATISTICS_H_
#define HARNESS_RUN_LAYER_STATISTICS_H_

#include <map>
#include <string>
#include <vector>

#include "harness/model/model.h"

// What goes on inside a model, by the names of results/store/traces.h. Nothing here changes it.
namespace ablate {

using LayerStatistics = std::map<std::string, double>;

// Activations, attention and routing, in one evaluation pass over `sample`.
LayerStatistics MeasureLayers(const Model& model, const Batch& sample);

// An even sample of each tensor's values, from which the size of a later update follows.
class WeightSample {
 public:
  explicit WeightSample(const ParameterStore& parameters);

  // The root mean square of each layer's change since the sample was taken.
  LayerStatistics MeasureUpdates() const;

 private:
  const ParameterStore& parameters_;
  std::vector<float> values_;
};

}  // namespace ablate

#endif  // HARNESS_RUN_LAYER_STATISTICS_H_
