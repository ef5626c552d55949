#include "harness/run/layer_statistics.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "harness/tensor/arena.h"
#include "results/store/traces.h"

namespace ablate {
namespace {

constexpr double kIdleLoad = 0.1;         // of an even share
constexpr int64_t kMaxListedLoads = 256;  // over all layers
constexpr int64_t kValuesOfEachTensor = 512;

struct Ratio {
  double sum = 0;
  double count = 0;
};

class LayerWatcher {
 public:
  explicit LayerWatcher(const Model& model) : layers_(model.config().layers) {
    context.on_scores = std::bind_front(&LayerWatcher::OnScores, this);
    context.on_attention = std::bind_front(&LayerWatcher::OnWeights, this);
    context.on_routing = std::bind_front(&LayerWatcher::OnRouting, this);
  }

  // Padding is left out. A layer that is shorter than its stack's input has its share of it.
  void OnStack(const StackResult& result, Side side, const Sequences& input) {
    for (size_t layer = 1; layer < result.layers.size(); ++layer) {
      const Tensor& x = result.layers[layer];
      Ratio squares;
      for (int64_t row = 0; row < x.dim(0); ++row) {
        const int64_t length = (input.lengths[row] * x.dim(1) + input.length - 1) / input.length;
        for (const double value : x.values().subspan(row * x.dim(1) * x.dim(2), length * x.dim(2)))
          squares.sum += value * value;
        squares.count += static_cast<double>(length * x.dim(2));
      }
      found_[absl::StrCat(kActivationTrace, side == Side::kEncoder ? "/encoder." : "/decoder.",
                          layer - 1)] = std::sqrt(squares.sum / squares.count);
    }
  }

  LayerStatistics Finish() {
    for (const auto& [name, entropy] : entropies_) {
      if (entropy.count > 0) found_[name] = entropy.sum / entropy.count;
    }
    return std::move(found_);
  }

  Context context;

 private:
  // A shared block has one path, and a layer for each use.
  std::string Name(std::string_view statistic, std::string_view path) const {
    return absl::StrCat(statistic, "/", path.substr(0, path.find('.')), ".", context.layer,
                        absl::StrContains(path, "cross_attention") ? ".cross" : "");
  }

  // x: [batch, heads, queries, keys]
  void ForEachQuery(const Tensor& x, auto visit) const {
    for (int64_t line = 0; line < x.shape().rows(); ++line) {
      if (line % x.dim(2) < context.lengths.data()[line / (x.dim(1) * x.dim(2))])
        visit(x.values().subspan(line * x.dim(3), x.dim(3)));
    }
  }

  // The most entropy that a query can have is the logarithm of the keys that it sees.
  void OnScores(std::string_view path, const Tensor& scores) {
    double& largest = found_.try_emplace(Name(kScoreTrace, path), -HUGE_VAL).first->second;
    Ratio& entropy = entropies_[Name(kEntropyTrace, path)];
    ForEachQuery(scores, [&](std::span<const float> line) {
      largest = std::max<double>(largest, std::ranges::max(line));
      entropy.count +=
          std::log(std::max(1L, std::ssize(line) - std::ranges::count(line, -HUGE_VALF)));
    });
  }

  // Some variants' weights are negative, or do not add up to one.
  void OnWeights(std::string_view path, const Tensor& weights) {
    Ratio& entropy = entropies_[Name(kEntropyTrace, path)];
    ForEachQuery(weights, [&](std::span<const float> line) {
      float total = 0;
      float sum = 0;
      for (const float weight : line) {
        if (weight == 0) continue;
        total += std::abs(weight);
        sum += std::abs(weight) * std::log(std::abs(weight));
      }
      if (total != 0) entropy.sum += std::max(0.0F, std::log(total) - sum / total);
    });
  }

  void OnRouting(std::string_view path, const Indices& choices, int64_t experts) {
    std::vector<double> loads(experts);
    const int64_t each_row = choices.dim(1) * choices.dim(2);
    for (int64_t row = 0; row < choices.dim(0); ++row) {
      const int64_t length = std::min<int64_t>(choices.dim(1), context.lengths.data()[row]);
      for (const int32_t expert : choices.values().subspan(row * each_row, length * choices.dim(2)))
        ++loads[expert];
    }
    const double total = std::accumulate(loads.begin(), loads.end(), 0.0);
    const double even = total / static_cast<double>(experts);
    found_[Name(kBusiestExpertTrace, path)] = std::ranges::max(loads) / total;
    // With under eight choices for each, chance alone would leave some idle.
    if (even >= 8) {
      const auto idle =
          std::ranges::count_if(loads, [&](double load) { return load < kIdleLoad * even; });
      found_[Name(kIdleExpertsTrace, path)] =
          static_cast<double>(idle) / static_cast<double>(experts);
    }
    for (int64_t expert = 0; expert < experts && experts * layers_ <= kMaxListedLoads; ++expert)
      found_[absl::StrCat(Name(kExpertLoadTrace, path), "/", expert)] = loads[expert] / total;
  }

  int64_t layers_;
  LayerStatistics found_;
  std::map<std::string, Ratio> entropies_;
};

// "decoder.0" for "decoder.0.mixer.query", and "embedding" for "embedding.table".
std::string LayerOfTensor(std::string_view name) {
  const std::vector<std::string_view> parts = absl::StrSplit(name, '.');
  const bool numbered =
      parts.size() > 1 && !parts[1].empty() && absl::ascii_isdigit(parts[1].front());
  return numbered ? absl::StrCat(parts[0], ".", parts[1]) : std::string(parts[0]);
}

// Odd, so that it meets every column of a matrix.
int64_t StrideOf(const ParameterStore::Entry& tensor) {
  return tensor.shape.size() / kValuesOfEachTensor | 1;
}

}  // namespace

LayerStatistics MeasureLayers(const Model& model, const Batch& sample) {
  Arena arena;
  const Pass pass(arena, {});
  model.parameters().Bind();
  LayerWatcher watcher(model);
  watcher.context.on_stack = [&](const StackResult& result, Side side) {
    watcher.OnStack(
        result, side,
        side == Side::kEncoder && sample.source.length > 0 ? sample.source : sample.input);
  };
  try {
    model.Forward(sample, watcher.context);
  } catch (const ShapeError&) {
    return {};  // a component may insist on the task's own lengths, which a sample may lack
  }
  return watcher.Finish();
}

WeightSample::WeightSample(const ParameterStore& parameters) : parameters_(parameters) {
  for (const ParameterStore::Entry& tensor : parameters.entries()) {
    const std::span<const float> values = parameters.values(tensor);
    for (int64_t i = 0, stride = StrideOf(tensor); i < std::ssize(values); i += stride)
      values_.push_back(values[i]);
  }
}

LayerStatistics WeightSample::MeasureUpdates() const {
  std::map<std::string, Ratio> squares;
  auto before = values_.begin();
  for (const ParameterStore::Entry& tensor : parameters_.entries()) {
    const std::span<const float> values = parameters_.values(tensor);
    Ratio& layer = squares[LayerOfTensor(tensor.name)];
    for (int64_t i = 0, stride = StrideOf(tensor); i < std::ssize(values); i += stride) {
      const double change = values[i] - *before++;
      layer.sum += static_cast<double>(stride) * change * change;
      layer.count += static_cast<double>(stride);
    }
  }
  LayerStatistics found;
  for (const auto& [layer, ratio] : squares)
    found[absl::StrCat(kUpdateTrace, "/", layer)] = std::sqrt(ratio.sum / ratio.count);
  return found;
}

}  // namespace ablate
