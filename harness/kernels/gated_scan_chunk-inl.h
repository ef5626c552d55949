// What both passes of the gated scan need of a chunk. With S the state before it, a_i the decays
// and D(i, j) = a_(j+1) ⋯ a_i, a vector r reads this from the state at step i:
//
//   Sᵀ (D(i, -1) r) + Σ_j (r · D(i, j) k_j) u_j,   where u_j is what step j writes.
//
// The queries read so over j ≤ i, and the delta rule's erasers, -k, over j < i. Each D is a product
// of decays and never a quotient, so none overflows however strong the decay is.

#if defined(HARNESS_KERNELS_GATED_SCAN_CHUNK_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef HARNESS_KERNELS_GATED_SCAN_CHUNK_INL_H_
#undef HARNESS_KERNELS_GATED_SCAN_CHUNK_INL_H_
#else
#define HARNESS_KERNELS_GATED_SCAN_CHUNK_INL_H_
#endif

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "harness/kernels/gated_scan.h"
#include "harness/kernels/scan_tile-inl.h"
#include "harness/kernels/simd-inl.h"
#include "hwy/aligned_allocator.h"

HWY_BEFORE_NAMESPACE();
namespace ablate::kernels::HWY_NAMESPACE {

// What the forward pass leaves of a chunk. The last two are the delta rule's.
struct ScanRecord {
  ScanRecord(const GatedScanProblem& p, float* data)
      : state{data, p.value_step()},
        query_scores{state[p.key_width], kScanChunk},
        eraser_scores{query_scores[kScanChunk], kScanChunk},
        errors{p.erases ? eraser_scores[kScanChunk] : nullptr, p.value_step()} {}

  Tile state;                        // before the chunk
  Tile query_scores, eraser_scores;  // r_i · D(i, j) k_j
  Tile errors;                       // u_i / β_i
};

class ScanChunk {
 protected:
  explicit ScanChunk(const GatedScanProblem& problem) : p_(problem) {}

  // Zeros, which last as long as this object.
  Tile NewTile(int64_t rows, int64_t step) {
    float* data = memory_.emplace_back(hwy::AllocateAligned<float>(rows * step)).get();
    std::fill_n(data, rows * step, 0.0F);
    return {data, step};
  }
  Tile NewKeyTile() { return NewTile(kScanChunk, p_.key_step()); }
  Tile NewValueTile() { return NewTile(kScanChunk, p_.value_step()); }

  int64_t ChunksOf(int64_t row) const {
    return (p_.span.Tokens(row) * p_.steps + kScanChunk - 1) / kScanChunk;
  }

  HWY_NOINLINE void Load(int64_t row, int64_t head, int64_t chunk) {
    count_ = std::min(kScanChunk, p_.span.Tokens(row) * p_.steps - chunk * kScanChunk);
    Locate(row, head, chunk);
    const int64_t width = p_.key_width;
    const Tile queries = queries_;  // copies, which stores cannot alias
    const Tile keys = keys_;
    for (int64_t i = 0; i < count_; ++i) {
      const Places at = places_[i];
      LoadRow(at.q < 0 ? nullptr : p_.q + at.q * width, width, p_.scale, queries, i);
      LoadRow(p_.k + at.k * width, width, 1, keys, i);
    }
    LoadDecays();
    ApplyDecays();
  }

  // A step's rows in the arrays. A token decays at its first step and reads at its last; at the
  // others those places are negative.
  struct Places {
    int64_t q, y, k, v, decay;
  };

