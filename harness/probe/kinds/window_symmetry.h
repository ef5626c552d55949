#ifndef HARNESS_PROBE_KINDS_WINDOW_SYMMETRY_H_
#define HARNESS_PROBE_KINDS_WINDOW_SYMMETRY_H_

#include <cstdint>
#include <vector>

namespace ablate {

// How far the second moments of windows of tokens are unchanged by permuting positions (Lavie et
// al. 2024). With x̂_k the Fourier transform of the one-hot tokens along position, and
// C_k = E[x̂_k x̂_k†], full symmetry makes every C_k with k ≠ 0 the same matrix.
//
// Inner products are taken between two halves of the windows, so sampling noise does not lower
// them. Both figures are 1 under full symmetry.
struct Symmetry {
  double cosine = 0;  // the mean over pairs of frequencies; blind to their sizes
  double share = 0;   // |mean of C_k|² / mean of |C_k|²
};

struct WindowSymmetry {
  Symmetry whole;
  Symmetry off_diagonal;  // without the tokens' own frequencies, which dominate
};

// At least two windows of one length, 4 or more. Ids from `vocabulary` up are left out.
WindowSymmetry MeasureSymmetry(const std::vector<std::vector<int32_t>>& windows,
                               int64_t vocabulary);

}  // namespace ablate

#endif  // HARNESS_PROBE_KINDS_WINDOW_SYMMETRY_H_
