#include "harness/kernels/convolution.h"

#include <algorithm>

#include "harness/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "harness/kernels/convolution.cc"
#include "hwy/foreach_target.h"

#include "harness/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ablate::kernels::HWY_NAMESPACE {

// An output position, and those of its taps that fall inside x.
struct Reach {
  int64_t output;  // counted over the whole batch
  int64_t input;   // likewise; where tap 0 reads
  int64_t first_tap, end_tap;
};

template <typename Visit>
HWY_INLINE void ForEachOutput(const Convolution& p, const Visit& visit) {
  for (int64_t row = 0; row < p.batch; ++row) {
    for (int64_t t = 0; t < p.outputs; ++t) {
      const int64_t start = p.first + t;
      visit(Reach{row * p.outputs + t, row * p.inputs + start, std::max<int64_t>(0, -start),
                  std::min(p.taps, p.inputs - start)});
    }
  }
}

// Tap r's weights start at p.w + r · tap_step.
void Slide(const Convolution& problem, int64_t tap_step, Destination y) {
  const Convolution p = problem;  // a copy, which stores cannot alias
  ForEachOutput(p, [&](const Reach at) HWY_ATTR {
    ForEachVector(p.width, [&](auto place) HWY_ATTR {
      Vector sum = Splat(0);
      for (int64_t r = at.first_tap; r < at.end_tap; ++r) {
        sum = hn::MulAdd(place.Load(p.w + r * tap_step), place.Load(p.x + (at.input + r) * p.width),
                         sum);
      }
      place.Write(sum, y.data + at.output * p.width, y.accumulate);
    });
  });
}

// Nearly every short convolution has four taps, whose inputs then stay in registers.
constexpr int64_t kShortTaps = 4;
constexpr int64_t kStretch = 32;  // positions that are done for all channels before the next

// Four neighbouring positions of some channels. Those outside the sequence are zero.
template <typename Place>
struct Window {
  HWY_INLINE Window(Place channels, const float* sequence, int64_t positions, int64_t step,
                    int64_t start)
      : place(channels), from(sequence), length(positions), width(step), next(start) {
    for (int64_t i = 1; i < kShortTaps; ++i) Advance();
  }

  HWY_INLINE void Advance() {
    v0 = v1;
    v1 = v2;
    v2 = v3;
    v3 = static_cast<uint64_t>(next) < static_cast<uint64_t>(length)
             ? place.Load(from + next * width)
             : Splat(0);
    ++next;
  }

  HWY_INLINE Vector Dot(Vector w0, Vector w1, Vector w2, Vector w3) const {
    return hn::MulAdd(w3, v3, hn::MulAdd(w2, v2, hn::MulAdd(w1, v1, w0 * v0)));
  }

  Place place;
  const float* from;
  int64_t length, width, next;
  Vector v0 = Splat(0), v1 = Splat(0), v2 = Splat(0), v3 = Splat(0);
};

// Calls visit(row, begin, end, place, w0, w1, w2, w3) for stretches of `length` positions.
template <typename Visit>
HWY_INLINE void ForEachStretch(const Convolution& p, int64_t length, const Visit& visit) {
  for (int64_t row = 0; row < p.batch; ++row) {
    for (int64_t begin = 0; begin < length; begin += kStretch) {
      ForEachVector(p.width, [&](auto place) HWY_ATTR {
        visit(row, begin, std::min(length, begin + kStretch), place, place.Load(p.w),
              place.Load(p.w + p.width), place.Load(p.w + 2 * p.width),
              place.Load(p.w + 3 * p.width));
      });
    }
  }
}

void Convolve(const Convolution& problem, float* y) {
  const Convolution p = problem;
  if (p.taps != kShortTaps) return Slide(p, p.width, {y});
  ForEachStretch(p, p.outputs,
                 [&](int64_t row, int64_t begin, int64_t end, auto place, Vector w0, Vector w1,
                     Vector w2, Vector w3) HWY_ATTR {
                   Window x(place, p.x + row * p.inputs * p.width, p.inputs, p.width,
                            p.first + begin);
                   for (int64_t t = begin; t < end; ++t) {
                     x.Advance();
                     PrefetchLine(y + (row * p.outputs + t + kStretch) * p.width + place.at);
                     place.Store(x.Dot(w0, w1, w2, w3), y + (row * p.outputs + t) * p.width);
                   }
                 });
}

// Input t meets dy[t - first - r] through tap r, so one window serves both gradients.
void ShortBackward(const Convolution& problem, const float* dy, Destination dx, float* dw) {
  const Convolution p = problem;
  ForEachStretch(p, p.inputs,
                 [&](int64_t row, int64_t begin, int64_t end, auto place, Vector w0, Vector w1,
                     Vector w2, Vector w3) HWY_ATTR {
                   Window slopes(place, dy + row * p.outputs * p.width, p.outputs, p.width,
                                 begin - p.first - (kShortTaps - 1));
                   Vector d0 = Splat(0), d1 = Splat(0), d2 = Splat(0), d3 = Splat(0);
                   for (int64_t at = (row * p.inputs + begin) * p.width, t = begin; t < end;
                        ++t, at += p.width) {
                     slopes.Advance();
                     PrefetchLine(p.x + at + place.at + kStretch * p.width);
                     const Vector x = place.Load(p.x + at);
                     d0 = hn::MulAdd(x, slopes.v3, d0);
                     d1 = hn::MulAdd(x, slopes.v2, d1);
                     d2 = hn::MulAdd(x, slopes.v1, d2);
                     d3 = hn::MulAdd(x, slopes.v0, d3);
                     place.Write(slopes.Dot(w3, w2, w1, w0), dx.data + at, dx.accumulate);
                   }
                   place.Write(d0, dw, true);
                   place.Write(d1, dw + p.width, true);
                   place.Write(d2, dw + 2 * p.width, true);
                   place.Write(d3, dw + 3 * p.width, true);
                 });
}

