#ifndef TESTS_VARIANTS_COMPONENT_FIXTURE_H_
#define TESTS_VARIANTS_COMPONENT_FIXTURE_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "harness/model/component.h"
#include "harness/tensor/arena.h"
#include "tests/variants/naive.h"

namespace ablate {

inline constexpr TaskShape kSmallTask = {.vocabulary = 23, .max_length = 48};

// `variant` on `model`, YAML as under a suite's key. Unless that says otherwise: a decoder of
// 2 layers, width 12, 4 heads of width 3, and ffn_width 18.
ModelConfig SmallConfig(std::string_view variant, std::string_view model = "{}");

// What building that whole model says.
absl::Status BuildStatus(std::string_view variant, std::string_view model = "{}",
                         const TaskShape& task = kSmallTask);

// Builds single components with random weights, and holds the pass in which they run. Of two
// fixtures only the later can run. A weight depends on its name and shape alone.
//
//   ComponentFixture fixture("swiglu");
//   const auto gated = fixture.Make<FeedForward>("ffn");
//   const naive::Matrix x = naive::Matrix::Gaussian(5, 12);
//   EXPECT_TRUE(Near(fixture.Run(gated, x), ... fixture.Affine("decoder.0.ffn.up", x) ...));
class ComponentFixture {
 public:
  explicit ComponentFixture(std::string_view variant, std::string_view model = "{}",
                            const TaskShape& task = kSmallTask);

  // The component for T's slot at "decoder.LAYER.NAME" or "encoder.LAYER.NAME".
  template <typename T>
  Part<T> Make(std::string_view name, Side side = Side::kDecoder, int64_t layer = 0) {
    return MakeAt<T>(root().InStack(side).InLayer(layer), name);
  }

  template <typename T>
  Part<T> MakeAt(const Site& site, std::string_view name) {
    Part<T> part = site.Make<T>(name);
    Randomize();
    return part;
  }

  // The model's embedding and position scheme are built already.
  Site root() { return Site(blueprint_); }
  const ParameterStore& parameters() const { return blueprint_.parameters; }

  // A parameter by its full name, with its last axis as the columns.
  naive::Matrix Weights(std::string_view name) const;

  // The Linear, or the LayerNorm, at `path`, with its bias if it has one.
  naive::Matrix Affine(std::string_view path, const naive::Matrix& x) const;
  naive::Matrix Normed(std::string_view path, const naive::Matrix& x) const;

  // One sequence [length, width] through a mixer, feed-forward or block.
  template <typename T>
  naive::Matrix Run(const Part<T>& part, const naive::Matrix& x, Context context = {}) {
    const States input = Padded({x});
    context.lengths = input.lengths;
    return ToMatrix(part(input.values, context));
  }

  // The same in a decoder that is fed `first` positions, then one at a time.
  template <typename T>
  naive::Matrix RunStepwise(const Part<T>& part, const naive::Matrix& x, int64_t first = 1,
                            Context context = {}) {
    DecodingState state;
    context.decoding = &state;
    naive::Matrix all;
    for (int64_t end = first; end <= x.rows; context.offset = end++) {
      state.StartStep();
      context.carried.clear();
      context.lengths = ToIndices({1}, {static_cast<int32_t>(end)});
      const Tensor step = Padded({x.Rows(context.offset, end - context.offset)}).values;
      all = Below(all, ToMatrix(part(step, context)));
    }
    return all;
  }

  // Sequences as one batch, with 7s as padding up to the longest; and back.
  static States Padded(const std::vector<naive::Matrix>& sequences);
  static std::vector<naive::Matrix> Unpadded(const States& states);

  static Tensor ToTensor(const naive::Matrix& x);
  static Indices ToIndices(const Shape& shape, const std::vector<int32_t>& values);
  static naive::Matrix ToMatrix(const Tensor& x);  // with its last axis as the columns
  static naive::Matrix ToMatrix(const StackResult& x) { return ToMatrix(x.states.values); }

 private:
  // Every parameter, constants included, gets deviation 0.3 around its initial mean.
  void Randomize();
  const ParameterStore::Entry* Find(std::string_view name) const;

  Blueprint blueprint_;
  Arena arena_;
  Pass pass_;
};

}  // namespace ablate

#endif  // TESTS_VARIANTS_COMPONENT_FIXTURE_H_
