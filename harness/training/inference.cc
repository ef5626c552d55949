#include "harness/training/inference.h"

#include <algorithm>

#include "harness/kernels/platform.h"
#include "harness/kernels/streamed_matmul.h"
#include "harness/ops/indexing.h"
#include "harness/training/decoding.h"
#include "harness/training/shards.h"

namespace ablate {
namespace {

// Enough for full-speed products, and few enough to stay in the cache.
constexpr int64_t kTokensPerShard = 512;
constexpr int64_t kRowsPerDecodingShard = 32;

// Weights beyond the caches are better read once for all rows than once for each shard.
constexpr int64_t kMinStreamedParameters = 4'000'000;

}  // namespace

void Inference::ForEachShard(const Batch& batch, const PassOptions& options, ShardWork work) {
  const int64_t tokens = batch.rows() * std::max(batch.input.length, batch.source.length);
  ForEachOf(std::max<int64_t>(2, tokens / kTokensPerShard), batch, options, {precision_}, work);
}

void Inference::ForEachOf(int64_t shards, const Batch& batch, const PassOptions& options,
                          kernels::ProductMode mode, ShardWork work) {
  const Shards parts(batch.rows(), shards);
  ParallelFor(parts.count(), arenas_.size(), [&](int64_t i, int thread) {
    const Batch shard = batch.Rows(parts.begin(i), parts.end(i));
    const kernels::ScopedProductMode scope(mode);
    const Pass pass(arenas_[thread], options);
    model_.parameters().Bind();
    work(shard, parts.begin(i));
  });
}

Predictions Inference::Predict(const Batch& batch) {
  const bool real_valued = IsRealValued(model_.task().prediction);
  Predictions all = {.losses = std::vector<float>(batch.targets.size()),
                     .choices = std::vector<int32_t>(real_valued ? 0 : batch.targets.size()),
                     .values = std::vector<float>(batch.target_values.size())};
  ForEachShard(batch, {}, [&](const Batch& shard, int64_t first_row) {
    const Readout& readout = model_.readout();
    const ScoredPlaces scored(shard);
    Context context;
    const Tensor scores = readout.Scores(readout.Select(model_.Forward(shard, context), scored));
    const Tensor losses = readout.LossesOf(scores, shard, scored).task;
    const Indices choices = ArgMax(scores);

    const int64_t width = scores.dim(1);
    const int64_t first = first_row * std::ssize(batch.targets) / batch.rows();
    for (int64_t i = 0; i < losses.size() && scored.places[i] != kUnscored; ++i) {
      const int64_t place = first + scored.places[i];
      all.losses[place] = losses.data()[i];
      if (real_valued) {
        std::copy_n(scores.data() + i * width, width, &all.values[place * width]);
      } else {
        all.choices[place] = choices.data()[i];
      }
    }
  });
  return all;
}

std::vector<std::vector<int32_t>> Inference::Generate(const Batch& prompts, int64_t most_tokens,
                                                      int32_t end_token) {
  std::vector<std::vector<int32_t>> all(prompts.rows());
  const bool streams = prompts.rows() <= kernels::kMaxStreamedRows &&
                       model_.parameters().count() >= kMinStreamedParameters;
  ForEachOf(streams ? 1 : std::max<int64_t>(2, prompts.rows() / kRowsPerDecodingShard), prompts, {},
            {precision_, streams ? static_cast<int>(arenas_.size()) : 0},
            [&](const Batch& shard, int64_t first_row) {
              std::ranges::move(DecodeGreedily(model_, shard, most_tokens, end_token),
                                all.begin() + first_row);
            });
  return all;
}

int64_t Inference::bytes() const {
  int64_t total = model_.parameters().values().size_bytes();
  for (const Arena& arena : arenas_) total += arena.bytes();
  return total;
}

}  // namespace ablate
