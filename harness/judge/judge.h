#ifndef HARNESS_JUDGE_JUDGE_H_
#define HARNESS_JUDGE_JUDGE_H_

#include <span>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "harness/execute/listener.h"
#include "harness/execute/options.h"
#include "harness/judge/ledger.h"

namespace ablate {

struct Claim {
  std::string message;
  bool if_no_worse = false;
};

// Judges the code and the suite as they stand against the champion of the results folder. `tell`
// gets the ledger up to that try. An error leaves the try open, and the same call goes on with it.
absl::StatusOr<Ruling> Judge(SweepOptions options, const Claim& claim, SweepListener& listener,
                             absl::FunctionRef<void(std::span<const Try>)> tell);

}  // namespace ablate

#endif  // HARNESS_JUDGE_JUDGE_H_
