#include "harness/kernels/arithmetic.h"

#include <algorithm>

#include "harness/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "harness/kernels/arithmetic.cc"
#include "hwy/foreach_target.h"

#include "harness/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ablate::kernels::HWY_NAMESPACE {

template <bool kProduct, typename T>
HWY_INLINE T Combine(T a, T b, T scale) {
  return kProduct ? scale * a * b : a + scale * b;
}

template <bool kProduct>
void CombineScalars(const Planes& p) {
  for (int64_t row = 0; row < p.rows; ++row) {
    for (int64_t column = 0; column < p.columns; ++column) {
      const auto at = [&](const Plane& x) -> float& {
        return x.data[row * x.row_step + column * x.step];
      };
      at(p.out) = (p.accumulate ? at(p.out) : 0) + Combine<kProduct>(at(p.a), at(p.b), p.scale);
    }
  }
}

template <bool kProduct, bool kRepeatA, bool kRepeatB>
void CombineVectors(const Planes& planes) {
  const Planes p = planes;  // a copy, which stores cannot alias
  const Vector scale = Splat(p.scale);
  for (int64_t row = 0; row < p.rows; ++row) {
    const float* a = p.a.data + row * p.a.row_step;
    const float* b = p.b.data + row * p.b.row_step;
    float* out = p.out.data + row * p.out.row_step;
    const Vector first_a = Splat(*a);
    const Vector first_b = Splat(*b);
    const auto value = [&](auto place) HWY_ATTR {
      return Combine<kProduct>(kRepeatA ? first_a : place.Load(a),
                               kRepeatB ? first_b : place.Load(b), scale);
    };
    if (p.out.step == 1) {
      ForEachVector(p.columns,
                    [&](auto place) HWY_ATTR { place.Write(value(place), out, p.accumulate); });
    } else {
      Vector sum = Splat(0);
      ForEachVector(p.columns, [&](auto place) HWY_ATTR { sum += place.Fill(value(place), 0); });
      *out = (p.accumulate ? *out : 0) + SumOf(sum);
    }
  }
}

template <bool kProduct>
void CombinePlanes(const Planes& p) {
  const auto [least, most] = std::minmax({p.a.step, p.b.step, p.out.step});
  if (least < 0 || most > 1) return CombineScalars<kProduct>(p);
  if (p.a.step == 0 && p.b.step == 0) return CombineVectors<kProduct, true, true>(p);
  if (p.a.step == 0) return CombineVectors<kProduct, true, false>(p);
  if (p.b.step == 0) return CombineVectors<kProduct, false, true>(p);
  CombineVectors<kProduct, false, false>(p);
}

void Multiply(const Planes& planes) { CombinePlanes<true>(planes); }
void Add(const Planes& planes) { CombinePlanes<false>(planes); }

void SumRows(const float* x, int64_t rows, int64_t width, float* sums) {
  for (; rows >= 4; rows -= 4, x += 4 * width) {
    ForEachVector(width, [&](auto place) HWY_ATTR {
      const auto row = [&](int i) HWY_ATTR { return place.Load(x + i * width); };
      place.Write((row(0) + row(1)) + (row(2) + row(3)), sums, true);
    });
  }
  for (; rows > 0; --rows, x += width) {
    ForEachVector(width, [&](auto place) HWY_ATTR { place.Write(place.Load(x), sums, true); });
  }
}

void GatherRows(const float* table, const int32_t* ids, int64_t rows, int64_t width, float* out) {
  for (int64_t row = 0; row < rows; ++row, out += width) {
    if (ids[row] < 0) {
      std::fill_n(out, width, 0.0F);
    } else {
      const float* from = table + ids[row] * width;
      ForEachVector(width, [&](auto place) HWY_ATTR { place.Store(place.Load(from), out); });
    }
  }
}

void ScatterRows(const float* in, const int32_t* ids, int64_t rows, int64_t width, float* table) {
  for (int64_t row = 0; row < rows; ++row, in += width) {
    if (ids[row] < 0) continue;
    float* to = table + ids[row] * width;
    ForEachVector(width, [&](auto place) HWY_ATTR { place.Write(place.Load(in), to, true); });
  }
}

void Rotate(const Rotation& rotation, float direction, const float* x, Destination out) {
  const Rotation r = rotation;
  for (int64_t token = 0; token < r.batch * r.length; ++token) {
    const float* cosines = r.cosines + token % r.length * r.width;
    const float* sines = r.sines + token % r.length * r.width;
    for (int64_t head = 0; head < r.heads; ++head, x += r.width, out.data += r.width) {
      ForEachVector(r.width, [&](auto place) HWY_ATTR {
        const Vector v = place.Load(x);
        const Vector turned = hn::Reverse2(kFloats, v) * place.Load(sines) * Splat(direction);
        place.Write(hn::MulAdd(v, place.Load(cosines), turned), out.data, out.accumulate);
      });
    }
  }
}

void KeyedNoise(const int32_t* keys, int64_t rows, int64_t columns, float dropout, float* out) {
  for (int64_t row = 0; row < rows; ++row, out += columns) {
    const auto key = hn::Set(kWords, static_cast<uint32_t>(keys[row]));
    ForEachVector(columns, [&](auto place) HWY_ATTR {
      const Vector uniform = KeyedUniform(key, hn::Iota(kWords, place.at));
      place.Store(dropout > 0 ? DropoutFactor(uniform, dropout) : uniform, out);
    });
  }
}

}  // namespace ablate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ablate::kernels {

HWY_EXPORT(Multiply);
void Multiply(const Planes& planes) { HWY_DYNAMIC_DISPATCH(Multiply)(planes); }

HWY_EXPORT(Add);
void Add(const Planes& planes) { HWY_DYNAMIC_DISPATCH(Add)(planes); }

HWY_EXPORT(SumRows);
void SumRows(const float* x, int64_t rows, int64_t width, float* sums) {
  HWY_DYNAMIC_DISPATCH(SumRows)(x, rows, width, sums);
}

HWY_EXPORT(GatherRows);
void GatherRows(const float* table, const int32_t* ids, int64_t rows, int64_t width, float* out) {
  HWY_DYNAMIC_DISPATCH(GatherRows)(table, ids, rows, width, out);
}

HWY_EXPORT(ScatterRows);
void ScatterRows(const float* in, const int32_t* ids, int64_t rows, int64_t width, float* table) {
  HWY_DYNAMIC_DISPATCH(ScatterRows)(in, ids, rows, width, table);
}

HWY_EXPORT(Rotate);
void Rotate(const Rotation& rotation, float direction, const float* x, Destination out) {
  HWY_DYNAMIC_DISPATCH(Rotate)(rotation, direction, x, out);
}

HWY_EXPORT(KeyedNoise);
void KeyedNoise(const int32_t* keys, int64_t rows, int64_t columns, float dropout, float* out) {
  HWY_DYNAMIC_DISPATCH(KeyedNoise)(keys, rows, columns, dropout, out);
}

}  // namespace ablate::kernels
#endif
