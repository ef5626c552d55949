#ifndef HARNESS_MODEL_CONTEXT_H_
#define HARNESS_MODEL_CONTEXT_H_

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <string_view>
#include <vector>

#include "harness/model/config.h"
#include "harness/ops/noise.h"
#include "harness/tensor/tensor.h"

namespace ablate {

// A batch of sequences inside the model.
struct States {
  Tensor values;    // [batch, length, width]
  Indices lengths;  // [batch]; what lies beyond is padding, and holds anything finite
};

struct StackResult {
  States states;               // after the final norm; may be shorter than the input
  std::vector<Tensor> layers;  // the input, then each layer's output
};

inline std::vector<Tensor> TensorsOf(const StackResult& result) { return {result.states.values}; }

// What components remember while a decoder is fed a few positions at a time.
class DecodingState {
 public:
  // The caller's next remembered tensor, absent at first. They are handed out in call order, so a
  // component asks for the same number on every step, and a shared block gets its own for each use.
  Tensor& Next() {
    if (next_ == tensors_.size()) tensors_.emplace_back();
    return tensors_[next_++];
  }

  void StartStep() { next_ = 0; }

 private:
  std::deque<Tensor> tensors_;
  size_t next_ = 0;
};

// All that one forward pass knows beyond its tensors.
struct Context {
  // Set by the caller.
  bool training = false;
  NoiseSource noise;
  DecodingState* decoding = nullptr;  // only while a decoder runs stepwise
  int64_t offset = 0;                 // the position of the first token; above 0 only then
  std::function<Tensor(const Tensor&, Side)> on_input;  // may replace embeddings or input vectors
  // Is shown each attention's weights, [batch, heads, queries, keys], with its component's path.
  std::function<void(std::string_view, const Tensor&)> on_attention;
  // Is shown the scores behind those weights, with minus infinity where a key is hidden.
  std::function<void(std::string_view, const Tensor&)> on_scores;
  // Is shown a router's path, its choices [batch, length, k] and its number of experts.
  std::function<void(std::string_view, const Indices&, int64_t)> on_routing;
  std::function<void(const StackResult&, Side)> on_stack;  // is shown each stack's result

  // Set by the model and its stacks.
  Indices lengths;                       // [batch], counting the positions before `offset`
  int64_t layer = 0;                     // counts each use of a shared block
  const StackResult* encoder = nullptr;  // in an encoder_decoder's decoder
  States memory;                         // what this layer's cross-attention reads

  // Written by components.
  std::map<std::string_view, Tensor> carried;  // between the layers of one stack
  std::vector<Tensor> auxiliary_losses;        // each has one number a row, already weighted

  // A residual that has several streams keeps here those besides x, each in x's shape. It still
  // takes and returns x, so blocks, stacks and hooks need not know of them.
  std::vector<Tensor> streams;

  Indices tokens;       // [batch, length] of the running stack; absent if it reads real vectors
  double progress = 0;  // the share of training's steps that lie behind

  // [batch, length, 1] for x [batch, length, ...]: 1 at tokens and 0 at padding.
  Tensor Mask(const Tensor& x) const;

  // Gives its tensors their names in the graph that is being recorded.
  void ShareNames() const;

  // The random numbers of the component at `path`, for this layer.
  NoiseSource NoiseFor(std::string_view path) const {
    return {noise.random.Fork(path).Fork(layer), noise.first_row, noise.steady};
  }
};

}  // namespace ablate

#endif  // HARNESS_MODEL_CONTEXT_H_
