#include "harness/training/learner.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "harness/kernels/adamw.h"
#include "harness/kernels/bf16.h"
#include "harness/kernels/platform.h"
#include "harness/tensor/op.h"
#include "harness/training/schedule.h"
#include "harness/training/shards.h"

namespace ablate {

Learner::Learner(Model& model, const TrainingConfig& config, Random random, int threads)
    : model_(model),
      config_(config),
      random_(random),
      threads_(threads),
      optimizer_(config, model.parameters()),
      state_(optimizer_.state_size()),
      arenas_(threads) {}

double Learner::Step(int64_t step, const Batch& batch) {
  const Shards shards(batch.rows(), config_.shards);
  while (std::ssize(gradients_) < shards.count()) {
    gradients_.emplace_back(model_.parameters().buffer_size());
  }
  optimizer_.BeforeGradient(step, state_.floats(), threads_);
  const kernels::ProductMode mode = PrepareProducts();
  const BatchTotals totals = {batch.rows(), batch.CountScored()};
  std::vector<double> losses(shards.count());
  ParallelFor(shards.count(), threads_, [&](int64_t i, int thread) {
    const kernels::ScopedProductMode scope(mode);
    losses[i] = RunShard(batch.Rows(shards.begin(i), shards.end(i)), totals,
                         {.training = true,
                          .noise = {random_.Fork(step), shards.begin(i)},
                          .progress = static_cast<double>(step) / config_.steps},
                         arenas_[thread], gradients_[i].floats().data());
  });
  const double loss = std::accumulate(losses.begin(), losses.end(), 0.0);

  const Pass pass(arenas_[0], {.profile = profile_});
  const ProfileZone zone("optimizer");
  const Op op("update");
  if (std::isfinite(loss)) MoveBySigns(shards.count());
  const double norm = gradient_norm_ = MergeGradients(shards.count());
  if (!std::isfinite(loss + norm)) return std::numeric_limits<double>::quiet_NaN();
  optimizer_.Apply(
      {.step = step,
       .rate = LearningRate(config_, step),
       .gradients = gradients_[0].floats().data(),
       .gradient_scale = config_.clip > 0 ? std::min(1.0, config_.clip / (norm + 1e-6)) : 1,
       .state = state_.floats(),
       .threads = threads_});
  model_.parameters().KeepOnSpheres();
  return loss;
}

kernels::ProductMode Learner::PrepareProducts() {
  kernels::ProductMode mode = {config_.precision};
  if (!mode.native_bf16()) return mode;
  constexpr int64_t kBlock = 1 << 14;
  mode.weights = model_.parameters().values();
  const int64_t size = std::ssize(mode.weights);
  if (bf16_weights_.floats().empty()) bf16_weights_ = Pages(size / 2 + 1);
  auto* const converted = reinterpret_cast<kernels::Bf16*>(bf16_weights_.floats().data());
  ParallelFor((size + kBlock - 1) / kBlock, threads_, [&](int64_t block, int) {
    const int64_t begin = block * kBlock;
    kernels::ConvertToBf16(&mode.weights[begin], std::min(kBlock, size - begin), converted + begin);
  });
  mode.bf16_weights = converted;
  return mode;
}

double Learner::RunShard(const Batch& shard, const BatchTotals& totals, const Context& context,
                         Arena& arena, float* gradients) const {
  const Shards slices = SlicesOf(shard, model_);
  double loss = 0;
  for (int64_t i = 0; i < slices.count(); ++i) {
    const Pass pass(arena, {.differentiate = true, .profile = profile_});
    model_.parameters().Bind(gradients);
    if (i > 0) ParameterStore::KeepEarlierGradients();
    Context own = context;
    own.noise.first_row += slices.begin(i);
    loss += *model_.Differentiate(shard.Rows(slices.begin(i), slices.end(i)), totals, own).data();
    ParameterStore::ZeroUnreachedGradients();
  }
  return loss;
}

void Learner::MoveBySigns(int64_t shards) {
  for (const ParameterStore::Entry& entry : model_.parameters().entries()) {
    if (entry.init.sign_step == 0) continue;
    int64_t at = entry.offset;
    for (float& value : model_.parameters().values(entry)) {
      float sum = 0;
      for (int64_t i = 0; i < shards; ++i) sum += std::exchange(gradients_[i].floats()[at], 0.0F);
      if (sum != 0) value -= static_cast<float>(std::copysign(entry.init.sign_step, sum));
      ++at;
    }
  }
}

double Learner::MergeGradients(int64_t shards) {
  constexpr int64_t kBlock = 4096;  // fixed, so that the order of additions is
  const int64_t size = model_.parameters().buffer_size();
  std::vector<float> squares((size + kBlock - 1) / kBlock);
  ParallelFor(std::ssize(squares), threads_, [&](int64_t block, int) {
    const int64_t begin = block * kBlock;
    const int64_t count = std::min(kBlock, size - begin);
    float* sum = &gradients_[0].floats()[begin];
    if (shards == 1) squares[block] = kernels::MergeGradients(sum, nullptr, count);
    for (int64_t i = 1; i < shards; ++i) {
      squares[block] = kernels::MergeGradients(sum, &gradients_[i].floats()[begin], count);
    }
  });
  return std::sqrt(std::accumulate(squares.begin(), squares.end(), 0.0));
}

int64_t Learner::bytes() const {
  int64_t total = (1 + gradients_.size()) * model_.parameters().values().size_bytes() +
                  state_.floats().size_bytes() + bf16_weights_.floats().size_bytes();
  for (const Arena& arena : arenas_) total += arena.bytes();
  return total;
}

}  // namespace ablate
