// Scores are held transposed, a row for each key and a lane for each query, so the softmax needs
// no work across lanes. A tile of kPanel queries meets its visible keys a chunk at a time.

#include "harness/kernels/attention.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <vector>

#include "harness/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "harness/kernels/attention.cc"
#include "hwy/foreach_target.h"

#include "harness/kernels/panel-inl.h"
#include "harness/kernels/panel_operands-inl.h"
#include "harness/kernels/simd-inl.h"
#include "hwy/contrib/math/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ablate::kernels::HWY_NAMESPACE {

constexpr int64_t kChunk = 96;

// Up to so many keys, a head's rows are used where they lie. Beyond that, rows a whole layer apart
// would evict each other from the first-level cache, and a dense copy pays.
constexpr int64_t kMaxKeysInPlace = 64;

HWY_INLINE Vector Load(const float* from) { return hn::LoadU(kFloats, from); }
HWY_INLINE void Store(Vector v, float* to) { hn::StoreU(v, kFloats, to); }

// Hands out zeroed, aligned arrays that the thread keeps from call to call.
class Scratch {
 public:
  float* Take(int64_t size) {
    thread_local std::vector<std::vector<float>> arrays;
    if (used_ == arrays.size()) arrays.emplace_back();
    std::vector<float>& array = arrays[used_++];
    array.assign(size + kLanes, 0.0F);
    void* start = array.data();
    size_t space = array.size() * sizeof(float);
    return static_cast<float*>(std::align(sizeof(Vector), size * sizeof(float), start, space));
  }

 private:
  size_t used_ = 0;
};

// What both directions share: the walk over rows, heads and tiles, and a chunk's scores.
class Tiles {
 protected:
  explicit Tiles(const AttentionProblem& problem) : p_(problem) {
    for (head_ = 0; head_ < p_.heads; ++head_) DrawLine();
  }

  // The bias and the mask both depend only on query - key, so one line for each head holds them.
  void DrawLine() {
    const Visibility& sees = p_.visibility;
    float* line = lines_ + head_ * line_size_;
    for (int64_t at = 0; at < line_size_; ++at) {
      const int64_t behind = at - (p_.keys - 1) + sees.offset;
      const bool hidden =
          (sees.causal && behind < 0) || (sees.window > 0 && std::abs(behind) >= sees.window);
      if (p_.bias != nullptr && at < offsets_) line[at] = p_.bias[BiasIndex(at)];
      if (hidden) line[at] = -std::numeric_limits<float>::infinity();
    }
  }

  // A row's heads lie side by side in memory, so they are taken one after another.
  void StartHead(int64_t row_and_head) {
    row_ = row_and_head / p_.heads;
    head_ = row_and_head % p_.heads;
    length_ = std::min<int64_t>(p_.key_lengths[row_], p_.keys);
    k_ = HeadRows(p_.k, p_.key_width, Depth::kColumns, k_copy_);
  }

  bool InPlace() const { return p_.keys <= kMaxKeysInPlace && !operands_.rounds(); }

  // Turns a panel into an operand, where it lies.
  void AsOperand(float* panel, int64_t rows, Depth depth) const {
    operands_.Make(depth, {panel, kPanel}, rows, kPanel, {panel, kPanel});
  }

  Rows<const float> HeadRows(const float* all, int64_t width, Depth depth, float* copy) const {
    const Rows<const float> rows = {all + KeyAt(width), p_.key_heads * width};
    if (InPlace()) return rows;
    const int64_t step = depth == Depth::kColumns ? operands_.Stored(width) : width;
    return operands_.Make(depth, rows, length_, width, {copy, step});
  }

  // panel [rows, kPanel] = keys[key + j] · tile [width, kPanel]
  void MultiplyKeys(Rows<const float> keys, int64_t key, int64_t rows, int64_t width,
                    const float* tile, float* panel) const {
    operands_.Multiply(
        {rows, width, keys[key], keys.step, 1, tile + lane_, kPanel, panel + lane_, kPanel, false},
        lanes_);
  }

  // sums [width, kPanel] += Σ_j keys[key + j]ᵀ · panel[j], which is used up.
  void SumOverKeys(Rows<const float> keys, int64_t key, int64_t rows, int64_t width, float* panel,
                   float* sums) const {
    AsOperand(panel, rows, Depth::kRows);
    operands_.Multiply({width, rows, keys[operands_.Stored(key)], 1, keys.step, panel + lane_,
                        kPanel, sums + lane_, kPanel, key > first_key_},
                       lanes_);
  }

  // Lanes past the last query keep stale values, and nothing reads their results.
  void StartTile(int64_t first) {
    first_ = first;
    count_ = std::min(kPanel, p_.queries - first);
    first_key_ = p_.visibility.FirstKey(first);
    if (operands_.paired()) first_key_ -= first_key_ % 2;
    end_key_ = p_.visibility.EndKey(first + count_ - 1, length_);
    Transpose(p_.q + QueryAt(p_.key_width), p_.heads * p_.key_width, count_, p_.key_width, p_.scale,
              q_t_, kPanel);
    AsOperand(q_t_, p_.key_width, Depth::kRows);
    if (p_.dropout > 0) std::copy_n(p_.dropout_keys + TileAt(), count_, dropout_keys_);
    if (p_.levels != nullptr) std::copy_n(p_.levels + QueryLevelAt(), count_, query_levels_);
  }

