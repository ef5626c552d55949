// The backward pass, from the last chunk to the first. gated_scan_chunk-inl.h has the notation, and
// d_x is the gradient of x.

#include <algorithm>
#include <array>

#include "harness/kernels/gated_scan.h"
#include "harness/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "harness/kernels/gated_scan_backward.cc"
#include "hwy/foreach_target.h"

#include "harness/kernels/gated_scan_chunk-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ablate::kernels::HWY_NAMESPACE {

// Row `at` of `to` [..., width] += scale · from, if there is such a row.
HWY_INLINE void AddRow(const float* from, float scale, float* to, int64_t at, int64_t width) {
  if (to == nullptr || at < 0) return;
  to += at * width;
  ForEachVector(width, [=](auto place) HWY_ATTR {
    place.Store(hn::MulAdd(place.Load(from), Splat(scale), place.Load(to)), to);
  });
}

class ScanBackward : ScanChunk {
 public:
  ScanBackward(const GatedScanProblem& problem, const GatedScanGradients& gradients)
      : ScanChunk(problem), gradients_(gradients) {}

  // The records are this row's and head's.
  void Run(int64_t row, int64_t head, bool has_initial_state, float* records, const float* dy) {
    const int64_t chunks = ChunksOf(row);
    std::fill_n(d_state_.data, p_.key_width * d_state_.step, 0.0F);
    for (int64_t chunk = chunks - 1; chunk >= 0; --chunk) {
      const ScanRecord record(p_, records + chunk * p_.record_size());
      has_past_ = chunk > 0 || has_initial_state;
      has_future_ = chunk + 1 < chunks;
      Load(row, head, chunk);
      Recall(record, dy);
      ThroughWrites(record);

      ScaleRows(d_state_, p_.key_width, from_start_[count_ - 1], d_state_);
      std::fill_n(d_keys_.data, count_ * d_keys_.step, 0.0F);
      if (p_.erases) ThroughReading(erasers_, start_erasers_, d_values_, d_erasers_);
      ThroughReading(queries_, start_queries_, d_answers_, d_queries_);
      if (gradients_.log_decay != nullptr) ThroughDecays();
      Finish();
    }
  }

 private:
  void Recall(const ScanRecord& record, const float* dy) const {
    const int64_t width = p_.value_width;
    for (int64_t i = 0; i < count_; ++i) {
      const Places at = places_[i];
      LoadRow(at.y < 0 ? nullptr : dy + at.y * width, width, 1, d_answers_, i);
      LoadRow(p_.erases ? record.errors[i] : p_.v + at.v * width, width,
              p_.erases ? p_.beta[at.v] : 1, writes_, i);
    }
    Transpose(writes_.data, writes_.step, count_, width, 1, writes_t_.data, kScanChunk);
    if (has_past_) TransposeState(record.state, state_t_);
  }

  void TransposeState(Tile from, Tile to) const {
    Transpose(from.data, from.step, p_.key_width, p_.value_width, 1, to.data, to.step);
  }

  // Finds d_end_keys_, d_values_ and β's gradient.
  void ThroughWrites(const ScanRecord& record) const {
    const Tile d_values = d_values_;
    const int64_t count = count_;
    MultiplyTiles(count, count, record.query_scores, Left::kTransposed, d_answers_, d_values,
                  false);
    if (has_future_) {
      MultiplyTiles(count, p_.key_width, end_keys_, Left::kPlain, d_state_, d_values, true);
      TransposeState(d_state_, d_state_t_);
      MultiplyTiles(count, p_.value_width, writes_, Left::kPlain, d_state_t_, d_end_keys_, false);
    } else {
      std::fill_n(d_end_keys_.data, count * d_end_keys_.step, 0.0F);
    }
    if (!p_.erases) return;
    const Tile scores = record.eraser_scores;
    for (int64_t j = count - 1; j >= 0; --j) {
      const Vector beta = Splat(p_.beta[places_[j].v]);
      Vector d_beta = Splat(0);
      for (int64_t c = 0; c < d_values.step; c += kLanes) {
        Vector d_write = d_values.Get(j, c);
        HWY_UNROLL(4)
        for (int64_t i = count - 1; i > j; --i) {
          d_write = hn::MulAdd(Splat(scores[i][j]), d_values.Get(i, c), d_write);
        }
        d_beta = hn::MulAdd(d_write, record.errors.Get(j, c), d_beta);
        d_values.Set(j, c, d_write * beta);
      }
      if (gradients_.beta != nullptr) gradients_.beta[places_[j].v] += SumOf(d_beta);
    }
  }

