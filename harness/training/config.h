#ifndef HARNESS_TRAINING_CONFIG_H_
#define HARNESS_TRAINING_CONFIG_H_

#include <cstdint>

#include "harness/kernels/product_mode.h"
#include "harness/model/config.h"

namespace ablate {

// Which step's weights a run is scored with. kAuto takes the best if it overfits, or else the last.
enum class ScoreAt : uint8_t { kAuto, kLast, kBest };

// How one run trains.
struct TrainingConfig {
  int64_t steps = 600;
  int64_t batch = 16;
  int64_t examples = 0;  // if above 0, the size of a fixed training set, drawn once for each seed
  int64_t shards = 2;    // parts of a batch, each run on one thread; threads beyond this are idle

  double learning_rate = 3e-3;
  Choice schedule = {"cosine"};
  double warmup = 0.1;      // share of the steps
  double final_rate = 0.1;  // where a decay ends, as a share of the peak

  Choice optimizer = {"adamw"};
  double beta1 = 0.9;
  double beta2 = 0.98;
  double epsilon = 1e-8;
  double weight_decay = 0.1;  // on matrices and tables
  bool cautious_decay = false;
  double clip = 1;  // the gradient's greatest norm; 0 for no clipping

  ScoreAt score_at = ScoreAt::kAuto;
  Precision precision = Precision::kFp32;
};

}  // namespace ablate

#endif  // HARNESS_TRAINING_CONFIG_H_
