#include "harness/ops/strided.h"

#include <algorithm>

#include "harness/kernels/arithmetic.h"

namespace ablate::strided {
namespace {

struct Axis {
  int64_t size = 1;
  std::array<int64_t, 3> steps{};  // of a, b and out
};

using Views = std::array<const View*, 3>;
using Axes = std::array<Axis, Shape::kMaxRank>;

// The axes from the innermost out, with neighbours joined where all three views allow it.
Axes Join(const Shape& shape, const Views& views) {
  Axes axes;
  int count = 0;
  for (int i = shape.rank() - 1; i >= 0; --i) {
    const Axis axis = {shape[i], {views[0]->steps[i], views[1]->steps[i], views[2]->steps[i]}};
    if (axis.size == 1) continue;
    const auto follows = [&](const Axis& inner) {
      return std::ranges::equal(axis.steps, inner.steps, {}, {},
                                [&](int64_t step) { return step * inner.size; });
    };
    if (count > 0 && follows(axes[count - 1])) {
      axes[count - 1].size *= axis.size;
    } else {
      axes[count++] = axis;
    }
  }
  return axes;
}

void ForEachPlane(void (*kernel)(const kernels::Planes&), const Shape& shape, const Views& views,
                  float scale, bool accumulate) {
  const Axes axes = Join(shape, views);
  const int64_t planes = shape.size() / (axes[0].size * axes[1].size);
  for (int64_t index = 0; index < planes; ++index) {
    const auto plane = [&](int view) {
      float* data = views[view]->data;
      for (int64_t rest = index, i = 2; rest > 0; rest /= axes[i++].size) {
        data += rest % axes[i].size * axes[i].steps[view];
      }
      return kernels::Plane{data, axes[1].steps[view], axes[0].steps[view]};
    };
    kernel({axes[1].size, axes[0].size, plane(0), plane(1), plane(2), scale, accumulate});
  }
}

}  // namespace

View Over(const float* data, const Shape& own, const Shape& whole) {
  View view = {const_cast<float*>(data), {}};
  int64_t step = 1;
  for (int back = 1; back <= own.rank(); ++back) {
    view.steps[whole.rank() - back] = own[-back] == 1 ? 0 : step;
    step *= own[-back];
  }
  return view;
}

void Multiply(const Shape& shape, const View& a, const View& b, float scale, const View& out,
              bool accumulate) {
  ForEachPlane(kernels::Multiply, shape, {&a, &b, &out}, scale, accumulate);
}

void Add(const Shape& shape, const View& a, const View& b, float scale, const View& out) {
  ForEachPlane(kernels::Add, shape, {&a, &b, &out}, scale, false);
}

Shape Broadcast(const Shape& a, const Shape& b, const char* op) {
  const Shape& shorter = a.rank() < b.rank() ? a : b;
  Shape result = a.rank() < b.rank() ? b : a;
  for (int axis = -shorter.rank(); axis < 0; ++axis) {
    CHECK_SHAPES(a[axis] == b[axis] || a[axis] == 1 || b[axis] == 1, op, ": shapes ", a, " and ", b,
                 " do not broadcast");
    result = result.With(axis, std::max(a[axis], b[axis]));
  }
  return result;
}

}  // namespace ablate::strided
