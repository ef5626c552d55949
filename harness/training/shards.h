#ifndef HARNESS_TRAINING_SHARDS_H_
#define HARNESS_TRAINING_SHARDS_H_

#include <algorithm>
#include <cstdint>

#include "harness/model/model.h"
#include "harness/task/batch.h"

namespace ablate {

// The rows of a batch in equal parts. The parts depend on the configuration and never on the
// thread count, which is why threads do not change a result.
class Shards {
 public:
  Shards(int64_t rows, int64_t wanted) : rows_(rows), count_(std::min(rows, wanted)) {}

  int64_t count() const { return count_; }
  int64_t begin(int64_t shard) const { return (rows_ * shard + count_ - 1) / count_; }
  int64_t end(int64_t shard) const { return begin(shard + 1); }

 private:
  int64_t rows_, count_;
};

// A shard's rows in slices that take turns, so that a narrow model's activations stay in the
// cache. Each slice reads all the weights, so it keeps enough tokens to outweigh them.
inline Shards SlicesOf(const Batch& shard, const Model& model) {
  constexpr int64_t kTokens = 256;
  const int64_t activations_each = 4 * model.config().layers * model.config().width;
  const int64_t each = std::max(kTokens, model.parameters().count() / activations_each);
  const int64_t tokens = shard.rows() * std::max(shard.input.length, shard.source.length);
  return {shard.rows(), std::max<int64_t>(1, (tokens + each / 2) / each)};
}

}  // namespace ablate

#endif  // HARNESS_TRAINING_SHARDS_H_
