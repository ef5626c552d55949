#ifndef HARNESS_TRAINING_NUMERICS_VERSION_H_
#define HARNESS_TRAINING_NUMERICS_VERSION_H_

namespace ablate {

// Part of every stored run's identity. Raise it with any change to the engine that alters what a
// run computes; tests/harness/training/trajectory_test.cc fails until that is done.
inline constexpr int kNumericsVersion = 1;

}  // namespace ablate

#endif  // HARNESS_TRAINING_NUMERICS_VERSION_H_
