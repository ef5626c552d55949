#ifndef HARNESS_SWEEP_FORECAST_H_
#define HARNESS_SWEEP_FORECAST_H_

#include "absl/status/status.h"
#include "harness/sweep/request.h"

namespace ablate {

// Prints what RunSweep would train, what is stored already, and the memory and time that it would
// take. It times a few steps of each model, and writes nothing.
absl::Status ForecastSweep(SweepRequest request);

}  // namespace ablate

#endif  // HARNESS_SWEEP_FORECAST_H_
