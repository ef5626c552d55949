#ifndef HARNESS_SWEEP_SUITE_AS_RUN_H_
#define HARNESS_SWEEP_SUITE_AS_RUN_H_

#include <string>

#include "harness/suite/suite.h"
#include "harness/trainer/snapshot.h"
#include "harness/variant/resolved_suite.h"

namespace ablate {

// `suite` as YAML that needs no flags: the snapshot's text with its overrides applied. Where a
// choice of variants or tasks cannot be written into it, a comment gives the flags.
std::string SuiteAsRun(const SuiteSnapshot& snapshot, const ResolvedSuite& suite);

}  // namespace ablate

#endif  // HARNESS_SWEEP_SUITE_AS_RUN_H_
