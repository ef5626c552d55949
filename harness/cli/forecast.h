#ifndef HARNESS_CLI_FORECAST_H_
#define HARNESS_CLI_FORECAST_H_

#include "absl/status/status.h"
#include "harness/execute/sweep.h"

namespace ablate {

// Prints what the sweep would train, what is stored already, and the memory and time that it would
// take. It times a few steps of each model, and writes nothing.
absl::Status ForecastSweep(Sweep& sweep);

}  // namespace ablate

#endif  // HARNESS_CLI_FORECAST_H_
