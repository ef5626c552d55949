#ifndef HARNESS_SWEEP_INTERRUPT_H_
#define HARNESS_SWEEP_INTERRUPT_H_

#include "absl/status/status.h"

namespace ablate {

// From now on SIGTERM and the first SIGINT are only noted, so that the process can save its work.
void DeferInterrupts();

bool Interrupted();
absl::Status InterruptedError();

// Ends the process by the signal that was noted, if any.
void DieIfInterrupted();

}  // namespace ablate

#endif  // HARNESS_SWEEP_INTERRUPT_H_
