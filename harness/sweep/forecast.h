#ifndef HARNESS_SWEEP_FORECAST_H_
#define HARNESS_SWEEP_FORECAST_H_

#include <string>

#include "absl/status/status.h"
#include "harness/execute/scheduler.h"
#include "harness/execute/workers.h"

namespace ablate {

// "quick: 42 runs to train, 6 stored."
std::string SummaryOf(const Study& study, const Decision& decision);

// Prints what a sweep would train, what is stored already, and the memory and time that it would
// take. It times a few steps of each model, and writes nothing.
absl::Status PrintForecast(Study& study, Workers& workers, Scheduler& scheduler);

}  // namespace ablate

#endif  // HARNESS_SWEEP_FORECAST_H_
