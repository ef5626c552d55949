#ifndef HARNESS_OPS_STRIDED_H_
#define HARNESS_OPS_STRIDED_H_

#include <array>
#include <cstdint>

#include "harness/kernels/destination.h"
#include "harness/tensor/shape.h"

// Arithmetic over strided views, on which broadcasting, sums and changes of layout are all built.
namespace ablate::strided {

struct View {
  float* data = nullptr;
  std::array<int64_t, Shape::kMaxRank> steps{};
};

// Row-major `data` of shape `own`, seen as `whole`: axes that it lacks or has once repeat.
View Over(const float* data, const Shape& own, const Shape& whole);
inline View Over(const float* data, const Shape& shape) { return Over(data, shape, shape); }

// One number everywhere.
inline View Everywhere(const float& value) { return {const_cast<float*>(&value), {}}; }

inline constexpr float kOne = 1;

// out = scale · a · b over `shape`, or out += the same. Where `out` repeats, accumulating sums.
void Multiply(const Shape& shape, const View& a, const View& b, float scale, const View& out,
              bool accumulate);

// out = a + scale · b
void Add(const Shape& shape, const View& a, const View& b, float scale, const View& out);

inline void Copy(const Shape& shape, const View& from, const View& to, bool accumulate) {
  Multiply(shape, from, Everywhere(kOne), 1, to, accumulate);
}

// The shape to which `a` and `b` both broadcast, as in NumPy. `op` is named if they do not.
Shape Broadcast(const Shape& a, const Shape& b, const char* op);

}  // namespace ablate::strided

#endif  // HARNESS_OPS_STRIDED_H_
