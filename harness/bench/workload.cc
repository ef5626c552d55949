#include "harness/bench/workload.h"

#include <cmath>
#include <utility>

#include "absl/log/check.h"
#include "harness/kernels/matmul.h"
#include "harness/kernels/platform.h"
#include "harness/kernels/product_mode.h"
#include "harness/training/cost.h"
#include "harness/training/inference.h"
#include "harness/training/learner.h"

namespace ablate {
namespace {

std::shared_ptr<Model> InitializedModel(const StepCase& step_case) {
  absl::StatusOr<std::unique_ptr<Model>> model = Model::Build(step_case.model, step_case.shape);
  CHECK_OK(model) << step_case.name;
  (*model)->Initialize(Random(0));
  return std::move(*model);
}

double StepFlops(const Model& model, const StepCase& step_case) {
  return EstimateCost(model, step_case.training, step_case.batches[0], 1).flops_per_step;
}

double ForwardFlops(const Model& model, const StepCase& step_case) {
  const Cost cost = EstimateCost(model, step_case.training, step_case.batches[0], 1);
  return (cost.flops_per_step - cost.optimizer_flops) / 3;
}

}  // namespace

Workload TrainingWorkload(const StepCase& step_case, int threads, Profile* profile) {
  const std::shared_ptr<Model> model = InitializedModel(step_case);
  // The update does all its work at any rate. At this one the model stays as it began, so it cannot
  // diverge and skip updates, and every repetition times the same thing.
  TrainingConfig training = step_case.training;
  training.learning_rate = 1e-12;
  const auto trainer = std::make_shared<Learner>(*model, training, Random(0), threads);
  const std::vector<Batch>& batches = step_case.batches;
  Workload workload = {.run =
                           [model, trainer, &batches, step = int64_t{0}]() mutable {
                             trainer->Step(step, batches[step % batches.size()]);
                             ++step;
                           },
                       .flops = StepFlops(*model, step_case),
                       .tokens = batches[0].rows() * batches[0].input.length};
  for (size_t i = 0; i < batches.size(); ++i) workload.run();
  workload.bytes = trainer->bytes();
  trainer->set_profile(profile);
  return workload;
}

Workload ScoringWorkload(const StepCase& step_case, int threads) {
  const std::shared_ptr<Model> model = InitializedModel(step_case);
  const auto inference = std::make_shared<Inference>(*model, threads, step_case.training.precision);
  const Batch& batch = step_case.batches[0];
  Workload workload = {.run = [model, inference, &batch] { inference->Predict(batch); },
                       .flops = ForwardFlops(*model, step_case),
                       .tokens = batch.rows() * batch.input.length};
  workload.run();
  workload.bytes = inference->bytes();
  return workload;
}

Workload DecodingWorkload(const StepCase& step_case, int threads) {
  constexpr int32_t kNoEnd = -1;
  const std::shared_ptr<Model> model = InitializedModel(step_case);
  const auto inference = std::make_shared<Inference>(*model, threads, step_case.training.precision);
  Batch prompts = step_case.batches[0];
  prompts.input.lengths.assign(prompts.rows(), 1);
  const int64_t length = prompts.input.length;
  Workload workload = {
      .run = [model, inference, prompts, length] { inference->Generate(prompts, length, kNoEnd); },
      .flops = ForwardFlops(*model, step_case),
      .tokens = prompts.rows() * length};
  workload.run();
  workload.bytes = inference->bytes();
  return workload;
}

Workload MatMulWorkload(Precision precision, int threads) {
  constexpr int64_t kRows = 384;
  constexpr int64_t kSide = 128;
  constexpr int64_t kRepeats = 50;
  constexpr int64_t kFloats = (2 * kRows + kSide) * kSide;
  const Pages memory(threads * kFloats);
  std::ranges::fill(memory.floats(), 1.0F);
  const auto multiply = [memory, precision](int64_t thread, int) {
    const kernels::ScopedProductMode scope({precision});
    const auto operand = [](const float* ones) -> kernels::Matrix {
      if (!kernels::ProductMode::Current().native_bf16()) return {ones, kSide};
      return {.stride = kSide, .bf16 = reinterpret_cast<const kernels::Bf16*>(ones)};  // 0, 1, 0, 1
    };
    float* a = &memory.floats()[thread * kFloats];
    float* b = a + kRows * kSide;
    for (int64_t i = 0; i < kRepeats; ++i) {
      kernels::MatMul({kRows, kSide, kSide, operand(a), operand(b), {b + kSide * kSide}});
    }
  };
  Workload workload = {.run = [=] { ParallelFor(threads, threads, multiply); },
                       .flops = 2.0 * kRows * kSide * kSide * kRepeats * threads,
                       .bytes = static_cast<int64_t>(memory.floats().size_bytes())};
  workload.run();
  return workload;
}

}  // namespace ablate
