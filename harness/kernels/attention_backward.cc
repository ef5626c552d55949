// The backward pass, which computes the scores again. attention_tiles-inl.h has the layout.

#include <algorithm>

#include "harness/kernels/attention.h"
#include "harness/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "harness/kernels/attention_backward.cc"
#include "hwy/foreach_target.h"

#include "harness/kernels/attention_tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ablate::kernels::HWY_NAMESPACE {

// With P the weights: dv = Pᵀ dy; dS = P · (dy vᵀ - dy·y); dq = dS k; dk = dSᵀ q.
class Backward : Tiles {
 public:
  Backward(const AttentionProblem& problem, const float* dy, const AttentionGradients& gradients)
      : Tiles(problem), dy_(dy), out_(gradients) {}

  void Run() {
    for (int64_t i = 0; i < p_.batch * p_.heads; ++i) {
      StartHead(i);
      v_ = HeadRows(p_.v, p_.value_width, Depth::kColumns, v_copy_);
      k_by_keys_ = operands_.paired() ? HeadRows(p_.k, p_.key_width, Depth::kRows, k_pairs_) : k_;
      dk_ = SumsFor(out_.dk, p_.key_width, dk_sums_);
      dv_ = SumsFor(out_.dv, p_.value_width, dv_sums_);
      for (int64_t first = 0; first < p_.queries; first += kPanel) RunTile(first);
      if (dk_.data == dk_sums_) Flush(dk_sums_, p_.key_width, out_.dk);
      if (dv_.data == dv_sums_) Flush(dv_sums_, p_.value_width, out_.dv);
    }
    for (head_ = 0; out_.dbias != nullptr && head_ < p_.heads; ++head_) FlushBias();
  }

 private:
  bool WorksInPlace(int64_t width) const { return InPlace() && width % kLanes == 0; }

  Rows<float> SumsFor(float* gradient, int64_t width, float* zeros) const {
    if (gradient == nullptr || !WorksInPlace(width)) return {zeros, WholePanels(width)};
    return {gradient + KeyAt(width), p_.key_heads * width};
  }

  void RunTile(int64_t first) {
    StartTile(first);
    LoadTile();
    ForEachChunk([&](int64_t key, int64_t rows) HWY_ATTR {
      Score(key, rows);
      AddLevels(key, rows);
      MultiplyKeys(v_, key, rows, p_.value_width, dy_t_, ds_);
      Drop(key, rows, ds_);
      Differentiate(key, rows);
      Drop(key, rows, scores_);
      AddToKeys(scores_, rows, dy_panels_, p_.value_width, dv_, key);
      AddToKeys(ds_, rows, q_panels_, p_.key_width, dk_, key);
      SumOverKeys(k_by_keys_, key, rows, p_.key_width, ds_, dq_t_);
    });
    if (out_.dq.data == nullptr) return;
    Transpose(dq_t_, kPanel, p_.key_width, count_, p_.scale, out_.dq.data + QueryAt(p_.key_width),
              p_.heads * p_.key_width, out_.dq.accumulate);
  }

  // panels [width / kPanel, queries, kPanel] = scale · the tile's rows of `all`
  void PackTile(const float* all, int64_t width, float scale, float* panels) const {
    for (int64_t column = 0; column < width; column += kPanel) {
      operands_.Make(Depth::kRows, {all + QueryAt(width) + column, p_.heads * width}, count_,
                     std::min(kPanel, width - column), {panels + column * kPanel, kPanel}, scale);
    }
  }

  void LoadTile() {
    const int64_t step = p_.heads * p_.value_width;
    const float* dy = dy_ + QueryAt(p_.value_width);
    const float* y = p_.y + QueryAt(p_.value_width);
    Transpose(dy, step, count_, p_.value_width, 1, dy_t_, kPanel);
    AsOperand(dy_t_, p_.value_width, Depth::kRows);
    PackTile(dy_, p_.value_width, 1, dy_panels_);
    PackTile(p_.q, p_.key_width, p_.scale, q_panels_);
    if (first_key_ >= end_key_) std::fill_n(dq_t_, p_.key_width * kPanel, 0.0F);
    std::fill_n(log_totals_, kPanel, -kLowest);  // gives lanes past the last query no weight
    std::copy_n(p_.log_totals + TileAt(), count_, log_totals_);
    for (int64_t i = 0; i < count_; ++i, y += step, dy += step) {
      Vector sum = Splat(0);
      ForEachVector(p_.value_width, [&](auto place) HWY_ATTR {
        const Vector factor = operands_.rounds() ? Rounded(place.Load(dy)) : place.Load(dy);
        sum = hn::MulAdd(factor, place.Load(y), sum);
      });
      dy_dot_y_[i] = SumOf(sum);
    }
    if (out_.dsinks == nullptr) return;
    ForEachVector(count_, [&](auto place) HWY_ATTR {
      const Vector weight = Exp(Splat(p_.sinks[head_]) - Load(log_totals_ + place.at));
      out_.dsinks[head_] -= SumOf(weight * place.Load(dy_dot_y_));
    });
  }

