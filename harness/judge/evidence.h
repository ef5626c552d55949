#ifndef HARNESS_JUDGE_EVIDENCE_H_
#define HARNESS_JUDGE_EVIDENCE_H_

#include <string>

#include "absl/status/statusor.h"
#include "harness/execute/options.h"
#include "harness/judge/contender.h"
#include "harness/judge/ledger.h"

namespace ablate {

// An open try for the code and the suite as they stand, which are copied into the results folder.
absl::StatusOr<Try> TakeChallenger(Study& study, const SweepOptions& options);

// Writes how `challenger` differs from `champion`.
absl::Status WriteDiff(const Try& champion, const Try& challenger, const std::string& folder);

// Names its stored code `try-N`, and `champion` if it was kept, so that a user can get it back.
absl::Status TagCode(const Try& decided, const std::string& folder);

// Says which of the things that decide the scoring is not as it was for the champion. Empty if
// none.
std::string ChangeOfScoring(const Try& entry, const Contender& champion,
                            const Contender& challenger, const std::string& folder);

}  // namespace ablate

#endif  // HARNESS_JUDGE_EVIDENCE_H_
