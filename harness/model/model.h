#ifndef HARNESS_MODEL_MODEL_H_
#define HARNESS_MODEL_MODEL_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "base/random.h"
#include "harness/model/readout.h"
#include "harness/model/site.h"
#include "harness/task/batch.h"

namespace ablate {

// A shard's part of a training step's mean, where the whole batch has these totals.
struct BatchTotals {
  int64_t rows = 0;
  int64_t scored = 0;
};

struct Objective {
  Tensor loss;   // the task's
  Tensor total;  // with the penalties and the auxiliary losses
};

// A Transformer assembled from registered components. Its forward passes run inside a Pass to which
// parameters() are bound, and borrow the batch, which must outlive that pass's tensors.
class Model {
 public:
  // Declares the parameters but allocates none. FailedPrecondition says why the variant has no
  // meaning here; InvalidArgument, why its options or its shapes cannot work.
  static absl::StatusOr<std::unique_ptr<Model>> Build(const ModelConfig& config,
                                                      const TaskShape& task);

  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  void Initialize(Random random) { parameters().Initialize(random); }

  // The final states of the stack that predicts.
  States Forward(const Batch& batch, Context& context) const;

  // Forward's two halves, for decoding. `encoder` is null unless this is an encoder_decoder.
  StackResult Encode(const Sequences& source, Context& context) const;
  States Decode(const Sequences& input, const StackResult* encoder, Context& context) const;

  Objective Loss(const Batch& shard, const BatchTotals& totals, Context& context) const;

  // Finds the gradient of Loss's total, and returns its loss. The output layer goes forward and
  // back on a block of places at a time, so that a large vocabulary's logits are never held whole.
  Tensor Differentiate(const Batch& shard, const BatchTotals& totals, Context& context) const;

  const Readout& readout() const { return *readout_; }
  const Position& position() const { return *blueprint_.position.get(); }
  const ModelConfig& config() const { return blueprint_.config; }
  const TaskShape& task() const { return blueprint_.task; }
  ParameterStore& parameters() { return blueprint_.parameters; }
  const ParameterStore& parameters() const { return blueprint_.parameters; }
  const std::vector<const ComponentKind*>& kinds_used() const { return blueprint_.kinds_used; }
  bool decodes_stepwise() const { return blueprint_.decodes_stepwise; }

  // Whether it has tables sized by length, whose rows beyond the training length stay untrained.
  bool has_position_tables() const { return blueprint_.has_position_tables; }

 private:
  Model(const ModelConfig& config, const TaskShape& task);

  void TryShapes() const;
  Objective OutputLoss(const Tensor& features, const Batch& shard, const ScoredPlaces& scored,
                       const BatchTotals& totals, const Context& context) const;
  StackResult Run(Side side, const Sequences& input, Context& context) const;

  Blueprint blueprint_;
  Linear vector_input_;
  Part<Stack> encoder_, decoder_;
  std::optional<Readout> readout_;
};

}  // namespace ablate

#endif  // HARNESS_MODEL_MODEL_H_
