#ifndef VARIANTS_MIXER_ATTENTION_CORE_H_
#define VARIANTS_MIXER_ATTENTION_CORE_H_

#include <cstdint>
#include <string>

#include "harness/model/component.h"
#include "variants/position/effect.h"

namespace ablate {

struct AttentionSettings {
  bool cross = false;  // keys come from context.memory, and positions play no part
  double scale = 1;
  int64_t window = 0;
  double soft_cap = 0;
  bool rotates = true;  // if not, the caller uses position().Rotate where it should
};

// What every kind of attention does once it has its queries, keys and values: positions, masks,
// dropout and the memory of decoding. Tensors are [batch, length, heads, width] unless stated.
class AttentionCore {
 public:
  // site.dims gives the heads and their width.
  AttentionCore(const Site& site, const AttentionSettings& settings);

  // q, k and v are the new positions' (in cross-attention, k and v are the whole memory's).
  Tensor operator()(const Tensor& q, const Tensor& k, const Tensor& v, Context& context,
                    const ScoreChanges& changes = {}) const;

  // That is Combine(Weights(Scores(q, k)), v). Variants that change the matrix between the steps,
  // [batch, heads, queries, keys], take them one by one.
  Tensor Scores(const Tensor& q, const Tensor& k, Context& context,
                const ScoreChanges& changes = {}) const;
  Tensor Weights(const Tensor& scores, const Context& context,
                 const ScoreChanges& changes = {}) const;
  Tensor Combine(const Tensor& weights, const Tensor& v, Context& context) const;

  const PositionPart& position() const { return position_; }
  PositionEffect position_effect() const { return position_.effect(); }

 private:
  Tensor Remember(const Tensor& x, Context& context) const;  // x after those of earlier steps
  AttentionMask Mask(int64_t queries, int64_t keys, const Context& context,
                     const ScoreChanges& changes) const;
  Tensor Rotated(const Tensor& x, const Context& context) const;

  AttentionSettings settings_;
  std::string path_;
  bool causal_;
  PositionPart position_;
  Dropout dropout_;
};

}  // namespace ablate

#endif  // VARIANTS_MIXER_ATTENTION_CORE_H_
