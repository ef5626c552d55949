// Attention with linear biases (Press et al. 2022): head h of H adds -2^(-8h / H) · |query - key|.
// In an encoder it cannot tell left from right.

#include <bit>
#include <cmath>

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
  explicit LinearBias(int64_t heads) : heads_(heads) {}

  Tensor OffsetBias(int64_t queries, int64_t keys, const Context& context) const override {
    const int64_t last_query = context.offset + queries - 1;
    return Tensor::Filled({heads_, queries + keys - 1}, [&](std::span<float> bias) {
      auto next = bias.begin();
      for (int64_t head = 0; head < heads_; ++head) {
        const double slope = Slope(head, heads_);
        for (int64_t i = 0; i < queries + keys - 1; ++i)
          *next++ = -slope * std::abs(i - last_query);
      }
    });
  }

 private:
  int64_t heads_;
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
