#ifndef HARNESS_BENCH_BENCHMARKS_H_
#define HARNESS_BENCH_BENCHMARKS_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "harness/bench/workload.h"

namespace ablate {

struct NamedWorkload {
  std::string name;
  std::function<Workload()> make;
};

struct BenchSettings {
  int threads = 1;
  int64_t repetitions = 1;
  double min_seconds = 0;  // of each repetition
};

// Times the workloads with Google Benchmark, their repetitions interleaved. Prints a line for each
// to standard output, and returns the library's own JSON.
std::string RunBenchmarks(const std::vector<NamedWorkload>& workloads,
                          const BenchSettings& settings);

}  // namespace ablate

#endif  // HARNESS_BENCH_BENCHMARKS_H_
