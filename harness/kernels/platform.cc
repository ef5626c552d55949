#include "harness/kernels/platform.h"

#include <oneapi/dnnl/dnnl.h>
#include <pmmintrin.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "harness/kernels/targets.h"
#include "hwy/targets.h"

// Declared here because each compiler's omp.h is its own, and the linter cannot read GCC's.
extern "C" void omp_set_num_threads(int) noexcept;  // NOLINT(readability-identifier-naming)
extern "C" int omp_get_thread_num() noexcept;       // NOLINT(readability-identifier-naming)

namespace ablate {
namespace {

bool Allows(int isa) { return (dnnl_get_effective_cpu_isa() & isa) == isa; }

// Limits Highway to what oneDNN uses, and returns the best target left.
int64_t ChooseTarget() {
  int64_t allowed = HWY_SSE2;
  if (Allows(dnnl_cpu_isa_avx2)) allowed |= HWY_AVX2;
  if (Allows(dnnl_cpu_isa_avx512_core)) allowed |= HWY_AVX3;
  hwy::DisableTargets(~allowed);
  const int64_t targets = hwy::SupportedTargets();
  hwy::GetChosenTarget().Update(targets);
  return targets & -targets;
}

int64_t Target() {
  static const int64_t kTarget = ChooseTarget();
  return kTarget;
}

}  // namespace

std::string InstructionSet() {
  return Target() == HWY_AVX3 ? "AVX-512" : hwy::TargetName(Target());
}

std::string WidestAllowedExtension() {
  if (Allows(dnnl_cpu_isa_avx512_core)) return "avx512f";
  if (Allows(dnnl_cpu_isa_avx2)) return "avx2";
  return Allows(dnnl_cpu_isa_avx) ? "avx" : "sse4_2";
}

bool HasBf16Products() {
  static const bool kHas = Target() == HWY_AVX3 && Allows(dnnl_cpu_isa_avx512_core_bf16);
  return kHas;
}

std::string OneDnnVersion() {
  const dnnl_version_t& version = *dnnl_version();
  return absl::StrCat(version.major, ".", version.minor, ".", version.patch);
}

void PrepareThread() {
  Target();
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
  _MM_SET_DENORMALS_ZERO_MODE(_MM_DENORMALS_ZERO_ON);
  omp_set_num_threads(1);
}

void ParallelFor(int64_t items, int threads, absl::FunctionRef<void(int64_t, int)> work) {
  if (std::min<int64_t>(threads, items) <= 1) {
    PrepareThread();
    for (int64_t item = 0; item < items; ++item) work(item, 0);
    return;
  }
#pragma omp parallel num_threads(threads)
  {
    PrepareThread();
#pragma omp for schedule(static) nowait
    for (int64_t item = 0; item < items; ++item) work(item, omp_get_thread_num());
  }
}

}  // namespace ablate