  // Calls visit(key, rows) for each chunk of the tile's keys, with lane_ and lanes_ set. Under a
  // causal mask the last keys are seen by the tile's second half alone. In bf16 they still go with
  // the others, since where a chunk ends decides how its weights are rounded.
  template <typename Visit>
  HWY_INLINE void ForEachChunk(const Visit& visit) {
    int64_t shared_end = p_.visibility.EndKey(first_ + kLanes - 1, end_key_);
    if (shared_end <= first_key_ || operands_.rounds()) shared_end = end_key_;
    for (int64_t key = first_key_, rows = 0; key < end_key_; key += rows) {
      const bool shared = key < shared_end;
      lane_ = shared ? 0 : kLanes;
      lanes_ = shared && count_ > kLanes ? kPanel : kLanes;
      rows = std::min(kChunk, (shared ? shared_end : end_key_) - key);
      visit(key, rows);
    }
  }

  // scores_ = cap(k qᵀ) for keys [key, key + rows); with a cap, cap_slopes_ is its derivative.
  void Score(int64_t key, int64_t rows) {
    MultiplyKeys(k_, key, rows, p_.key_width, q_t_, scores_);
    if (p_.soft_cap == 0) return;
    for (int64_t at = 0; at < rows * kPanel; at += kLanes) {
      const Vector t = Tanh(Load(scores_ + at) * Splat(1 / p_.soft_cap));
      Store(t * Splat(p_.soft_cap), scores_ + at);
      Store(hn::NegMulAdd(t, t, Splat(1)), cap_slopes_ + at);
    }
  }

  void AddLevels(int64_t key, int64_t rows) {
    if (p_.levels == nullptr) return;
    const float* levels = p_.levels + LevelAt(key);
    for (int64_t at = 0; at < rows * kPanel; at += kLanes) {
      const Vector rise = Load(query_levels_ + at % kPanel) - Splat(levels[at / kPanel]);
      Store(Load(scores_ + at) + rise, scores_ + at);
    }
  }

  // Multiplies the panel of keys [key, key + rows) by dropout's factors.
  void Drop(int64_t key, int64_t rows, float* panel) const {
    if (p_.dropout == 0) return;
    for (int64_t at = 0; at < rows * kPanel; at += kLanes) {
      const Vector uniform = KeyedUniform(hn::LoadU(kWords, dropout_keys_ + at % kPanel),
                                          hn::Set(kWords, key + at / kPanel));
      Store(Load(panel + at) * DropoutFactor(uniform, p_.dropout), panel + at);
    }
  }

  // Places in the lines, the bias, and the problem's arrays for the current head, row and tile.
  int64_t LineAt(int64_t key) const { return head_ * line_size_ + first_ - key + p_.keys - 1; }
  int64_t BiasIndex(int64_t line_at) const { return (head_ + 1) * offsets_ - 1 - line_at; }
  int64_t LevelAt(int64_t key) const { return (row_ * p_.heads + head_) * p_.keys + key; }
  int64_t QueryLevelAt() const { return LevelAt(p_.visibility.offset + first_); }
  int64_t TileAt() const { return (row_ * p_.heads + head_) * p_.queries + first_; }
  int64_t QueryAt(int64_t width) const {
    return ((row_ * p_.queries + first_) * p_.heads + head_) * width;
  }
  int64_t KeyAt(int64_t width) const {
    return (row_ * p_.keys * p_.key_heads + head_ / (p_.heads / p_.key_heads)) * width;
  }

  const AttentionProblem p_;
  const PanelOperands operands_;
  const int64_t offsets_ = p_.queries + p_.keys - 1;
  const int64_t line_size_ = WholePanels(p_.queries) + p_.keys - 1;
  int64_t head_ = 0, row_ = 0, length_ = 0, first_ = 0, count_ = 0, first_key_ = 0, end_key_ = 0;
  int64_t lane_ = 0, lanes_ = 0;  // the first and the count of those that see the chunk
  Rows<const float> k_, v_;

  Scratch scratch_;
  float* const lines_ = scratch_.Take(p_.heads * line_size_);
  float* const k_copy_ = scratch_.Take(p_.keys * p_.key_width);
  float* const v_copy_ = scratch_.Take(p_.keys * p_.value_width);
  float* const q_t_ = scratch_.Take(p_.key_width * kPanel);
  float* const scores_ = scratch_.Take(kChunk * kPanel);
  float* const cap_slopes_ = scratch_.Take(kChunk * kPanel);
  uint32_t dropout_keys_[kPanel] = {};
  float query_levels_[kPanel] = {};
};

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

void Attention(const AttentionProblem& problem) { Forward(problem).Run(); }

void AttentionBackward(const AttentionProblem& problem, const float* dy,
                       const AttentionGradients& gradients) {
  Backward(problem, dy, gradients).Run();
}

}  // namespace ablate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ablate::kernels {

HWY_EXPORT(Attention);
void Attention(const AttentionProblem& problem) { HWY_DYNAMIC_DISPATCH(Attention)(problem); }

HWY_EXPORT(AttentionBackward);
void AttentionBackward(const AttentionProblem& problem, const float* dy,
                       const AttentionGradients& gradients) {
  HWY_DYNAMIC_DISPATCH(AttentionBackward)(problem, dy, gradients);
}

}  // namespace ablate::kernels
#endif
