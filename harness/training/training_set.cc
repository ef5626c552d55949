#include "harness/training/training_set.h"

#include <vector>

#include "base/epochs.h"

namespace ablate {

Batch TrainingSet::BatchOf(int64_t step, int64_t rows) const {
  if (rows >= all_.rows()) return all_;
  std::vector<int64_t> chosen(rows);
  for (int64_t row = 0; row < rows; ++row) {
    chosen[row] = EpochItem(order_, step * rows + row, all_.rows());
  }
  return all_.Rows(chosen);
}

}  // namespace ablate
