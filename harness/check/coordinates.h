#ifndef HARNESS_CHECK_COORDINATES_H_
#define HARNESS_CHECK_COORDINATES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/model/config.h"
#include "harness/task/batch.h"
#include "harness/training/config.h"

namespace ablate {

// How far a few steps of training move one of a model's activations, at two widths.
struct CoordinateChange {
  std::string name;   // "the decoder's layer 2", "the logits"
  double narrow = 0;  // the mean absolute change
  double wide = 0;
};

struct CoordinateReport {
  int64_t narrow_width = 0;
  int64_t wide_width = 0;
  std::vector<CoordinateChange> changes;

  // The first change that is not flat in the width, in words; empty if all are.
  std::string Fault() const;
};

// The coordinate check (Yang et al. 2022), on copies of `model` with more or fewer heads. Of
// `training` only the optimizer counts. FailedPrecondition if no two such copies are small enough.
absl::StatusOr<CoordinateReport> MeasureCoordinates(const ModelConfig& model,
                                                    const TaskShape& shape,
                                                    TrainingConfig training = {});

}  // namespace ablate

#endif  // HARNESS_CHECK_COORDINATES_H_
