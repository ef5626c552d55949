#ifndef HARNESS_SUITE_FIELDS_H_
#define HARNESS_SUITE_FIELDS_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "harness/config/options.h"
#include "harness/model/config.h"
#include "harness/training/config.h"

namespace ablate {

// A plain key under `model` or `training`. A number also points to its member.
template <typename Config>
struct ConfigField {
  OptionSpec spec;
  int64_t Config::* integer = nullptr;
  double Config::* real = nullptr;
};

constexpr OptionSpec NumberSpec(std::string_view name, OptionType type, double least, double most) {
  return {.name = name, .type = type, .least = least, .most = most};
}

template <typename Config>
constexpr ConfigField<Config> CountField(std::string_view name, int64_t Config::* member,
                                         double most) {
  return {.spec = NumberSpec(name, OptionType::kInt, 1, most), .integer = member};
}

template <typename Config>
constexpr ConfigField<Config> RealField(std::string_view name, double Config::* member,
                                        double most) {
  return {.spec = NumberSpec(name, OptionType::kReal, 0, most), .real = member};
}

constexpr OptionSpec ChoiceSpec(std::string_view name, std::string_view choices) {
  return {.name = name, .type = OptionType::kText, .choices = choices};
}

// The integers are the sizes, which a variant may give relative to the baseline's.
inline constexpr auto kModelFields = std::to_array<ConfigField<ModelConfig>>({
    {ChoiceSpec("architecture", "decoder|encoder|encoder_decoder")},
    CountField("layers", &ModelConfig::layers, 1024),
    CountField("width", &ModelConfig::width, 1 << 20),
    CountField("heads", &ModelConfig::heads, 4096),
    CountField("head_width", &ModelConfig::head_width, 1 << 16),
    CountField("ffn_width", &ModelConfig::ffn_width, 1 << 22),
    RealField("dropout", &ModelConfig::dropout, 0.99),
    {{"final_norm", OptionType::kBool}},
    {ChoiceSpec("parametrization", "standard|mup")},
    {.spec = NumberSpec("base_width", OptionType::kInt, 1, 1 << 20)},
    {.spec = NumberSpec("base_layers", OptionType::kInt, 1, 1024)},
});

inline constexpr auto kTrainingFields = std::to_array<ConfigField<TrainingConfig>>({
    CountField("steps", &TrainingConfig::steps, 1e12),
    CountField("batch", &TrainingConfig::batch, 1 << 20),
    {NumberSpec("examples", OptionType::kInt, 0, 1 << 20), &TrainingConfig::examples},
    CountField("shards", &TrainingConfig::shards, 1024),
    {NumberSpec("learning_rate", OptionType::kRealList, 1e-30, 1e38)},
    RealField("warmup", &TrainingConfig::warmup, 1),
    RealField("final_rate", &TrainingConfig::final_rate, 1),
    RealField("beta1", &TrainingConfig::beta1, 0.999999),
    RealField("beta2", &TrainingConfig::beta2, 0.999999),
    RealField("epsilon", &TrainingConfig::epsilon, 1),
    RealField("weight_decay", &TrainingConfig::weight_decay, 1e6),
    RealField("clip", &TrainingConfig::clip, 1e38),
    {{"cautious_decay", OptionType::kBool}},
    {ChoiceSpec("score_at", "last|best")},
    {ChoiceSpec("precision", "fp32|bf16")},
    {NumberSpec("tokens_per_parameter", OptionType::kReal, 1e-3, 1e6)},
});

// In their enums' orders.
inline constexpr std::array<std::string_view, 2> kScoreAtKeys = {"last", "best"};
inline constexpr std::array<std::string_view, 2> kPrecisionKeys = {"fp32", "bf16"};
inline constexpr std::array<std::string_view, 2> kParametrizationKeys = {"standard", "mup"};
inline constexpr std::array<std::string_view, 2> kSideKeys = {"encoder", "decoder"};

// `key` must be one of `keys`.
template <typename Enum, size_t kCount>
Enum EnumOfKey(const std::array<std::string_view, kCount>& keys, std::string_view key) {
  return static_cast<Enum>(std::ranges::find(keys, key) - keys.begin());
}

}  // namespace ablate

#endif  // HARNESS_SUITE_FIELDS_H_
