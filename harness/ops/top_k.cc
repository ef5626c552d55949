#include "harness/ops/top_k.h"

#include <algorithm>

#include "absl/log/check.h"
#include "harness/kernels/arithmetic.h"
#include "harness/tensor/graph.h"
#include "harness/tensor/op.h"

namespace ablate {
namespace {

// The k best of the candidates offered so far, in order. The first k always enter, so the ids are
// valid even among NaNs.
class Leaders {
 public:
  Leaders(int64_t k, float* values, int32_t* ids) : k_(k), values_(values), ids_(ids) {}

  void Offer(float value, int32_t id) {
    if (size_ == k_ && !(value > values_[k_ - 1])) return;
    size_ = std::min(size_ + 1, k_);
    int64_t place = size_ - 1;
    for (; place > 0 && value > values_[place - 1]; --place) {
      values_[place] = values_[place - 1];
      ids_[place] = ids_[place - 1];
    }
    values_[place] = value;
    ids_[place] = id;
  }

  void OfferAll(const float* row, int64_t width) {
    for (int32_t column = 0; column < width; ++column) Offer(row[column], column);
  }

 private:
  int64_t k_, size_ = 0;
  float* values_;
  int32_t* ids_;
};

// The pair of ranks (i, j), counted from 1, has i · j - 1 pairs that are at least as good, so only
// those with i · j ≤ k can be among the best.
void ChoosePairs(const Tensor& x, int64_t k, int32_t* pairs) {
  const int64_t width = x.dim(-1);
  const Tensor scratch = Tensor::Empty({3, k});
  const Indices columns = Indices::Empty({2, k});
  float* values = scratch.data();
  int32_t* ids = columns.data();
  for (const float* row = x.data(); row < x.data() + x.size(); row += 2 * width, pairs += k) {
    Leaders(k, values, ids).OfferAll(row, width);
    Leaders(k, values + k, ids + k).OfferAll(row + width, width);
    Leaders best(k, values + 2 * k, pairs);
    for (int64_t i = 0; i < k; ++i) {
      for (int64_t j = 0; (i + 1) * (j + 1) <= k; ++j) {
        best.Offer(values[i] + values[k + j], ids[i] * width + ids[k + j]);
      }
    }
  }
}

kernels::Plane Along(const float* row) { return {const_cast<float*>(row), 0, 1}; }
kernels::Plane Repeated(const float* number) { return {const_cast<float*>(number), 0, 0}; }

// out += a · b over `width` numbers.
void AddProduct(int64_t width, kernels::Plane a, kernels::Plane b, kernels::Plane out) {
  kernels::Multiply({.columns = width, .a = a, .b = b, .out = out, .accumulate = true});
}

}  // namespace

Indices TopK(const Tensor& x, int64_t k) {
  if (IsRecording()) return Record("top_k", [&] { return TopK(x, k); }, x, k);
  const int64_t width = x.dim(-1);
  CHECK_SHAPES(k >= 1 && k <= width, "top ", k, " of ", x.shape());
  const Op op("top_k");
  const Tensor values = Tensor::Empty({k});
  return Indices::Filled(x.shape().With(-1, k), [&](std::span<int32_t> best) {
    for (int64_t row = 0; row < x.shape().rows(); ++row) {
      Leaders(k, values.data(), &best[row * k]).OfferAll(x.data() + row * width, width);
    }
    op.Freeze(best);
  });
}

BestPairs TopPairs(const Tensor& x, int64_t k) {
  if (Graph* graph = Graph::Current()) {
    const Recording paused(nullptr);
    BestPairs best = TopPairs(x, k);
    graph->Add(Graph::Node::Kind::kOp, "top_pairs", {x, k});
    graph->Define(best.pairs);
    graph->Define(best.sums);
    return best;
  }
  const int32_t width = x.dim(-1);
  CHECK_SHAPES(x.dim(-2) == 2 && k >= 1 && k <= width, "top ", k, " pairs of ", x.shape());
  const Op op("top_k");
  const Shape shape = x.shape().Without(-1).With(-1, k);
  const Indices pairs = Indices::Filled(shape, [&](std::span<int32_t> best) {
    ChoosePairs(x, k, best.data());
    op.Freeze(best);
  });
  // Calls visit(place in the result, its two places in x).
  const auto for_each = [pairs, width, k](const auto& visit) {
    const int64_t size = pairs.size();
    for (int64_t i = 0, row = 0; i < size; row += 2L * width) {
      for (const int64_t end = i + k; i < end; ++i) {
        visit(i, row + pairs.data()[i] / width, row + width + pairs.data()[i] % width);
      }
    }
  };
  const Tensor sums = Tensor::Filled(shape, [&](std::span<float> y) {
    for_each([&](int64_t i, int64_t a, int64_t b) { y[i] = x.data()[a] + x.data()[b]; });
  });
  return {pairs, op.Result(sums, {x}, [for_each, gradient = x.gradient()](const float* dy) {
            float* dx = gradient.ForAdding();
            for_each([&](int64_t i, int64_t a, int64_t b) {
              dx[a] += dy[i];
              dx[b] += dy[i];
            });
          })};
}

Tensor WeightedRows(const Tensor& table, const Indices& ids, const Tensor& weights) {
  if (IsRecording()) {
    return Record(
        "weighted_rows", [&] { return WeightedRows(table, ids, weights); }, table, ids, weights);
  }
  CHECK_SHAPES(table.shape().rank() == 2 && ids.shape() == weights.shape(), "weighted_rows of ",
               table.shape(), " by ", ids.shape(), ", ", weights.shape());
  const int64_t width = table.dim(1);
  const Op op("weighted_rows", 2.0 * ids.size() * width);
  // Calls visit(place in ids, start in the table, start in the result).
  const auto for_each = [ids, width](const auto& visit) {
    const int64_t count = ids.dim(-1);
    const int64_t size = ids.size();
    for (int64_t i = 0, to = 0; i < size; to += width) {
      for (const int64_t end = i + count; i < end; ++i) {
        if (ids.data()[i] >= 0) visit(i, ids.data()[i] * width, to);
      }
    }
  };
  const Tensor y = Tensor::Filled(ids.shape().With(-1, width), [&](std::span<float> out) {
    CHECK_LT(std::ranges::max(ids.values()), table.dim(0)) << "weighted_rows: an id is too large";
    std::ranges::fill(out, 0.0F);
    for_each([&](int64_t i, int64_t from, int64_t to) {
      AddProduct(width, Along(table.data() + from), Repeated(weights.data() + i), Along(&out[to]));
    });
  });
  return op.Result(y, {table, weights}, [=](const float* dy) {
    float* dtable = table.gradient().ForAdding();
    float* dweights = weights.gradient().ForAdding();
    for_each([&](int64_t i, int64_t from, int64_t to) {
      if (dtable != nullptr) {
        AddProduct(width, Along(dy + to), Repeated(weights.data() + i), Along(dtable + from));
      }
      if (dweights != nullptr) {
        AddProduct(width, Along(dy + to), Along(table.data() + from), Repeated(dweights + i));
      }
    });
  });
}

}  // namespace ablate
