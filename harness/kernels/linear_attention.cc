// Positions go in chunks of kPanel, a lane each. A chunk meets its own keys pair by pair, and all
// earlier ones through their running sum of v kᵀ, so the work is linear in the length.

#include "harness/kernels/linear_attention.h"

#include <algorithm>
#include <vector>

#include "harness/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "harness/kernels/linear_attention.cc"
#include "hwy/foreach_target.h"

#include "harness/kernels/panel-inl.h"
#include "harness/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ablate::kernels::HWY_NAMESPACE {

class ChunkScan {
 public:
  explicit ChunkScan(const LinearAttentionProblem& problem) : p_(problem) {
    thread_local std::vector<float> memory;
    const int64_t sum_size = p_.value_width * padded_width_;
    memory.assign(sum_size + (padded_width_ + p_.key_width + kPanel + p_.value_width) * kPanel, 0);
    sum_ = memory.data();
    k_rows_ = sum_ + sum_size;
    q_t_ = k_rows_ + kPanel * padded_width_;
    scores_ = q_t_ + p_.key_width * kPanel;
    y_t_ = scores_ + kPanel * kPanel;
  }

  void Run(int64_t row, int64_t head) {
    std::fill_n(sum_, p_.value_width * padded_width_, 0.0F);
    const int64_t chunks = (p_.length + kPanel - 1) / kPanel;
    for (int64_t i = 0; i < chunks; ++i) {
      const int64_t first = (p_.reversed ? chunks - 1 - i : i) * kPanel;
      const int64_t count = std::min(kPanel, p_.length - first);
      const int64_t at = (row * p_.length + first) * p_.heads + head;
      Answer(at, count, /*has_past=*/i > 0);
      if (i + 1 < chunks) Absorb(at, count);
    }
  }

 private:
  // Lanes past `count` keep stale values, and nothing reads their results.
  void Answer(int64_t at, int64_t count, bool has_past) {
    Transpose(p_.q + at * p_.key_width, key_step_, count, p_.key_width, 1, q_t_, kPanel);
    MultiplyPanel({count, p_.key_width, p_.k + at * p_.key_width, key_step_, 1, q_t_, kPanel,
                   scores_, kPanel, false});
    HideUnseenKeys(count);
    MultiplyPanel({p_.value_width, count, p_.v + at * p_.value_width, 1, value_step_, scores_,
                   kPanel, y_t_, kPanel, false});
    if (has_past) {
      MultiplyPanel(
          {p_.value_width, p_.key_width, sum_, padded_width_, 1, q_t_, kPanel, y_t_, kPanel, true});
    }
    Transpose(y_t_, kPanel, p_.value_width, count, 1, p_.y.data + at * p_.value_width, value_step_,
              p_.y.accumulate);
  }

  void HideUnseenKeys(int64_t count) {
    for (int64_t lane = 0; lane < kPanel; lane += kLanes) {
      const Vector queries = hn::Iota(kFloats, lane);
      for (int64_t key = 0; key < count; ++key) {
        float* scores = scores_ + key * kPanel + lane;
        const auto hidden = p_.reversed ? queries > Splat(key) : queries < Splat(key);
        hn::StoreU(hn::IfThenZeroElse(hidden, hn::LoadU(kFloats, scores)), kFloats, scores);
      }
    }
  }

  void Absorb(int64_t at, int64_t count) {
    CopyRows(p_.k + at * p_.key_width, key_step_, count, p_.key_width, 1, k_rows_, padded_width_);
    for (int64_t column = 0; column < padded_width_; column += kPanel) {
      MultiplyPanel({p_.value_width, count, p_.v + at * p_.value_width, 1, value_step_,
                     k_rows_ + column, padded_width_, sum_ + column, padded_width_, true});
    }
  }

  const LinearAttentionProblem p_;
  const int64_t key_step_ = p_.heads * p_.key_width;
  const int64_t value_step_ = p_.heads * p_.value_width;
  const int64_t padded_width_ = (p_.key_width + kPanel - 1) / kPanel * kPanel;
  float* sum_;     // [value_width, padded_width]
  float* k_rows_;  // [kPanel, padded_width]
  float* q_t_;     // [key_width, kPanel]
  float* scores_;  // [keys, kPanel]
  float* y_t_;     // [value_width, kPanel]
};

void LinearAttention(const LinearAttentionProblem& problem) {
  ChunkScan scan(problem);
  for (int64_t row = 0; row < problem.batch; ++row) {
    for (int64_t head = 0; head < problem.heads; ++head) scan.Run(row, head);
  }
}

}  // namespace ablate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ablate::kernels {

HWY_EXPORT(LinearAttention);
void LinearAttention(const LinearAttentionProblem& problem) {
  if (problem.y.data != nullptr) HWY_DYNAMIC_DISPATCH(LinearAttention)(problem);
}

}  // namespace ablate::kernels
#endif
