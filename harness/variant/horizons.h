#ifndef HARNESS_VARIANT_HORIZONS_H_
#define HARNESS_VARIANT_HORIZONS_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "harness/training/config.h"
#include "harness/variant/row_config.h"

// A moving average with decay β has a horizon of 1 / (1 - β) steps. The papers chose their betas
// for long runs, so a horizon that the user did not set is cut to a fiftieth of the run, but never
// below AdamW's. Lion's β₂ of 0.99 becomes 0.95 in 1,000 steps, and is the paper's from 5,000.
namespace ablate {

// Those of beta1, beta2 and the optimizer's options whose horizons are longer than AdamW's.
std::vector<std::string> LongBetas(const TrainingConfig& training);

// Those of the row's `long_betas` that a run of this length cuts, with their new values.
std::map<std::string, double> CutBetas(const RowConfig& config, int64_t steps);

// The row's training for a run of this length.
TrainingConfig TrainingOfRun(const RowConfig& config, int64_t steps);

}  // namespace ablate

#endif  // HARNESS_VARIANT_HORIZONS_H_
