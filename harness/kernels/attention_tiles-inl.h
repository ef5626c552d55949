// Scores are held transposed, a row for each key and a lane for each query, so the softmax needs
// no work across lanes. A tile of kPanel queries meets its visible keys a chunk at a time.

#if defined(HARNESS_KERNELS_ATTENTION_TILES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef HARNESS_KERNELS_ATTENTION_TILES_INL_H_
#undef HARNESS_KERNELS_ATTENTION_TILES_INL_H_
#else
#define HARNESS_KERNELS_ATTENTION_TILES_INL_H_
#endif

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <vector>

#include "harness/kernels/attention.h"
#include "harness/kernels/panel-inl.h"
#include "harness/kernels/panel_operands-inl.h"
#include "harness/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ablate::kernels::HWY_NAMESPACE {

inline constexpr int64_t kChunk = 96;

// Up to so many keys, a head's rows are used where they lie. Beyond that, rows a whole layer apart
// would evict each other from the first-level cache, and a dense copy pays.
inline constexpr int64_t kMaxKeysInPlace = 64;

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

}  // namespace ablate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // HARNESS_KERNELS_ATTENTION_TILES_INL_H_
