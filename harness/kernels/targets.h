#ifndef HARNESS_KERNELS_TARGETS_H_
#define HARNESS_KERNELS_TARGETS_H_

// Include before any Highway header. It keeps AVX-512, AVX2 and the SSE2 baseline: the other
// targets add nothing to fp32 arithmetic but build time.
#define HWY_DISABLED_TARGETS \
  (HWY_AVX10_2 | HWY_AVX3_SPR | HWY_AVX3_ZEN4 | HWY_AVX3_DL | HWY_SSE4 | HWY_SSSE3)

#endif  // HARNESS_KERNELS_TARGETS_H_
