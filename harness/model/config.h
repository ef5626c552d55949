#ifndef HARNESS_MODEL_CONFIG_H_
#define HARNESS_MODEL_CONFIG_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/config/options.h"
#include "harness/task/batch.h"

namespace ablate {

// The replaceable places in a model.
enum class Slot : uint8_t {
  kEmbedding,
  kPosition,
  kNorm,
  kResidual,
  kMixer,
  kCrossAttention,
  kFeedForward,
  kActivation,
  kBlock,
  kStack,
  kOutput,
  kInit,
  kHook,  // holds any number of components, in ModelConfig::hooks
};

// The keys in YAML of those that hold one component, in the same order.
inline constexpr std::array<std::string_view, 12> kSlotNames = {
    "embedding",    "position",   "norm",  "residual", "mixer",  "cross_attention",
    "feed_forward", "activation", "block", "stack",    "output", "init"};

constexpr std::string_view SlotName(Slot slot) {
  return slot == Slot::kHook ? "hook" : kSlotNames[static_cast<size_t>(slot)];
}

inline constexpr std::array<std::string_view, 3> kArchitectureNames = {"decoder", "encoder",
                                                                       "encoder_decoder"};

enum class Side : uint8_t { kEncoder, kDecoder };

// docs/scale.md gives the rules of muP.
enum class Parametrization : uint8_t { kStandard, kMup };

// A registered component with its options.
struct Choice {
  std::string kind;
  Options options;
};

// Replaces a slot's component in some layers. Only norm to block (in Slot's order) can vary so.
struct LayerChoice {
  Slot slot = Slot::kMixer;
  std::vector<int64_t> layers;  // from 0
  std::optional<Side> side;     // both if absent
  Choice choice;
};

// A hook on the self-attention, or on the blocks, of some layers.
struct HookChoice {
  std::string name;
  std::vector<int64_t> layers;  // from 0
  Choice choice;

  bool on_blocks() const;
};

// A model with every variant applied and every default filled in.
struct ModelConfig {
  Architecture architecture = Architecture::kDecoder;
  int64_t layers = 0;  // in each stack
  int64_t width = 0;
  int64_t heads = 0;
  int64_t head_width = 0;
  int64_t ffn_width = 0;
  double dropout = 0;
  bool final_norm = true;  // whether each stack ends in a norm

  std::array<Choice, kSlotNames.size()> components;  // indexed by Slot
  std::vector<LayerChoice> by_layer;                 // the last that applies wins
  std::vector<HookChoice> hooks;                     // in the order in which they act

  Parametrization parametrization = Parametrization::kStandard;
  double base_width = 64;  // the size at which muP leaves weights and rates as they are
  double base_layers = 2;

  // The multiples of that size. Both are 1 without muP.
  bool mup() const { return parametrization == Parametrization::kMup; }
  double WidthRatio() const { return mup() ? static_cast<double>(width) / base_width : 1; }
  double DepthRatio() const { return mup() ? static_cast<double>(layers) / base_layers : 1; }
};

}  // namespace ablate

#endif  // HARNESS_MODEL_CONFIG_H_
