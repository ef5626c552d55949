// Dynamic hyper-connections (Zhu et al. 2024). There are n streams H_i, at first copies of the
// input. A sublayer reads Σ a_i H_i, and H_j becomes Σ R_ij H_i + b_j · its result. Row i of [a | R
// | b] is trained, starting from [1 if i is the sublayer's number mod n | the identity | 1], and
// gains s · tanh(RMSNorm(H_i) W), where W starts at 0 and s at 0.01.
//
// x is the streams' mean, where the paper ends with their sum. With the others it gives the first.
// The mean keeps the stream's size, so the last matrices start as usual. The paper's norm is a
// LayerNorm with a gain.

#include <algorithm>
#include <vector>

#include "harness/model/component.h"
#include "harness/ops/lazy.h"
#include "harness/ops/restride.h"
#include "harness/ops/weighted_sum.h"

namespace ablate {
namespace {

class HyperConnection final : public Residual {
 public:
  HyperConnection(const Site& site, const Options& options)
      : count_(options.Int("streams")), norm_(site.Make<Norm>("norm")), dropout_(site) {
    site.LacksMupFormInDepth("hyper_connection");
    const int64_t n = count_;
    const int64_t read = (2 * site.layer() + (site.sublayer == Slot::kMixer ? 0 : 1)) % n;
    const Init start = Init::Custom([n, read](int64_t index, Random&) {
      const int64_t row = index / (n + 2);
      const int64_t column = index % (n + 2);
      return (column == 0 ? row == read : column == row + 1 || column == n + 1) ? 1 : 0;
    });
    fixed_ = site.Declare("connections", {n, n + 2}, start.As(ParameterRole::kGain));
    dynamic_ = site.Declare("dynamic", {site.dims.width, n + 2}, Init::Constant(0));
    scales_ = site.Declare("scales", {2}, Init::Constant(0.01));
  }

  Tensor Forward(const Tensor& x, Branch branch, Context& context) const override {
    std::vector<Tensor> streams = Streams(x, context);
    const Tensor connections = Connections(streams);  // [batch, length, n + 2, n]
    const Shape by_stream = x.shape().With(-1, count_);
    const Tensor input = WeightedSum(streams, Slice(connections, 2, 0, 1).Reshaped(by_stream));
    streams.push_back(dropout_(branch(norm_(input)), context));

    // For each new stream, the weights of the old ones and of the result.
    const Tensor writes = Slice(connections, 2, count_ + 1, 1).Reshaped(by_stream.Appended(1));
    const Tensor weights = Concat(Slice(connections, 2, 1, count_), writes, 3);
    const Shape by_term = x.shape().With(-1, count_ + 1);
    context.streams.clear();
    for (int64_t j = 1; j < count_; ++j) {
      context.streams.push_back(WeightedSum(streams, Slice(weights, 2, j, 1).Reshaped(by_term)));
    }
    return WeightedSum(streams, (Sum(weights, 2) * (1.0 / count_)).Reshaped(by_term));
  }

 private:
  std::vector<Tensor> Streams(const Tensor& x, const Context& context) const {
    std::vector<Tensor> streams(count_, x);
    if (std::ssize(context.streams) != count_ - 1) return streams;
    std::ranges::copy(context.streams, streams.begin() + 1);
    std::vector<double> weights(count_, -1);
    weights[0] = static_cast<double>(count_);
    streams[0] = WeightedSum(streams, Expand(Constant("first_from_mean", {count_}, weights),
                                             x.shape().With(-1, count_)));
    return streams;
  }

  Tensor Connections(const std::vector<Tensor>& streams) const {
    Tensor rows;
    for (const Tensor& stream : streams)
      rows = Concat(rows, MatMul(RmsNormalize(stream, {}, 1e-6), dynamic_), -1);
    const Tensor scales = Concat(Full({count_, count_ + 1}, 1) * Slice(scales_, 0, 0, 1),
                                 Full({count_, 1}, 1) * Slice(scales_, 0, 1, 1), 1);
    const Lazy change = Apply(Function::kTanh, Lazy(SplitHeads(rows, count_))) * Lazy(scales);
    return SwapAxes((Lazy(Tensor(fixed_)) + change).Evaluate(), 2, 3);
  }

  int64_t count_;
  Part<Norm> norm_;
  Dropout dropout_;
  Parameter fixed_, dynamic_, scales_;
};

const bool kRegistered = Register<HyperConnection>(
    {.name = "hyper_connection",
     .summary =
         "Several streams, which each sublayer reads, mixes and writes with trained weights.",
     .options = {{"streams", OptionType::kInt, "4", "How many.", 2, 16}}});

}  // namespace
}  // namespace ablate
