// The forward pass, chunk by chunk. gated_scan_chunk-inl.h has the notation.

#include "harness/kernels/gated_scan.h"

#include <algorithm>

#include "harness/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "harness/kernels/gated_scan.cc"
#include "hwy/foreach_target.h"

#include "harness/kernels/gated_scan_chunk-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ablate::kernels::HWY_NAMESPACE {

class ScanForward : ScanChunk {
 public:
  explicit ScanForward(const GatedScanProblem& problem) : ScanChunk(problem) {}

  // The states and records are this row's and head's.
  void Run(int64_t row, int64_t head, const float* initial_state, float* final_state,
           float* records, float* y) {
    const int64_t chunks = ChunksOf(row);
    const int64_t width = p_.value_width;
    const auto record = [&](int64_t chunk) {
      const bool kept = records != nullptr && chunk < chunks;
      return ScanRecord(p_, kept ? records + chunk * p_.record_size() : spare_record_.data);
    };
    for (int64_t c = 0; c < p_.key_width; ++c) {
      LoadRow(initial_state != nullptr ? initial_state + c * width : nullptr, width, 1,
              record(0).state, c);
    }
    for (int64_t chunk = 0; chunk < chunks; ++chunk) {
      const ScanRecord now = record(chunk);
      const bool has_past = chunk > 0 || initial_state != nullptr;
      Load(row, head, chunk);
      Transpose(keys_.data, keys_.step, count_, p_.key_width, 1, keys_t_.data, kScanChunk);
      FindWrites(now, has_past);
      Answer(now, has_past, y);
      if (chunk + 1 == chunks && final_state == nullptr) break;
      const Tile next = record(chunk + 1).state;
      ScaleRows(now.state, p_.key_width, from_start_[count_ - 1], next);
      MultiplyTiles(p_.key_width, count_, end_keys_, Left::kTransposed, writes_, next, true);
    }
    if (final_state == nullptr) return;
    const Tile last = record(chunks).state;
    CopyRows(last.data, last.step, p_.key_width, width, 1, final_state, width);
  }

 private:
  void Score(Tile readers, bool diagonal, Tile scores) const {
    if (by_channel_) {
      for (int64_t j = 0; j < count_; j += kLanes) ScoreByChannel(readers, j, scores);
    } else {
      MultiplyTiles(count_, p_.key_width, readers, Left::kPlain, keys_t_, scores, false);
    }
    KeepLower(scores, count_, by_channel_ ? Tile{} : between_, diagonal, scores);
  }

  // A product of matrices in which each key decays as the rows pass it.
  HWY_NOINLINE void ScoreByChannel(Tile readers, int64_t first_key, Tile scores) const {
    constexpr int64_t kRows = 4;
    const Tile keys = decayed_keys_t_;
    const Tile decays = decays_;
    const Vector columns = hn::Iota(kFloats, first_key);
    for (int64_t i = first_key; i < count_; i += kRows) {
      const Tile from = i == first_key ? keys_t_ : keys;
      Vector sums[kRows] = {Splat(0), Splat(0), Splat(0), Splat(0)};
      for (int64_t c = 0; c < p_.key_width; ++c) {
        Vector key = from.Get(c, first_key);
        HWY_UNROLL(4)
        for (int64_t r = 0; r < kRows; ++r) {
          key = hn::MaskedMulOr(key, columns < Splat(i + r), key, Splat(decays[i + r][c]));
          sums[r] = hn::MulAdd(Splat(readers[i + r][c]), key, sums[r]);
        }
        keys.Set(c, first_key, key);
      }
      HWY_UNROLL(4)
      for (int64_t r = 0; r < kRows; ++r) scores.Set(i + r, first_key, sums[r]);
    }
  }

  // u_i = β_i (v_i + what eraser i reads), a triangular system.
  void FindWrites(const ScanRecord& record, bool has_past) const {
    const Tile writes = writes_;
    const Tile errors = p_.erases ? record.errors : writes;
    const int64_t count = count_;
    for (int64_t i = 0; i < count; ++i) {
      LoadRow(p_.v + places_[i].v * p_.value_width, p_.value_width, 1, errors, i);
    }
    if (!p_.erases) return;
    if (has_past) {
      MultiplyTiles(count, p_.key_width, start_erasers_, Left::kPlain, record.state, errors, true);
    }
    const Tile scores = record.eraser_scores;
    Score(erasers_, /*diagonal=*/false, scores);
    for (int64_t i = 0; i < count; ++i) {
      const Vector beta = Splat(p_.beta[places_[i].v]);
      for (int64_t c = 0; c < writes.step; c += kLanes) {
        Vector error = errors.Get(i, c);
        HWY_UNROLL(4)
        for (int64_t j = 0; j < i; ++j) {
          error = hn::MulAdd(Splat(scores[i][j]), writes.Get(j, c), error);
        }
        errors.Set(i, c, error);
        writes.Set(i, c, error * beta);
      }
    }
  }

  void Answer(const ScanRecord& record, bool has_past, float* y) const {
    Score(queries_, /*diagonal=*/true, record.query_scores);
    MultiplyTiles(count_, count_, record.query_scores, Left::kPlain, writes_, answers_, false);
    if (has_past) {
      MultiplyTiles(count_, p_.key_width, start_queries_, Left::kPlain, record.state, answers_,
                    true);
    }
    for (int64_t i = 0; i < count_; ++i) {
      if (places_[i].y < 0) continue;
      const float* from = answers_[i];
      float* to = y + places_[i].y * p_.value_width;
      ForEachVector(p_.value_width,
                    [=](auto place) HWY_ATTR { place.Store(place.Load(from), to); });
    }
  }

  const Tile keys_t_ = NewTile(p_.key_width, kScanChunk);
  const Tile decayed_keys_t_ = NewTile(p_.key_width, kScanChunk);
  const Tile writes_ = NewValueTile(), answers_ = NewValueTile();
  const Tile spare_record_ = NewTile(1, p_.record_size());
};

void GatedScan(const GatedScanProblem& p, const float* initial_state, float* final_state,
               float* records, float* y) {
  ScanForward scan(p);
  const int64_t state_size = p.key_width * p.value_width;
  const int64_t width = p.heads * p.value_width;
  for (int64_t row = 0; row < p.batch; ++row) {
    std::fill(y + (row * p.span.length + p.span.Tokens(row)) * width,
              y + (row + 1) * p.span.length * width, 0.0F);
    for (int64_t head = 0; head < p.heads; ++head) {
      const int64_t at = row * p.heads + head;
      scan.Run(row, head, initial_state != nullptr ? initial_state + at * state_size : nullptr,
               final_state != nullptr ? final_state + at * state_size : nullptr,
               records != nullptr ? records + at * p.chunks() * p.record_size() : nullptr, y);
    }
  }
}

}  // namespace ablate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ablate::kernels {

HWY_EXPORT(GatedScan);
void GatedScan(const GatedScanProblem& problem, const float* initial_state, float* final_state,
               float* records, float* y) {
  HWY_DYNAMIC_DISPATCH(GatedScan)(problem, initial_state, final_state, records, y);
}

}  // namespace ablate::kernels
#endif
