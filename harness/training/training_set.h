#ifndef HARNESS_TRAINING_TRAINING_SET_H_
#define HARNESS_TRAINING_TRAINING_SET_H_

#include <cstdint>
#include <utility>

#include "base/random.h"
#include "harness/task/task.h"

namespace ablate {

// A fixed set of training examples, visited in a new order each epoch.
class TrainingSet {
 public:
  TrainingSet(Batch all, Random random) : all_(std::move(all)), order_(random.Fork("order")) {}

  // Of two sets drawn with one `random`, the smaller is the start of the larger.
  TrainingSet(const Task& task, int64_t examples, Random random)
      : TrainingSet(task.TrainingBatch(random, 0, examples), random) {}

  // `rows` of them for step `step`, or all if they are no more.
  Batch BatchOf(int64_t step, int64_t rows) const;

  const Batch& all() const { return all_; }

 private:
  Batch all_;
  Random order_;
};

}  // namespace ablate

#endif  // HARNESS_TRAINING_TRAINING_SET_H_