  const GatedScanProblem p_;
  const bool by_channel_ = p_.decay_width > 1;
  std::vector<hwy::AlignedFreeUniquePtr<float[]>> memory_;
  int64_t count_ = 0;
  std::array<Places, kScanChunk> places_{};
  const Tile queries_ = NewKeyTile(), keys_ = NewKeyTile(), erasers_ = NewKeyTile();
  const Tile decays_ = NewKeyTile();                                        // a_i
  const Tile from_start_ = NewKeyTile();                                    // D(i, -1)
  const Tile to_end_ = NewKeyTile();                                        // D(last, i)
  const Tile start_queries_ = NewKeyTile(), start_erasers_ = NewKeyTile();  // times from_start_
  const Tile end_keys_ = NewKeyTile();                                      // times to_end_
  const Tile between_ = NewTile(kScanChunk, kScanChunk);  // D(i, j), unless by_channel_

 private:
  void Locate(int64_t row, int64_t head, int64_t chunk) {
    const int64_t key_head = head / (p_.heads / p_.key_heads);
    int64_t token = p_.span.Position(row, chunk * kScanChunk / p_.steps);
    int64_t step = chunk * kScanChunk % p_.steps;
    for (int64_t i = 0; i < count_; ++i) {
      const bool last = step + 1 == p_.steps;
      places_[i] = {.q = last ? token * p_.key_heads + key_head : -1,
                    .y = last ? token * p_.heads + head : -1,
                    .k = (token * p_.steps + step) * p_.key_heads + key_head,
                    .v = (token * p_.steps + step) * p_.heads + head,
                    .decay = step == 0 && p_.decay_width > 0 ? token * p_.heads + head : -1};
      step = last ? 0 : step + 1;
      if (last) token += p_.span.reversed ? -1 : 1;
    }
  }

  void LoadDecays() {
    const Tile decays = decays_;
    const int64_t count = count_;
    if (by_channel_) {
      for (int64_t i = 0; i < count; ++i) {
        const int64_t at = places_[i].decay;
        LoadRow(at < 0 ? nullptr : p_.log_decay + at * p_.key_width, p_.key_width, 1, decays, i);
        for (int64_t c = 0; c < decays.step; c += kLanes) decays.Set(i, c, Exp(decays.Get(i, c)));
      }
      return;
    }
    std::array<float, kScanChunk> each{};
    for (int64_t i = 0; i < count; ++i) {
      if (places_[i].decay >= 0) each[i] = p_.log_decay[places_[i].decay];
    }
    for (int64_t j = 0; j < kScanChunk; j += kLanes) {
      hn::StoreU(Exp(hn::LoadU(kFloats, &each[j])), kFloats, &each[j]);
    }
    for (int64_t i = 0; i < count; ++i) {
      for (int64_t c = 0; c < decays.step; c += kLanes) decays.Set(i, c, Splat(each[i]));
    }
    for (int64_t j = 0; j < kScanChunk; j += kLanes) {
      Vector product = Splat(1);
      for (int64_t i = 0; i < count; ++i) {
        product =
            hn::MaskedMulOr(product, hn::Iota(kFloats, j) < Splat(i), product, Splat(each[i]));
        between_.Set(i, j, product);
      }
    }
  }

  void ApplyDecays() {
    const int64_t count = count_;
    const int64_t step = keys_.step;
    for (int64_t c = 0; c < step; c += kLanes) {
      Vector product = Splat(1);
      for (int64_t i = 0; i < count; ++i) {
        const int64_t at = i * step + c;
        product *= decays_.Get(0, at);
        from_start_.Set(0, at, product);
        start_queries_.Set(0, at, queries_.Get(0, at) * product);
        if (!p_.erases) continue;
        const Vector eraser = hn::Neg(keys_.Get(0, at));
        erasers_.Set(0, at, eraser);
        start_erasers_.Set(0, at, eraser * product);
      }
      product = Splat(1);
      for (int64_t i = count - 1; i >= 0; --i) {
        const int64_t at = i * step + c;
        to_end_.Set(0, at, product);
        end_keys_.Set(0, at, keys_.Get(0, at) * product);
        product *= decays_.Get(0, at);
      }
    }
  }
};

}  // namespace ablate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // HARNESS_KERNELS_GATED_SCAN_CHUNK_INL_H_
