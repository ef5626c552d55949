#include "harness/model/model.h"

#include <algorithm>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "harness/model/mup.h"
#include "harness/ops/arithmetic.h"
#include "harness/ops/layout.h"
#include "harness/tensor/arena.h"
#include "harness/tensor/graph.h"

namespace ablate {
namespace {

// Each block reads the output table twice and adds to its gradient, so a block is not too short.
constexpr int64_t kBlockLogits = 1 << 22;
constexpr int64_t kMinBlockPlaces = 256;

Tensor WithAuxiliaryLosses(Tensor total, const Batch& shard, const BatchTotals& totals,
                           Context& context) {
  for (const Tensor& auxiliary : std::exchange(context.auxiliary_losses, {})) {
    CHECK_EQ(auxiliary.size(), shard.rows()) << "an auxiliary loss has one number for each row";
    total = total + Sum(auxiliary) * (1.0 / totals.rows);
  }
  return total;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Model>> Model::Build(const ModelConfig& config,
                                                    const TaskShape& task) {
  try {
    std::unique_ptr<Model> model(new Model(config, task));
    if (!model->blueprint_.status.ok()) return model->blueprint_.status;
    if (config.mup()) {
      const Model doubled(Widened(config, 2), task);
      if (!doubled.blueprint_.status.ok()) return doubled.blueprint_.status;
      ScaleForWidth(config, doubled.parameters(), model->parameters());
    }
    model->TryShapes();
    return model;
  } catch (const ShapeError& error) {
    if (error.slot.empty()) return absl::InvalidArgumentError(error.what());
    return absl::InvalidArgumentError(absl::StrCat("in the ", error.slot, ": ", error.what()));
  }
}

// A shape-only pass over two rows of the task's longest length.
void Model::TryShapes() const {
  Batch batch;
  batch.input.length = task().max_length;
  batch.input.lengths.assign(2, static_cast<int32_t>(task().max_length));
  batch.source = batch.input;
  Arena arena(/*shape_only=*/true);
  const Pass pass(arena, {});
  parameters().Bind();
  Context context;
  Forward(batch, context);
}

Model::Model(const ModelConfig& config, const TaskShape& task)
    : blueprint_{.config = config, .task = task} {
  const Site root(blueprint_);
  for (const LayerChoice& rule : config.by_layer) {
    if (rule.layers.empty()) root.NotApplicable("the model is too shallow for its by_layer rule");
  }
  blueprint_.initializer = root.Make<Initializer>("init");
  if (task.vocabulary > 0) {
    blueprint_.embedding = root.Make<Embedding>("embedding");
  } else {
    const Site input = root / "input";
    vector_input_ = Linear(
        input, task.input_width, config.width,
        input.MatrixInit(Role::kOther, task.input_width).As(ParameterRole::kEmbedding), true);
  }
  blueprint_.position = root.Make<Position>("position");
  if (config.architecture != Architecture::kDecoder) {
    encoder_ = root.InStack(Side::kEncoder).Make<Stack>("");
  }
  if (config.architecture != Architecture::kEncoder) {
    decoder_ = root.InStack(Side::kDecoder).Make<Stack>("");
  }
  readout_.emplace(root);
  for (const HookChoice& hook : blueprint_.config.hooks) {
    if (hook.on_blocks() || blueprint_.choices_used.contains(&hook.choice)) continue;
    root.NotApplicable(absl::StrCat("the hook '", hook.name,
                                    "' acts inside self-attention, which its layers lack"));
  }
}

StackResult Model::Run(Side side, const Sequences& input, Context& context) const {
  CHECK_LE(context.offset + input.length, task().max_length) << "a batch exceeds the task's length";
  const Shape places = {input.rows(), input.length};
  const bool is_source = side == Side::kEncoder && decoder_;
  context.lengths =
      AsInput(is_source ? "source_lengths" : "lengths",
              Indices::Filled({input.rows()}, [&](std::span<int32_t> lengths) {
                std::ranges::transform(input.lengths, lengths.begin(),
                                       [&](int32_t length) { return length + context.offset; });
              }));
  context.layer = 0;
  context.carried.clear();
  context.streams.clear();

  Tensor x;
  if (vector_input_) {
    x = AsInput(is_source ? "source" : "vectors",
                Tensor::Borrowed(places.Appended(task().input_width), input.vectors.data()));
  } else {
    context.tokens =
        AsInput(is_source ? "source" : "tokens", Indices::Borrowed(places, input.tokens.data()));
    x = blueprint_.embedding(context.tokens, side);
  }
  if (!input.shifts.empty()) {
    CHECK_EQ(std::ssize(input.shifts), x.size());
    x = x + Tensor::Borrowed(x.shape(), input.shifts.data());
  }
  if (context.on_input) x = context.on_input(x, side);
  if (vector_input_) x = vector_input_(x);
  x = blueprint_.position(x, context);
  const bool encodes = side == Side::kEncoder;
  x = DropIf(context.training, x, config().dropout,
             context.NoiseFor(encodes ? "encoder.input" : "decoder.input"));
  StackResult result = encodes ? encoder_(x, context) : decoder_(x, context);
  if (context.on_stack) context.on_stack(result, side);
  return result;
}

StackResult Model::Encode(const Sequences& source, Context& context) const {
  return Run(Side::kEncoder, source, context);
}

States Model::Decode(const Sequences& input, const StackResult* encoder, Context& context) const {
  context.encoder = encoder;
  if (encoder != nullptr) context.memory = encoder->states;
  if (context.decoding != nullptr) context.decoding->StartStep();
  States states = Run(Side::kDecoder, input, context).states;
  context.encoder = nullptr;
  context.memory = {};
  return states;
}

States Model::Forward(const Batch& batch, Context& context) const {
  if (!decoder_) return Encode(batch.input, context).states;
  if (!encoder_) return Decode(batch.input, nullptr, context);
  const StackResult encoded = Encode(batch.source, context);
  return Decode(batch.input, &encoded, context);
}

Objective Model::OutputLoss(const Tensor& features, const Batch& shard, const ScoredPlaces& scored,
                            const BatchTotals& totals, const Context& context) const {
  const Losses losses = readout().TrainingLosses(features, shard, scored, context.progress);
  const Tensor weights = Tensor::Filled(losses.task.shape(), [&](std::span<float> shares) {
    std::ranges::transform(scored.places, shares.begin(), [&](int32_t place) {
      return place == kUnscored ? 0 : 1.0 / totals.scored;
    });
  });

  const Tensor loss = Sum(losses.task * weights);
  Tensor total = losses.penalty ? loss + Sum(losses.penalty * weights) : loss;
  if (losses.ahead) total = total + Sum(losses.ahead * weights);
  return {loss, total};
}

Objective Model::Loss(const Batch& shard, const BatchTotals& totals, Context& context) const {
  const ScoredPlaces scored(shard);
  const Tensor features = readout().Select(Forward(shard, context), scored);
  const auto [loss, total] = OutputLoss(features, shard, scored, totals, context);
  return {loss, WithAuxiliaryLosses(total, shard, totals, context)};
}

Tensor Model::Differentiate(const Batch& shard, const BatchTotals& totals, Context& context) const {
  Pass& pass = Pass::Current();
  const ScoredPlaces scored(shard);
  const Tensor features = readout().Select(Forward(shard, context), scored);
  const int64_t places = features.dim(0);
  const int64_t block =
      std::max(kMinBlockPlaces, kBlockLogits / std::max<int64_t>(1, task().vocabulary));
  Tensor loss = Full({}, 0);
  for (int64_t begin = 0; begin < places; begin += block) {
    const int64_t count = std::min(block, places - begin);
    const Tensor part = count == places ? features : Slice(features, 0, begin, count);
    const size_t tape_length = pass.tape_length();
    const Objective objective = OutputLoss(part, shard, scored.Part(begin, count), totals, context);
    pass.Backward(objective.total, tape_length);
    loss = loss + objective.loss.Detached();
  }
  pass.Backward(WithAuxiliaryLosses(loss, shard, totals, context));
  return loss;
}

}  // namespace ablate