  // Finds d_readers and adds to d_state_ and d_keys_, given the gradient of what was read. A step's
  // meeting with itself is left to Finish.
  void ThroughReading(Tile readers, Tile start_readers, Tile d_read, Tile d_readers) const {
    const int64_t count = count_;
    if (has_past_) {
      MultiplyTiles(p_.key_width, count, start_readers, Left::kTransposed, d_read, d_state_, true);
      MultiplyTiles(count, p_.value_width, d_read, Left::kPlain, state_t_, d_readers, false);
    }
    const Tile from_start = from_start_;
    for (int64_t at = 0; at < count * d_readers.step; at += kLanes) {
      d_readers.Set(0, at, has_past_ ? d_readers.Get(0, at) * from_start.Get(0, at) : Splat(0));
    }
    MultiplyTiles(count, p_.value_width, d_read, Left::kPlain, writes_t_, d_scores_, false);
    if (by_channel_) return ThroughScoresByChannel(readers, d_readers);
    KeepLower(d_scores_, count, between_, /*diagonal=*/false, d_products_);
    MultiplyTiles(count, count, d_products_, Left::kPlain, keys_, d_readers, true);
    MultiplyTiles(count, count, d_products_, Left::kTransposed, readers, d_keys_, true);
  }

  // Horner's rule builds each D(i, j) up.
  HWY_NOINLINE void ThroughScoresByChannel(Tile readers, Tile d_readers) const {
    const Tile d_scores = d_scores_;
    const Tile decays = decays_;
    const Tile keys = keys_;
    const Tile d_keys = d_keys_;
    const int64_t count = count_;
    for (int64_t c = 0; c < keys.step; c += kLanes) {
      for (int64_t s = 0; s < count; ++s) {
        Vector sum = Splat(0);
        for (int64_t j = 0; j < s; ++j) {
          sum = hn::MulAdd(sum, decays.Get(j, c), Splat(d_scores[s][j]) * keys.Get(j, c));
        }
        d_readers.Set(s, c, hn::MulAdd(sum, decays.Get(s, c), d_readers.Get(s, c)));
        sum = Splat(0);
        for (int64_t i = count - 1; i > s; --i) {
          sum = hn::MulAdd(Splat(d_scores[i][s]), readers.Get(i, c), sum) * decays.Get(i, c);
        }
        d_keys.Set(s, c, sum + d_keys.Get(s, c));
      }
    }
  }

