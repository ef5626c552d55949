#ifndef HARNESS_BENCH_SHAPES_H_
#define HARNESS_BENCH_SHAPES_H_

#include <array>
#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "harness/bench/step_time.h"

namespace ablate {

// The size of a benchmark's decoder and of its batch. The feed-forward is four times the width.
struct BenchShape {
  std::string_view name;
  int64_t layers, width, heads, length, batch, vocabulary;
};

inline constexpr std::array<BenchShape, 5> kBenchShapes = {{
    {"tiny", 2, 64, 4, 32, 32, 64},
    {"small", 4, 128, 4, 64, 12, 65},
    {"long", 2, 128, 4, 1024, 2, 256},
    {"medium", 6, 384, 6, 256, 4, 8192},
    {"proxy", 4, 64, 2, 256, 6, 512},
}};

// A variant at a shape, on random tokens, named "variant/shape". FailedPrecondition if the variant
// has no meaning in `architecture`. A `suite` gives its variants and its baseline, but no size.
absl::StatusOr<StepCase> MakeBenchCase(std::string_view variant, const BenchShape& shape,
                                       std::string_view architecture, std::string_view suite = "");

}  // namespace ablate

#endif  // HARNESS_BENCH_SHAPES_H_
