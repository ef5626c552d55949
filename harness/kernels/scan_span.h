#ifndef HARNESS_KERNELS_SCAN_SPAN_H_
#define HARNESS_KERNELS_SCAN_SPAN_H_

#include <algorithm>
#include <cstdint>

namespace ablate::kernels {

// The positions of each row that a scan visits, and their order.
struct ScanSpan {
  int64_t length;          // of the arrays
  const int32_t* lengths;  // [batch], counting `offset` earlier positions; null without padding
  int64_t offset;
  bool reversed;

  int64_t Tokens(int64_t row) const {
    return lengths == nullptr ? length : std::clamp<int64_t>(lengths[row] - offset, 0, length);
  }

  // The row's i-th position in the scan's order, counted over the whole batch.
  int64_t Position(int64_t row, int64_t i) const {
    return row * length + (reversed ? Tokens(row) - 1 - i : i);
  }
};

}  // namespace ablate::kernels

#endif  // HARNESS_KERNELS_SCAN_SPAN_H_
