#ifndef HARNESS_TASK_PREDICTOR_H_
#define HARNESS_TASK_PREDICTOR_H_

#include <cstdint>
#include <vector>

#include "harness/task/batch.h"

namespace ablate {

struct Predictions {
  std::vector<float> losses;     // laid out as Batch::targets; 0 where unscored
  std::vector<int32_t> choices;  // likewise: the likeliest token or class; empty if real-valued
  std::vector<float> values;     // if real-valued: laid out as Batch::target_values
};

// What a task may ask of a trained model. Tens of rows a call is efficient.
class Predictor {
 public:
  virtual ~Predictor() = default;

  virtual Predictions Predict(const Batch& batch) = 0;

  // Greedily continues each row of `prompts.input` (whose lengths may differ) until `end_token`,
  // which is left out, or `most_tokens` new ones, or the task's max_length. Targets are ignored.
  virtual std::vector<std::vector<int32_t>> Generate(const Batch& prompts, int64_t most_tokens,
                                                     int32_t end_token) = 0;
};

}  // namespace ablate

#endif  // HARNESS_TASK_PREDICTOR_H_
