#ifndef BASE_PROCESS_SIGNALS_H_
#define BASE_PROCESS_SIGNALS_H_

#include "absl/status/status.h"

namespace ablate {

// From now on SIGTERM and the first SIGINT are only noted, so that the process can save its work.
void DeferInterrupts();

bool Interrupted();
absl::Status InterruptedError();

// Ends the process by the signal that was noted, if any.
void DieIfInterrupted();

// From now on a closed pipe only makes a write fail, and is noted.
void SurviveClosedPipes();
bool ReaderHasGone();

}  // namespace ablate

#endif  // BASE_PROCESS_SIGNALS_H_
