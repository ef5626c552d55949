// The forward pass. attention_tiles-inl.h has the layout.

#include "harness/kernels/attention.h"

#include <algorithm>

#include "harness/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "harness/kernels/attention.cc"
#include "hwy/foreach_target.h"

#include "harness/kernels/attention_tiles-inl.h"
#include "hwy/contrib/math/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ablate::kernels::HWY_NAMESPACE {

class Forward : Tiles {
 public:
  explicit Forward(const AttentionProblem& problem) : Tiles(problem) {}

  void Run() {
    for (int64_t i = 0; i < p_.batch * p_.heads; ++i) {
      StartHead(i);
      v_ = HeadRows(p_.v, p_.value_width, Depth::kRows, v_copy_);
      for (int64_t first = 0; first < p_.queries; first += kPanel) RunTile(first);
    }
  }

 private:
  void RunTile(int64_t first) {
    StartTile(first);
    std::fill_n(top_, kPanel, p_.sinks != nullptr ? p_.sinks[head_] : kLowest);
    std::fill_n(total_, kPanel, p_.sinks != nullptr ? 1.0F : 0.0F);
    if (first_key_ >= end_key_) std::fill_n(y_t_, p_.value_width * kPanel, 0.0F);
    ForEachChunk([&](int64_t key, int64_t rows) HWY_ATTR {
      Score(key, rows);
      AddLevels(key, rows);
      lanes_ == kPanel ? Exponentiate<2>(key, rows) : Exponentiate<1>(key, rows);
      Drop(key, rows, scores_);
      SumOverKeys(v_, key, rows, p_.value_width, scores_, y_t_);
    });
    ForEachVector(count_, [&](auto place) HWY_ATTR {
      const Vector total = Load(total_ + place.at);
      const auto blind = total == Splat(0);
      ScaleOutput(place.at, hn::IfThenZeroElse(blind, Splat(1) / total));
      const Vector log_total = Load(top_ + place.at) + hn::Log(kFloats, total);
      place.Store(hn::IfThenElse(blind, Splat(-kLowest), log_total), p_.log_totals + TileAt());
    });
    Transpose(y_t_, kPanel, p_.value_width, count_, 1, p_.y + QueryAt(p_.value_width),
              p_.heads * p_.value_width);
  }

  // The running softmax: scores_ = exp(score - top), and earlier chunks move to the new top.
  template <int kVectors>
  void Exponentiate(int64_t key, int64_t rows) {
    float* const begin = scores_ + lane_;
    float* const end = begin + rows * kPanel;
    const float* line = lines_ + LineAt(key) + lane_;
    Vector top[kVectors];
    Vector total[kVectors];
    HWY_UNROLL(2)
    for (int i = 0; i < kVectors; ++i) top[i] = Load(top_ + lane_ + i * kLanes);
    for (float* s = begin; s < end; s += kPanel, --line) {
      HWY_UNROLL(2)
      for (int i = 0; i < kVectors; ++i) {
        const Vector score = Load(s + i * kLanes) + Load(line + i * kLanes);
        top[i] = hn::Max(top[i], score);
        Store(score, s + i * kLanes);
      }
    }
    HWY_UNROLL(2)
    for (int i = 0; i < kVectors; ++i) {
      const int64_t lane = lane_ + i * kLanes;
      const Vector shrink = Exp(Load(top_ + lane) - top[i]);
      if (key > first_key_) ScaleOutput(lane, shrink);
      total[i] = Load(total_ + lane) * shrink;
      Store(top[i], top_ + lane);
    }
    for (float* s = begin; s < end; s += kPanel) {
      HWY_UNROLL(2)
      for (int i = 0; i < kVectors; ++i) {
        const Vector weight = Exp(Load(s + i * kLanes) - top[i]);
        total[i] += weight;
        Store(weight, s + i * kLanes);
      }
    }
    HWY_UNROLL(2)
    for (int i = 0; i < kVectors; ++i) Store(total[i], total_ + lane_ + i * kLanes);
  }

  HWY_INLINE void ScaleOutput(int64_t lane, Vector factor) {
    float* const end = y_t_ + p_.value_width * kPanel;
    HWY_UNROLL(4)
    for (float* y = y_t_ + lane; y < end; y += kPanel) Store(Load(y) * factor, y);
  }

  float* const y_t_ = scratch_.Take(p_.value_width * kPanel);
  float* const top_ = scratch_.Take(kPanel);
  float* const total_ = scratch_.Take(kPanel);
};

void Attention(const AttentionProblem& problem) { Forward(problem).Run(); }

}  // namespace ablate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ablate::kernels {

HWY_EXPORT(Attention);
void Attention(const AttentionProblem& problem) { HWY_DYNAMIC_DISPATCH(Attention)(problem); }

}  // namespace ablate::kernels
#endif