  // The gradient of log a_s is the sum of the terms that cross step s: from the old state or an
  // earlier key, to the new state or a reader from s on.
  void ThroughDecays() const {
    const Tile d_logs = d_log_decays_;
    const int64_t count = count_;
    for (int64_t c = 0; c < d_logs.step; c += kLanes) {
      Vector sum = Splat(0);
      if (has_past_ && has_future_) {
        for (int64_t v = 0; v < p_.value_width; ++v) {
          sum = hn::MulAdd(state_t_.Get(v, c), d_state_t_.Get(v, c), sum);
        }
        sum *= from_start_.Get(count - 1, c);
      }
      for (int64_t at = c; at < count * d_logs.step; at += d_logs.step) {
        d_logs.Set(0, at, sum);
        sum = hn::MulAdd(end_keys_.Get(0, at), d_end_keys_.Get(0, at), sum);
      }
      sum = Splat(0);
      for (int64_t at = (count - 1) * d_logs.step + c; at >= 0; at -= d_logs.step) {
        sum += hn::MulSub(queries_.Get(0, at), d_queries_.Get(0, at),
                          keys_.Get(0, at) * (d_keys_.Get(0, at) + d_erasers_.Get(0, at)));
        d_logs.Set(0, at, sum + d_logs.Get(0, at));
      }
    }
    for (int64_t i = 0; i < count; ++i) {
      const int64_t at = places_[i].decay;
      if (by_channel_) {
        AddRow(d_logs[i], 1, gradients_.log_decay, at, p_.key_width);
      } else if (at >= 0) {
        Vector sum = Splat(0);
        for (int64_t c = 0; c < d_logs.step; c += kLanes) sum += d_logs.Get(i, c);
        gradients_.log_decay[at] += SumOf(sum);
      }
    }
  }

  // d_scores_ is still the queries'.
  void Finish() const {
    const int64_t step = keys_.step;
    for (int64_t i = 0; i < count_; ++i) {
      const Vector own = Splat(d_scores_[i][i]);
      for (int64_t at = i * step; at < (i + 1) * step; at += kLanes) {
        const Vector d_key = hn::MulAdd(d_end_keys_.Get(0, at), to_end_.Get(0, at),
                                        d_keys_.Get(0, at) - d_erasers_.Get(0, at));
        d_keys_.Set(0, at, hn::MulAdd(own, queries_.Get(0, at), d_key));
        d_queries_.Set(0, at, hn::MulAdd(own, keys_.Get(0, at), d_queries_.Get(0, at)));
      }
      AddRow(d_queries_[i], p_.scale, gradients_.q, places_[i].q, p_.key_width);
      AddRow(d_keys_[i], 1, gradients_.k, places_[i].k, p_.key_width);
      AddRow(d_values_[i], 1, gradients_.v, places_[i].v, p_.value_width);
    }
  }

  const GatedScanGradients gradients_;
  bool has_past_ = false, has_future_ = false;
  const Tile writes_ = NewValueTile(), d_answers_ = NewValueTile(), d_values_ = NewValueTile();
  const Tile d_queries_ = NewKeyTile(), d_erasers_ = NewKeyTile(), d_log_decays_ = NewKeyTile();
  const Tile d_keys_ = NewKeyTile();  // through the scores alone
  const Tile d_end_keys_ = NewKeyTile();
  const Tile d_scores_ = NewTile(kScanChunk, kScanChunk);
  const Tile d_products_ = NewTile(kScanChunk, kScanChunk);
  const Tile d_state_ = NewTile(p_.key_width, p_.value_step());
  const Tile writes_t_ = NewTile(p_.value_width, kScanChunk);
  const Tile state_t_ = NewTile(p_.value_width, p_.key_step());
  const Tile d_state_t_ = NewTile(p_.value_width, p_.key_step());  // of the state after the chunk
};

void GatedScanBackward(const GatedScanProblem& p, bool has_initial_state, float* records,
                       const float* dy, const GatedScanGradients& gradients) {
  ScanBackward scan(p, gradients);
  for (int64_t at = 0; at < p.batch * p.heads; ++at) {
    scan.Run(at / p.heads, at % p.heads, has_initial_state,
             records + at * p.chunks() * p.record_size(), dy);
  }
}

}  // namespace ablate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ablate::kernels {

HWY_EXPORT(GatedScanBackward);
void GatedScanBackward(const GatedScanProblem& problem, bool has_initial_state, float* records,
                       const float* dy, const GatedScanGradients& gradients) {
  HWY_DYNAMIC_DISPATCH(GatedScanBackward)(problem, has_initial_state, records, dy, gradients);
}

}  // namespace ablate::kernels
#endif
