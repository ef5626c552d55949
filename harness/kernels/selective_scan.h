#ifndef HARNESS_KERNELS_SELECTIVE_SCAN_H_
#define HARNESS_KERNELS_SELECTIVE_SCAN_H_

#include <cstdint>

#include "harness/kernels/scan_span.h"

namespace ablate::kernels {

// The backward pass recomputes the states from one in so many.
inline constexpr int64_t kSelectiveChunk = 8;

// See harness/ops/selective_scan.h for the recurrence and the shapes.
struct SelectiveScanProblem {
  int64_t batch, channels, states;
  ScanSpan span;
  const float* u;
  const float* delta;
  const float* a;
  const float* b;
  const float* c;

  int64_t chunks() const { return (span.length + kSelectiveChunk - 1) / kSelectiveChunk; }
};

// Each is added to, and may be null.
struct SelectiveScanGradients {
  float* u;
  float* delta;
  float* a;
  float* b;
  float* c;
};

// Advances `state` [batch, states, channels]. `checkpoints` [batch, chunks, states, channels] may
// be null.
void SelectiveScan(const SelectiveScanProblem& problem, float* state, float* checkpoints, float* y);

void SelectiveScanBackward(const SelectiveScanProblem& problem, const float* checkpoints,
                           const float* dy, const SelectiveScanGradients& gradients);

}  // namespace ablate::kernels

#endif  // HARNESS_KERNELS_SELECTIVE_SCAN_H_
