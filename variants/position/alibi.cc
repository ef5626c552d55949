// Attention with linear biases (Press et al. 2022): head h of H adds -2^(-8h / H) · |query - key|.
// In an encoder it cannot tell left from right.

#include <bit>
#include <cmath>
#include <vector>

#include "harness/model/component.h"

namespace ablate {
namespace {

// Heads beyond the largest power of two take every other slope of the next one.
double Slope(int64_t head, int64_t heads) {
  const int64_t power = std::bit_floor<uint64_t>(heads);
  const double place = head < power ? head + 1 : head - power + 0.5;
  return std::exp2(-8 * place / power);
}

class LinearBias final : public AttentionPosition {
 public:
  explicit LinearBias(int64_t heads) {
    for (int64_t head = 0; head < heads; ++head) slopes_.push_back(-Slope(head, heads));
  }

  Tensor OffsetBias(int64_t queries, int64_t keys, const Context& context) const override {
    const int64_t last_query = context.offset + queries - 1;
    return Multiples(slopes_, Abs(Arange(queries + keys - 1, -last_query)));
  }

 private:
  std::vector<double> slopes_;
};

class Alibi final : public Position {
 public:
  Alibi(const Site&, const Options&) {}

  std::shared_ptr<const AttentionPosition> ForAttention(const Site& layer) override {
    return std::make_shared<LinearBias>(layer.dims.heads);
  }
};

const bool kRegistered = Register<Alibi>(
    {.name = "alibi", .summary = "Attention scores fall with distance, at a fixed rate a head."});

}  // namespace
}  // namespace ablate
