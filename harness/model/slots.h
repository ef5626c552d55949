#ifndef HARNESS_MODEL_SLOTS_H_
#define HARNESS_MODEL_SLOTS_H_

#include <cstdint>
#include <memory>

#include "absl/functional/function_ref.h"
#include "harness/model/context.h"
#include "harness/model/parameters.h"
#include "harness/model/registry.h"
#include "harness/ops/attention.h"
#include "harness/tensor/graph.h"
#include "harness/tensor/tensor.h"

// The interface of each slot. Unless it says otherwise, x and the result are
// [batch, length, width], and nothing at a padded position may reach another position.
namespace ablate {

template <Slot kWhich>
class SlotComponent : public Component {
 public:
  static constexpr Slot kSlot = kWhich;

  // For RecordCall. Site::Make sets it.
  Callee callee;
};

// For slots that work on each position by itself, and so need no memory to decode.
template <Slot kWhich>
class PointwiseComponent : public SlotComponent<kWhich> {
 public:
  bool DecodesStepwise() const override { return true; }
};

// Tokens to vectors and back. One serves the whole model, so it decides what is tied.
class Embedding : public PointwiseComponent<Slot::kEmbedding> {
 public:
  // ids [batch, length]
  virtual Tensor Forward(const Indices& ids, Side side) const = 0;

  // h [..., width] → [..., vocabulary]. Called only if the task predicts tokens.
  virtual Tensor Logits(const Tensor& h) const = 0;

  // The same, as a call of its own in a graph.
  Tensor CallLogits(const Tensor& h) const {
    return RecordCall(callee, "logits", {{"h", h}}, [&] { return Logits(h); });
  }
};

// A position scheme's part in one self-attention layer. The queries start at context.offset, and
// the keys at 0.
class AttentionPosition {
 public:
  virtual ~AttentionPosition() = default;

  // New queries or keys, [batch, length, heads, head_width], starting at context.offset.
  virtual Tensor Rotate(const Tensor& x, const Context&) const { return x; }

  // AttentionMask::bias, if any.
  virtual Tensor OffsetBias(int64_t /*queries*/, int64_t /*keys*/, const Context&) const {
    return {};
  }

  // Terms that need the whole score matrix, [batch, heads, queries, keys]: one added to q kᵀ, and
  // one added to the output. q and the second term are [batch, heads, queries, head_width].
  virtual bool NeedsScores() const { return false; }
  virtual Tensor ScoreTerm(const Tensor& /*q*/, int64_t /*keys*/, const Context&) const {
    return {};
  }
  virtual Tensor ValueTerm(const Tensor& /*weights*/, const Context&) const { return {}; }
};

// One serves the whole model. It must honour context.offset.
class Position : public PointwiseComponent<Slot::kPosition> {
 public:
  // On a stack's input.
  virtual Tensor Forward(const Tensor& x, const Context&) const { return x; }

  // Called by each self-attention layer as it is built, so parameters exist only where used.
  virtual std::shared_ptr<const AttentionPosition> ForAttention(const Site& /*layer*/) {
    return std::make_shared<AttentionPosition>();
  }
};

class Norm : public PointwiseComponent<Slot::kNorm> {
 public:
  // x [..., site.dims.width]
  virtual Tensor Forward(const Tensor& x) const = 0;
};

class Activation : public PointwiseComponent<Slot::kActivation> {
 public:
  // x of any shape.
  virtual Tensor Forward(const Tensor& x) const = 0;
};

// Joins a sublayer to the stream. It owns the sublayer's norms and its dropout.
class Residual : public PointwiseComponent<Slot::kResidual> {
 public:
  using Branch = absl::FunctionRef<Tensor(const Tensor&)>;
  virtual Tensor Forward(const Tensor& x, Branch branch, Context& context) const = 0;
};

// Moves information between positions: only forwards in time if site.causal().
class Mixer : public SlotComponent<Slot::kMixer> {
 public:
  virtual Tensor Forward(const Tensor& x, Context& context) const = 0;
};

// What a self-attention layer has made of the new positions so far.
struct AttentionInputs {
  Tensor x;     // the layer's input
  Tensor q;     // [batch, length, heads, head_width], before any rotation
  Tensor k, v;  // the same, with site.key_heads heads
};

// Changes self-attention at one or more points. Each returns what replaces one tensor, in its
// shape.
class AttentionHook : public PointwiseComponent<Slot::kHook> {
 public:
  virtual Tensor Queries(const AttentionInputs& in, Context&) const { return in.q; }
  virtual Tensor Keys(const AttentionInputs& in, Context&) const { return in.k; }
  virtual Tensor Values(const AttentionInputs& in, Context&) const { return in.v; }

