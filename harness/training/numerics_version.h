#ifndef HARNESS_TRAINING_NUMERICS_VERSION_H_
#define HARNESS_TRAINING_NUMERICS_VERSION_H_

namespace ablate {

// Stands for the engine in run ids, while harness/provenance/same_scores.txt vouches for its
// source. Raise it with any change that alters what a run computes; trajectory_test.cc fails until
// then.
inline constexpr int kNumericsVersion = 1;

}  // namespace ablate

#endif  // HARNESS_TRAINING_NUMERICS_VERSION_H_
