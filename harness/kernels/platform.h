#ifndef HARNESS_KERNELS_PLATFORM_H_
#define HARNESS_KERNELS_PLATFORM_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"

namespace ablate {

// The vector instructions that the kernels use, such as "AVX2". ONEDNN_MAX_CPU_ISA caps oneDNN
// and Highway alike.
std::string InstructionSet();

// The widest that oneDNN may use, as /proc/cpuinfo names it: avx512f, avx2, avx or sse4_2.
std::string WidestAllowedExtension();

// Whether products may use AVX-512 BF16, and oneDNN AMX too if there is any.
bool HasBf16Products();

// What to tell a user who asks for bf16 where they may not.
inline constexpr std::string_view kEmulatedBf16Note =
    "without AVX-512 BF16, bf16 is computed by rounding operands, which is not faster than fp32";

std::string OneDnnVersion();

// Readies the calling thread for kernels: it flushes denormals, which would make timings depend on
// the data, and keeps oneDNN from starting threads of its own.
void PrepareThread();

// Calls work(item, thread) for each of `items`, on up to `threads` prepared threads.
void ParallelFor(int64_t items, int threads, absl::FunctionRef<void(int64_t, int)> work);

}  // namespace ablate

#endif  // HARNESS_KERNELS_PLATFORM_H_