  // The next three are called only if this says so. The last two need the whole matrix of scores,
  // [batch, heads, queries, keys], which the fused kernel never forms.
  enum class OnScores : uint8_t { kNothing, kAddsTerms, kChanges, kNormalizes };
  virtual OnScores on_scores() const { return OnScores::kNothing; }

  virtual void AddTerms(ScoreTerms& /*terms*/, const AttentionInputs&, Context&) const {}

  // They are scaled, and have no cap, bias or mask yet.
  virtual Tensor Scores(const Tensor& scores, const AttentionInputs&, Context&) const {
    return scores;
  }

  // In place of the softmax. The scores are final, and minus infinity where a key is hidden.
  virtual Tensor Weights(const Tensor& scores) const { return scores; }

  // The heads' output, shaped as q, before its projection.
  virtual Tensor Output(const Tensor& output, const AttentionInputs&, Context&) const {
    return output;
  }
};

// Changes the stream between blocks. Each stack has one, which is called in the hook's layers.
class BlockHook : public PointwiseComponent<Slot::kHook> {
 public:
  static constexpr bool kOnBlocks = true;

  virtual Tensor Input(const Tensor& x, Context&) const { return x; }  // of the stack
  virtual Tensor Before(const Tensor& x, int64_t /*layer*/, Context&) const { return x; }
  virtual Tensor After(const Tensor& x, int64_t /*layer*/, Context&) const { return x; }
};

// Reads context.memory.
class CrossAttention : public SlotComponent<Slot::kCrossAttention> {
 public:
  virtual Tensor Forward(const Tensor& x, Context& context) const = 0;
};

class FeedForward : public SlotComponent<Slot::kFeedForward> {
 public:
  virtual Tensor Forward(const Tensor& x, Context& context) const = 0;
};

// One layer, built of the slots above.
class Block : public SlotComponent<Slot::kBlock> {
 public:
  virtual Tensor Forward(const Tensor& x, Context& context) const = 0;
};

// An encoder or a decoder. It sets context.layer before each block, and may change context.lengths
// and context.memory.
class Stack : public SlotComponent<Slot::kStack> {
 public:
  virtual StackResult Forward(const Tensor& x, Context& context) const = 0;
};

// For each position, [count, 1].
struct Losses {
  Tensor task;     // what is reported
  Tensor penalty;  // optional; trained on as well, never reported
  Tensor ahead;    // the same, for one that depends on the targets of later positions
};

inline std::vector<Tensor> TensorsOf(const Losses& losses) {
  return {losses.task, losses.penalty, losses.ahead};
}

// From final states h [count, width] to a distribution over tokens.
class Output : public PointwiseComponent<Slot::kOutput> {
 public:
  // [count, vocabulary]: log-probabilities, up to a constant in each row.
  virtual Tensor Scores(const Tensor& h) const = 0;

  // In training. targets [count, 1]; the loss where one is kUnscored is ignored, if finite.
  virtual Losses Loss(const Tensor& h, const Indices& targets) const;

  // If above 0, training calls LossAhead in its place, with targets [count, 1 + TargetsAhead()]:
  // each position's, then those of the next positions, which may be kUnscored.
  virtual int64_t TargetsAhead() const { return 0; }
  virtual Losses LossAhead(const Tensor& /*h*/, const Indices& /*targets*/,
                           double /*progress*/) const {
    return {};
  }
};

// Cross-entropy of scores [count, classes], and the penalty z_loss · log-sum-exp².
Losses CrossEntropy(const Tensor& scores, const Indices& targets, double z_loss = 0);

// What a matrix does, for schemes that initialise some differently.
enum class Role : uint8_t {
  kTable,  // an embedding, whose fan_in is its width
  kQuery,
  kKey,
  kValue,
  kMixerOut,
  kFeedForwardIn,
  kFeedForwardOut,
  kOther,
};

// Components ask it about their ordinary matrices, and initialise anything special themselves.
class Initializer : public PointwiseComponent<Slot::kInit> {
 public:
  virtual Init ForMatrix(const Site& site, Role role, int64_t fan_in) const = 0;

  // The model's last matrix, if it is not tied to its input.
  virtual Init ForOutput(const Site& site, Role role, int64_t fan_in) const {
    return ForMatrix(site, role, fan_in);
  }
};

}  // namespace ablate

#endif  // HARNESS_MODEL_SLOTS_H_