  // Turns scores_ into the weights, and ds_ from the weights' gradient into that of k qᵀ.
  void Differentiate(int64_t key, int64_t rows) {
    const int64_t size = rows * kPanel;
    float* const scores = scores_;
    float* const ds = ds_;
    for (int64_t lane = lane_; lane < lane_ + lanes_; lane += kLanes) {
      const Vector log_total = Load(log_totals_ + lane);
      const Vector dy_dot_y = Load(dy_dot_y_ + lane);
      const float* line = lines_ + LineAt(key) + lane;
      HWY_UNROLL(2)
      for (int64_t at = lane; at < size; at += kPanel, --line) {
        const Vector weight = Exp(Load(scores + at) + Load(line) - log_total);
        Store(weight, scores + at);
        Store(weight * (Load(ds + at) - dy_dot_y), ds + at);
      }
    }
    if (out_.dbias != nullptr) {
      CopyRows(ds + lane_, kPanel, rows, lanes_, 1, dlines_ + LineAt(key) * kPanel + lane_, -kPanel,
               true);
    }
    if (out_.dlevels != nullptr) AddToLevels(key, rows);
    if (p_.soft_cap == 0) return;
    for (int64_t at = 0; at < size; at += kLanes) {
      Store(Load(ds + at) * Load(cap_slopes_ + at), ds + at);
    }
  }

  // A score's gradient goes to its query's level, and with the other sign to its key's.
  void AddToLevels(int64_t key, int64_t rows) const {
    ForEachVector(count_, [&](auto place) HWY_ATTR {
      if (place.at < lane_) return;
      Vector sum = Splat(0);
      for (int64_t row = 0; row < rows; ++row) {
        const Vector ds = place.Load(ds_ + row * kPanel);
        sum += ds;
        out_.dlevels[LevelAt(key + row)] -= SumOf(ds);
      }
      place.Write(sum, out_.dlevels + QueryLevelAt(), true);
    });
  }

  // sums[key + j] += Σ_i panel[j][i] · tile[i]. It may write over scores_.
  void AddToKeys(const float* panel, int64_t rows, const float* tile, int64_t width,
                 Rows<float> sums, int64_t key) const {
    if (operands_.rounds()) {
      panel =
          operands_.Make(Depth::kColumns, {panel, kPanel}, rows, count_, {scores_, kPanel}).data;
    }
    for (int64_t column = 0; column < width; column += kPanel) {
      operands_.Multiply(
          {rows, count_ - lane_, panel + lane_, kPanel, 1, tile + (column + lane_) * kPanel, kPanel,
           sums[key] + column, sums.step, true},
          width - column);
    }
  }

  void Flush(float* sums, int64_t width, float* gradient) const {
    if (gradient != nullptr) {
      CopyRows(sums, WholePanels(width), length_, width, 1, gradient + KeyAt(width),
               p_.key_heads * width, true);
    }
    std::fill_n(sums, length_ * WholePanels(width), 0.0F);
  }

  // Row `at` of dlines_ is the gradient of lines_[at, at + kPanel). Adding straight to the line
  // would make each load wait for the overlapping store before it.
  void FlushBias() {
    for (int64_t at = 0; at < offsets_; ++at) {
      float sum = 0;
      for (int64_t lane = 0; lane <= std::min(at, kPanel - 1); ++lane) {
        sum += dlines_[(head_ * line_size_ + at - lane) * kPanel + lane];
      }
      out_.dbias[BiasIndex(at)] += sum;
    }
  }

  const float* const dy_;
  const AttentionGradients out_;
  Rows<const float> k_by_keys_;
  Rows<float> dk_, dv_;
  float* const ds_ = scratch_.Take(kChunk * kPanel);
  float* const dy_t_ = scratch_.Take(p_.value_width * kPanel);
  float* const dq_t_ = scratch_.Take(p_.key_width * kPanel);
  float* const dy_panels_ = scratch_.Take(kPanel * WholePanels(p_.value_width));
  float* const k_pairs_ = scratch_.Take(operands_.paired() ? p_.keys * p_.key_width : 0);
  float* const q_panels_ = scratch_.Take(kPanel * WholePanels(p_.key_width));
  float* const dk_sums_ = scratch_.Take(p_.keys * WholePanels(p_.key_width));
  float* const dv_sums_ = scratch_.Take(p_.keys * WholePanels(p_.value_width));
  float* const dlines_ = scratch_.Take(out_.dbias != nullptr ? p_.heads * line_size_ * kPanel : 0);
  float* const log_totals_ = scratch_.Take(kPanel);
  float* const dy_dot_y_ = scratch_.Take(kPanel);
};

void AttentionBackward(const AttentionProblem& problem, const float* dy,
                       const AttentionGradients& gradients) {
  Backward(problem, dy, gradients).Run();
}

}  // namespace ablate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ablate::kernels {

HWY_EXPORT(AttentionBackward);
void AttentionBackward(const AttentionProblem& problem, const float* dy,
                       const AttentionGradients& gradients) {
  HWY_DYNAMIC_DISPATCH(AttentionBackward)(problem, dy, gradients);
}

}  // namespace ablate::kernels
#endif
