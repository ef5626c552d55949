#ifndef HARNESS_EXECUTE_RESOLVED_SUITE_H_
#define HARNESS_EXECUTE_RESOLVED_SUITE_H_

#include <string>

#include "harness/plan/snapshot.h"
#include "harness/suite/suite.h"

namespace ablate {

// `suite` as YAML that needs no flags: the snapshot's text with its overrides applied. Where a
// choice of variants or tasks cannot be written into it, a comment gives the flags.
std::string ResolvedSuiteText(const SuiteSnapshot& snapshot, const Suite& suite);

}  // namespace ablate

#endif  // HARNESS_EXECUTE_RESOLVED_SUITE_H_
