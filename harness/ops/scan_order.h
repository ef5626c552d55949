#ifndef HARNESS_OPS_SCAN_ORDER_H_
#define HARNESS_OPS_SCAN_ORDER_H_

#include <cstdint>

#include "harness/kernels/scan_span.h"
#include "harness/tensor/tensor.h"

namespace ablate {

// How a scan passes along its rows. It skips padding, where its result is 0.
struct ScanOrder {
  Indices lengths;  // [batch], counting `offset` earlier positions; absent if nothing is padded
  int64_t offset = 0;
  bool reversed = false;  // from each row's last token to its first

  // If given, the scan starts from this state (from zeros while it is absent) and replaces it with
  // its last. No gradient passes through either.
  Tensor* state = nullptr;

  // All that a graph needs, since a forward scan meets padding only after the tokens.
  Indices ReversedLengths() const {
    CHECK_SHAPES(state == nullptr && (lengths || !reversed), "this scan has no form in PyTorch");
    return reversed ? lengths : Indices();
  }

  kernels::ScanSpan Span(int64_t length) const {
    return {length, lengths.data(), offset, reversed};
  }
};

}  // namespace ablate

#endif  // HARNESS_OPS_SCAN_ORDER_H_
