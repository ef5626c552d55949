#include "harness/bench/benchmarks.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <iostream>
#include <map>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "harness/kernels/platform.h"
#include "harness/provenance/this_machine.h"

namespace ablate {
namespace {

// Keeps workloads from one repetition to the next, as far as memory allows.
class Workloads {
 public:
  const Workload& Get(const NamedWorkload& named) {
    if (!ready_.contains(named.name)) {
      if (bytes_ > kBytesAtOnce) *this = {};
      bytes_ += (ready_[named.name] = named.make()).bytes;
    }
    return ready_[named.name];
  }

 private:
  static constexpr int64_t kBytesAtOnce = int64_t{2} << 30;

  std::map<std::string, Workload> ready_;
  int64_t bytes_ = 0;
};

// The library's JSON, and besides it each benchmark's repetitions for our own table.
class Recorder final : public benchmark::JSONReporter {
 public:
  void ReportRuns(const std::vector<Run>& runs) override {
    JSONReporter::ReportRuns(runs);
    for (const Run& run : runs) {
      if (run.run_type == Run::RT_Iteration) by_name[run.run_name.function_name].push_back(run);
    }
  }

  std::map<std::string, std::vector<Run>> by_name;
};

void Time(benchmark::State& state, const Workload& workload) {
  while (state.KeepRunning()) workload.run();
  const auto rate = benchmark::Counter::kIsIterationInvariantRate;
  state.counters["gflops"] = {workload.flops / 1e9, rate};
  state.counters["tokens_per_second"] = {static_cast<double>(workload.tokens), rate};
  state.counters["flops"] = workload.flops;
  state.counters["peak_bytes"] = workload.bytes;
}

void PrintTable(const std::vector<NamedWorkload>& workloads, Recorder& recorder) {
  using Run = benchmark::BenchmarkReporter::Run;
  int width = 0;
  for (const NamedWorkload& named : workloads) width = std::max<int>(width, named.name.size());
  std::cout << absl::StrFormat("%-*s %10s %10s %8s %10s %9s\n", width, "benchmark", "median ms",
                               "fastest", "GFLOP/s", "tokens/s", "peak MB");
  for (const NamedWorkload& named : workloads) {
    std::vector<Run>& runs = recorder.by_name.at(named.name);
    std::ranges::sort(runs, {}, &Run::GetAdjustedRealTime);
    const Run& median = runs[runs.size() / 2];
    std::cout << absl::StrFormat("%-*s %10.3f %10.3f %8.1f %10.0f %9.1f\n", width, named.name,
                                 median.GetAdjustedRealTime(), runs[0].GetAdjustedRealTime(),
                                 median.counters.at("gflops").value,
                                 median.counters.at("tokens_per_second").value,
                                 median.counters.at("peak_bytes").value / 1e6);
  }
}

void SetLibraryFlags(const BenchSettings& settings) {
  std::vector<std::string> words = {
      "ablate", "--benchmark_enable_random_interleaving=true",
      absl::StrCat("--benchmark_repetitions=", settings.repetitions),
      absl::StrCat("--benchmark_min_time=", settings.min_seconds, "s")};
  std::vector<char*> arguments(words.size());
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  arguments[0] = const_cast<char*>("ablate");  // the library keeps this pointer
  int count = arguments.size();
  benchmark::Initialize(&count, arguments.data());
  benchmark::AddCustomContext("machine", ThisMachine().Type());
  benchmark::AddCustomContext("threads", absl::StrCat(settings.threads));
  benchmark::AddCustomContext("instruction_set", InstructionSet());
  benchmark::AddCustomContext("onednn", OneDnnVersion());
}

}  // namespace

std::string RunBenchmarks(const std::vector<NamedWorkload>& workloads,
                          const BenchSettings& settings) {
  SetLibraryFlags(settings);
  Workloads ready;
  for (const NamedWorkload& named : workloads) {
    benchmark::RegisterBenchmark(named.name,
                                 [&](benchmark::State& state) { Time(state, ready.Get(named)); })
        ->UseRealTime()
        ->Unit(benchmark::kMillisecond);
  }
  std::ostringstream json;
  Recorder recorder;
  recorder.SetOutputStream(&json);
  benchmark::RunSpecifiedBenchmarks(&recorder, "all");
  benchmark::ClearRegisteredBenchmarks();
  PrintTable(workloads, recorder);
  return json.str();
}

}  // namespace ablate
