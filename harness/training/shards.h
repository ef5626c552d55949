#ifndef HARNESS_TRAINING_SHARDS_H_
#define HARNESS_TRAINING_SHARDS_H_

#include <algorithm>
#include <cstdint>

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

}  // namespace ablate

#endif  // HARNESS_TRAINING_SHARDS_H_
