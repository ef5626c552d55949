#include "harness/bench/step_time.h"

#include <benchmark/benchmark.h>

#include "base/process/stopwatch.h"
#include "harness/bench/workload.h"

namespace ablate {
namespace {

constexpr int kRounds = 7;
constexpr double kSecondsEachRound = 0.03;

class Collector final : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context&) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      milliseconds.push_back(1e3 * run.real_accumulated_time / run.iterations);
    }
  }

  std::vector<double> milliseconds;  // in the order of registration
};

// Whole turns through the case's batches, which may differ in length.
int64_t StepsEachRound(const Workload& workload, int64_t batches) {
  const Stopwatch step;
  workload.run();
  return batches * (1 + static_cast<int64_t>(kSecondsEachRound / (step.seconds() * batches)));
}

void AppendRounds(const std::vector<Workload>& workloads, const std::vector<int64_t>& steps,
                  std::vector<std::vector<double>>& times) {
  for (int round = 0; round < kRounds; ++round) {
    for (size_t i = 0; i < workloads.size(); ++i) {
      benchmark::RegisterBenchmark("train_step",
                                   [&run = workloads[i].run](benchmark::State& state) {
                                     while (state.KeepRunning()) run();
                                   })
          ->Iterations(steps[i])
          ->UseRealTime();
    }
  }
  Collector collector;
  benchmark::RunSpecifiedBenchmarks(&collector, "all");
  benchmark::ClearRegisteredBenchmarks();

  for (size_t i = 0; i < workloads.size(); ++i) {
    std::vector<double>& rounds = times.emplace_back();
    for (size_t at = i; at < collector.milliseconds.size(); at += workloads.size()) {
      rounds.push_back(collector.milliseconds[at]);
    }
  }
}

}  // namespace

std::vector<std::vector<double>> MeasureStepMs(std::span<const StepCase> cases, int threads) {
  std::vector<std::vector<double>> times;
  for (auto next = cases.begin(); next != cases.end();) {
    std::vector<Workload> workloads;
    std::vector<int64_t> steps;
    for (int64_t bytes = 0; next != cases.end() && bytes < kBytesTimedInTurns; ++next) {
      workloads.push_back(TrainingWorkload(*next, threads));
      steps.push_back(StepsEachRound(workloads.back(), std::ssize(next->batches)));
      bytes += workloads.back().bytes;
    }
    AppendRounds(workloads, steps, times);
  }
  return times;
}

}  // namespace ablate
