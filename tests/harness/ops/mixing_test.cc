// The ops that mix positions without a softmax.

#include <algorithm>

#include "gtest/gtest.h"
#include "harness/ops/convolution.h"
#include "harness/ops/linear_attention.h"
#include "harness/ops/offsets.h"
#include "tests/harness/ops/op_checker.h"

namespace ablate {
namespace {

struct Stretch {
  int64_t first, count;
};

// Of 7 positions, with 4 taps: causal, centred, one step of decoding, and wholly outside at the
// end.
constexpr Stretch kStretches[] = {{-3, 7}, {-2, 7}, {3, 1}, {4, 5}};

// Σ_r weight(r) · x[row, first + t + r, channel]
double Taps(const Doubles& x, const int64_t* at, int64_t first,
            const std::function<double(int64_t)>& weight) {
  double sum = 0;
  for (int64_t r = 0; r < 4; ++r) {
    const int64_t t = first + at[1] + r;
    if (t >= 0 && t < x.shape[1]) sum += weight(r) * x({at[0], t, at[2]});
  }
  return sum;
}

TEST(Convolve, MatchesItsTwin) {
  for (const Stretch s : kStretches) {
    CheckOp({.inputs = {{2, 7, 19}, {4, 19}},
             .op = [=](const Tensors& in) { return Convolve(in[0], in[1], s.first, s.count); },
             .twin =
                 [=](const Twins& in) {
                   return Tabulate({2, s.count, 19}, [&](const int64_t* at) {
                     return Taps(in[0], at, s.first, [&](int64_t r) { return in[1]({r, at[2]}); });
                   });
                 }});
  }
}

TEST(ConvolveDynamically, MatchesItsTwin) {
  for (const Stretch s : kStretches) {
    CheckOp({.inputs = {{2, 7, 34}, {2, s.count, 2, 4}},
             .op = [=](const Tensors& in) { return ConvolveDynamically(in[0], in[1], s.first); },
             .twin =
                 [=](const Twins& in) {
                   return Tabulate({2, s.count, 34}, [&](const int64_t* at) {
                     return Taps(in[0], at, s.first,
                                 [&](int64_t r) { return in[1]({at[0], at[1], at[2] / 17, r}); });
                   });
                 }});
  }
}

int64_t Column(int64_t query, int64_t key, int64_t shift) {
  return std::clamp<int64_t>(key - query + shift, 0, 4);
}

TEST(Offsets, SpreadAndSumMatchTheirTwins) {
  for (const int64_t shift : {2, 4, -3, -20, 20}) {
    CheckOp({.inputs = {{2, 6, 5}},
             .op = [=](const Tensors& in) { return SpreadOverKeys(in[0], 9, shift); },
             .twin =
                 [=](const Twins& in) {
                   return Tabulate({2, 6, 9}, [&](const int64_t* at) {
                     return in[0]({at[0], at[1], Column(at[1], at[2], shift)});
                   });
                 }});
    CheckOp({.inputs = {{2, 6, 9}},
             .op = [=](const Tensors& in) { return SumByOffset(in[0], 5, shift); },
             .twin =
                 [=](const Twins& in) {
                   return Tabulate({2, 6, 5}, [&](const int64_t* at) {
                     double sum = 0;
                     for (int64_t j = 0; j < 9; ++j) {
                       if (Column(at[1], j, shift) == at[2]) sum += in[0]({at[0], at[1], j});
                     }
                     return sum;
                   });
                 }});
  }
}

void CheckLinearAttention(const Shape& keys, int64_t value_width) {
  const Shape values = keys.With(3, value_width);
  const auto twin = [=](const Twins& in) {
    return Tabulate(values, [&](const int64_t* at) {
      double sum = 0;
      for (int64_t j = 0; j <= at[1]; ++j) {
        double score = 0;
        for (int64_t c = 0; c < keys[3]; ++c) {
          score += in[0]({at[0], at[1], at[2], c}) * in[1]({at[0], j, at[2], c});
        }
        sum += score * in[2]({at[0], j, at[2], at[3]});
      }
      return sum;
    });
  };
  CheckOp({.inputs = {keys, keys, values},
           .op = [](const Tensors& in) { return AttendLinearly(in[0], in[1], in[2]); },
           .twin = twin});
}

TEST(AttendLinearly, MatchesTheQuadraticForm) {
  CheckLinearAttention({2, 19, 2, 3}, 5);
  CheckLinearAttention({1, 67, 1, 2}, 1);   // three chunks of the widest vectors
  CheckLinearAttention({1, 34, 1, 33}, 2);  // keys wider than a panel
  CheckLinearAttention({1, 1, 2, 4}, 4);
}

}  // namespace
}  // namespace ablate