void ConvolveBackward(const Convolution& problem, const float* dy, Destination dx, float* dw) {
  const Convolution p = problem;
  if (p.taps == kShortTaps && dx.data != nullptr && dw != nullptr)
    return ShortBackward(p, dy, dx, dw);
  if (dx.data != nullptr) {
    // dx is dy convolved with the taps in reverse.
    const int64_t last = p.taps - 1;
    Slide(
        {p.batch, p.outputs, p.inputs, p.width, p.taps, -p.first - last, dy, p.w + last * p.width},
        -p.width, dx);
  }
  if (dw == nullptr) return;
  ForEachOutput(p, [&](const Reach at) HWY_ATTR {
    ForEachVector(p.width, [&](auto place) HWY_ATTR {
      const Vector slope = place.Load(dy + at.output * p.width);
      for (int64_t r = at.first_tap; r < at.end_tap; ++r) {
        float* sums = dw + r * p.width;
        place.Store(hn::MulAdd(slope, place.Load(p.x + (at.input + r) * p.width), place.Load(sums)),
                    sums);
      }
    });
  });
}

void ConvolveDynamically(const Convolution& problem, int64_t groups, float* y) {
  const Convolution p = problem;
  const int64_t run = p.width / groups;
  ForEachOutput(p, [&](const Reach at) HWY_ATTR {
    for (int64_t group = 0; group < groups; ++group) {
      const float* w = p.w + (at.output * groups + group) * p.taps;
      const float* x = p.x + group * run;
      ForEachVector(run, [&](auto place) HWY_ATTR {
        Vector sum = Splat(0);
        for (int64_t r = at.first_tap; r < at.end_tap; ++r) {
          sum = hn::MulAdd(Splat(w[r]), place.Load(x + (at.input + r) * p.width), sum);
        }
        place.Store(sum, y + at.output * p.width + group * run);
      });
    }
  });
}

// One group's part of the gradient of the weights.
HWY_INLINE void AddToTaps(const Convolution& p, const Reach& at, int64_t run, const float* x,
                          const float* dy, float* dw) {
  for (int64_t r = at.first_tap; r < at.end_tap; ++r) {
    Vector sum = Splat(0);
    ForEachVector(run, [&](auto place) HWY_ATTR {
      sum = hn::MulAdd(place.Load(dy), place.Load(x + (at.input + r) * p.width), sum);
    });
    dw[r] += SumOf(sum);
  }
}

void ConvolveDynamicallyBackward(const Convolution& problem, int64_t groups, const float* dy,
                                 Destination dx, float* dw) {
  const Convolution p = problem;
  const int64_t run = p.width / groups;
  if (dw != nullptr) {
    ForEachOutput(p, [&](const Reach at) HWY_ATTR {
      for (int64_t group = 0; group < groups; ++group) {
        AddToTaps(p, at, run, p.x + group * run, dy + at.output * p.width + group * run,
                  dw + (at.output * groups + group) * p.taps);
      }
    });
  }
  if (dx.data == nullptr) return;
  // In reverse, x's positions are the outputs, and tap r reads dy through that place's tap last -
  // r.
  const int64_t last = p.taps - 1;
  ForEachOutput({p.batch, p.outputs, p.inputs, p.width, p.taps, -p.first - last},
                [&](const Reach at) HWY_ATTR {
                  for (int64_t group = 0; group < groups; ++group) {
                    ForEachVector(run, [&](auto place) HWY_ATTR {
                      Vector sum = Splat(0);
                      for (int64_t r = at.first_tap; r < at.end_tap; ++r) {
                        const int64_t source = (at.input + r) * groups + group;
                        sum = hn::MulAdd(Splat(p.w[source * p.taps + last - r]),
                                         place.Load(dy + source * run), sum);
                      }
                      place.Write(sum, dx.data + at.output * p.width + group * run, dx.accumulate);
                    });
                  }
                });
}

}  // namespace ablate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ablate::kernels {

HWY_EXPORT(Convolve);
void Convolve(const Convolution& problem, float* y) { HWY_DYNAMIC_DISPATCH(Convolve)(problem, y); }

HWY_EXPORT(ConvolveBackward);
void ConvolveBackward(const Convolution& problem, const float* dy, Destination dx, float* dw) {
  HWY_DYNAMIC_DISPATCH(ConvolveBackward)(problem, dy, dx, dw);
}

HWY_EXPORT(ConvolveDynamically);
void ConvolveDynamically(const Convolution& problem, int64_t groups, float* y) {
  HWY_DYNAMIC_DISPATCH(ConvolveDynamically)(problem, groups, y);
}

HWY_EXPORT(ConvolveDynamicallyBackward);
void ConvolveDynamicallyBackward(const Convolution& problem, int64_t groups, const float* dy,
                                 Destination dx, float* dw) {
  HWY_DYNAMIC_DISPATCH(ConvolveDynamicallyBackward)(problem, groups, dy, dx, dw);
}

}  // namespace ablate::kernels
#endif
