#ifndef TESTS_HARNESS_SWEEP_ANY_SWEEP_H_
#define TESTS_HARNESS_SWEEP_ANY_SWEEP_H_

#include <string>
#include <tuple>

#include "tests/harness/sweep/fixture.h"

namespace ablate {

// Tests that every trainer passes on every executor. The parameters: whether it is the user's own
// trainer, and whether it is Slurm.
class AnySweepTest : public ProgramTest,
                     public testing::WithParamInterface<std::tuple<bool, bool>> {};

}  // namespace ablate

#endif  // TESTS_HARNESS_SWEEP_ANY_SWEEP_H_
