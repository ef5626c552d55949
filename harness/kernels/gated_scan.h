#ifndef HARNESS_KERNELS_GATED_SCAN_H_
#define HARNESS_KERNELS_GATED_SCAN_H_

#include <cstdint>

#include "harness/kernels/scan_span.h"

namespace ablate::kernels {

// Steps in a chunk, on every machine.
inline constexpr int64_t kScanChunk = 16;

// See harness/ops/gated_scan.h for the recurrence and the shapes.
struct GatedScanProblem {
  int64_t batch, steps, key_heads, heads, key_width, value_width;
  int64_t decay_width;  // 0, 1 or key_width
  bool erases;          // by the delta rule
  ScanSpan span;
  float scale;
  const float* q;
  const float* k;
  const float* v;
  const float* log_decay;
  const float* beta;

  int64_t chunks() const { return (span.length * steps + kScanChunk - 1) / kScanChunk; }

  // Rows are padded to whole vectors of any instruction set.
  int64_t key_step() const { return (key_width + 15) / 16 * 16; }
  int64_t value_step() const { return (value_width + 15) / 16 * 16; }

  // The floats that the backward pass needs of one chunk of one head.
  int64_t record_size() const {
    const int64_t scores = kScanChunk * kScanChunk;
    return key_width * value_step() + scores + (erases ? scores + kScanChunk * value_step() : 0);
  }
};

// Each is added to, and may be null.
struct GatedScanGradients {
  float* q;
  float* k;
  float* v;
  float* log_decay;
  float* beta;
};

// The states, and records [batch, heads, chunks, record_size], may each be null.
void GatedScan(const GatedScanProblem& problem, const float* initial_state, float* final_state,
               float* records, float* y);

void GatedScanBackward(const GatedScanProblem& problem, bool has_initial_state, float* records,
                       const float* dy, const GatedScanGradients& gradients);

}  // namespace ablate::kernels

#endif  // HARNESS_KERNELS_GATED_SCAN_H_
