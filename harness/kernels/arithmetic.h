#ifndef HARNESS_KERNELS_ARITHMETIC_H_
#define HARNESS_KERNELS_ARITHMETIC_H_

#include <cstdint>

#include "harness/kernels/destination.h"

namespace ablate::kernels {

// Element (row, column) is data[row * row_step + column * step]. A step of 0 repeats a value.
struct Plane {
  float* data = nullptr;
  int64_t row_step = 0;
  int64_t step = 1;
};

struct Planes {
  int64_t rows = 1;
  int64_t columns = 0;
  Plane a, b, out;
  float scale = 1;
  bool accumulate = false;
};

// out = scale · a · b, or out += the same. Where `out` repeats, accumulating sums over that axis.
void Multiply(const Planes& planes);

// out = a + scale · b, or out += the same.
void Add(const Planes& planes);

// sums [width] += Σ_row x[row]
void SumRows(const float* x, int64_t rows, int64_t width, float* sums);

// out[row] = table[ids[row]], or zeros for a negative id. Rows have `width` floats.
void GatherRows(const float* table, const int32_t* ids, int64_t rows, int64_t width, float* out);

// table[ids[row]] += in[row], skipping negative ids.
void ScatterRows(const float* in, const int32_t* ids, int64_t rows, int64_t width, float* table);

// Rotates each pair (x[2m], x[2m+1]) by an angle whose cosine stands twice in `cosines`, and whose
// sine stands in `sines` as (-sin, sin). `direction` is 1, or -1 to rotate back.
// x: [batch, length, heads, width]; tables: [length, width].
struct Rotation {
  int64_t batch, length, heads, width;
  const float* cosines;
  const float* sines;
};
void Rotate(const Rotation& rotation, float direction, const float* x, Destination out);

// out [rows, columns]: uniform on [0, 1), from each row's key. With a `dropout` rate above 0: the
// factors of dropout instead, 0 or 1 / (1 - rate).
void KeyedNoise(const int32_t* keys, int64_t rows, int64_t columns, float dropout, float* out);

}  // namespace ablate::kernels

#endif  // HARNESS_KERNELS_ARITHMETIC_H_
