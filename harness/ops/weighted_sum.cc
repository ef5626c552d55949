#include "harness/ops/weighted_sum.h"

#include <cstdint>

#include "harness/kernels/weighted_sum.h"
#include "harness/tensor/graph.h"
#include "harness/tensor/op.h"

namespace ablate {

Tensor WeightedSum(const std::vector<Tensor>& terms, const Tensor& weights) {
  if (IsRecording()) {
    return Record("weighted_sum", [&] { return WeightedSum(terms, weights); }, terms, weights);
  }
  const Shape shape = terms.at(0).shape();
  std::vector<const float*> data;
  for (const Tensor& term : terms) {
    CHECK_SHAPES(term.shape() == shape && weights.shape() == shape.With(-1, std::ssize(terms)),
                 "weighted_sum of ", terms.size(), " terms ", term.shape(), " by ",
                 weights.shape());
    data.push_back(term.data());
  }
  const Op op("weighted_sum", 2.0 * shape.size() * std::ssize(terms));
  const Tensor y = Tensor::Empty(shape);
  if (op.computes()) kernels::SumTerms({shape.rows(), shape[-1], data, weights.data()}, y.data());
  std::vector<Tensor> inputs = terms;
  inputs.push_back(weights);
  return op.ResultOfMany(y, inputs, [=](const float* dy) {
    float* dweights = weights.gradient().ForAdding();
    for (int64_t i = 0; i < std::ssize(terms); ++i) {
      kernels::SumTermsBackward({shape.rows(), shape[-1], data, weights.data()}, i, dy,
                                terms[i].gradient().ForWriting(), dweights);
    }
  });
}

}  // namespace ablate
