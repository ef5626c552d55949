#ifndef TESTS_HARNESS_PROBE_BENCH_H_
#define TESTS_HARNESS_PROBE_BENCH_H_

#include <memory>
#include <string_view>
#include <vector>

#include "harness/probe/trained_run.h"
#include "harness/run/run.h"

namespace ablate {

// The model keys under which a model is affine in its input vectors.
inline constexpr std::string_view kAffine = "{architecture: encoder, stack: identity, width: 8}";

// Gaussian vectors [length, width], whose target is the first number of all.
std::unique_ptr<Task> MakeGaussianTask(int64_t length, int64_t width);

// `options` is a YAML mapping.
std::unique_ptr<Task> LoadTask(std::string_view kind, std::string_view options,
                               Architecture architecture);
Probe MakeProbe(std::string_view kind, std::string_view options);

// An untrained model on a task, as a probe would get it.
struct Bench {
  Bench(std::unique_ptr<Task> made, std::string_view variant, std::string_view model_keys,
        const TrainingConfig& training = {}, int64_t seed = 1);

  Metrics Measure(std::string_view kind, std::string_view options) const;

  std::unique_ptr<Task> task;
  RunSpec spec;
  std::unique_ptr<Model> model;
  Inference inference;
  TrainedRun run;
};

// The slope of an affine model's output in each of its input's numbers.
std::vector<double> SlopesOf(Inference& model, int64_t length);

}  // namespace ablate

#endif  // TESTS_HARNESS_PROBE_BENCH_H_
