#ifndef BASE_PROCESS_ISOLATED_H_
#define BASE_PROCESS_ISOLATED_H_

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace ablate {

// Calls work(0), work(1) and so on in a copy of this process, which must have no threads yet, and
// passes each one-line result to `take`. One that ends the copy gives an ExitError, and the rest go
// on in another. What they print goes to standard error.
absl::Status RunIsolated(size_t count, absl::FunctionRef<std::string(size_t)> work,
                         absl::FunctionRef<void(size_t, absl::StatusOr<std::string>)> take);

}  // namespace ablate

#endif  // BASE_PROCESS_ISOLATED_H_
