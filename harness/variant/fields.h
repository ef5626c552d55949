#ifndef HARNESS_VARIANT_FIELDS_H_
#define HARNESS_VARIANT_FIELDS_H_

#include <array>
#include <cmath>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "base/json.h"
#include "harness/config/options.h"
#include "harness/config/specs.h"
#include "harness/model/config.h"
#include "harness/training/config.h"

namespace ablate {

// A plain key under `model` or `training`. One line of a table below parses it, resolves it, puts
// it in records and run ids, and lets `tune`, `vary` and `--set` reach it.
template <typename Config>
struct ConfigField {
  OptionSpec spec;
  void (*read)(const Node& checked, const OptionSpec&,
               Config&) = nullptr;  // null if it has no member
  Json (*write)(const Config&, const OptionSpec&) = nullptr;
  int64_t Config::* size = nullptr;  // if a variant may give it relative to the baseline's
};

template <typename Config, typename T>
Config ConfigOf(T Config::*);

// An enum's choices are in the order of its values.
template <auto kMember, typename Config = decltype(ConfigOf(kMember))>
constexpr ConfigField<Config> Field(OptionSpec spec) {
  using T = std::remove_cvref_t<decltype(Config().*kMember)>;
  return {spec,
          [](const Node& value, const OptionSpec& own, Config& config) {
            if constexpr (std::is_enum_v<T>) {
              config.*kMember = EnumOfKey<T>(own.Choices(), value.text);
            } else {
              config.*kMember =
                  static_cast<T>(std::is_same_v<T, bool> ? *value.AsBool() : *value.AsReal());
            }
          },
          [](const Config& config, const OptionSpec& own) -> Json {
            if constexpr (std::is_enum_v<T>) {
              return own.Choices().at(static_cast<size_t>(config.*kMember));
            } else {
              return own.type == OptionType::kInt ? Json(std::llround(config.*kMember))
                                                  : Json(config.*kMember);
            }
          }};
}

template <int64_t ModelConfig::* kMember>
constexpr ConfigField<ModelConfig> SizeField(std::string_view name, double most,
                                             std::string_view doc) {
  ConfigField<ModelConfig> field = Field<kMember>(CountSpec(name, most, doc));
  field.size = kMember;
  return field;
}

inline constexpr auto kModelFields = std::to_array<ConfigField<ModelConfig>>({
    Field<&ModelConfig::architecture>(ChoiceSpec("architecture", "decoder|encoder|encoder_decoder",
                                                 "Which stacks the model has.")),
    SizeField<&ModelConfig::layers>("layers", 1024, "In each stack."),
    SizeField<&ModelConfig::width>("width", 1 << 20, "Of the residual stream."),
    SizeField<&ModelConfig::heads>("heads", 4096, "Of attention."),
    SizeField<&ModelConfig::head_width>("head_width", 1 << 16, "By default, width / heads."),
    SizeField<&ModelConfig::ffn_width>("ffn_width", 1 << 22, "By default, 4 * width."),
    Field<&ModelConfig::dropout>(RealSpec("dropout", 0.99, "The share of units that is dropped.")),
    Field<&ModelConfig::final_norm>(
        {"final_norm", OptionType::kBool, "", "Whether each stack ends in a norm."}),
    Field<&ModelConfig::parametrization>(ChoiceSpec(
        "parametrization", "standard|mup", "mup lets one learning rate serve every size.")),
    Field<&ModelConfig::base_width>(
        CountSpec("base_width", 1 << 20, "The width from which mup scales.")),
    Field<&ModelConfig::base_layers>(
        CountSpec("base_layers", 1024, "The depth from which mup scales.")),
});

inline constexpr auto kTrainingFields = std::to_array<ConfigField<TrainingConfig>>({
    Field<&TrainingConfig::steps>(CountSpec("steps", 1e12, "Updates in a run.")),
    Field<&TrainingConfig::batch>(CountSpec("batch", 1 << 20, "Examples in a step.")),
    Field<&TrainingConfig::examples>(NumberSpec("examples", OptionType::kInt, 0, 1 << 20,
                                                "Above 0, the size of a fixed training set.")),
    Field<&TrainingConfig::shards>(
        CountSpec("shards", 1024, "Parts of a batch, each run on one thread.")),
    {NumberSpec("learning_rate", OptionType::kRealList, 1e-30, 1e38,
                "The peak rate. auto tunes it for each row, and so does a list.")},
    Field<&TrainingConfig::warmup>(RealSpec("warmup", 1, "A share of the steps.")),
    Field<&TrainingConfig::final_rate>(
        RealSpec("final_rate", 1, "Where the schedule ends, as a share of the peak.")),
    Field<&TrainingConfig::beta1>(RealSpec("beta1", 0.999999, "The decay of the gradient's mean.")),
    Field<&TrainingConfig::beta2>(RealSpec("beta2", 0.999999, "The decay of its square's mean.")),
    Field<&TrainingConfig::epsilon>(RealSpec("epsilon", 1, "Added to the update's denominator.")),
    Field<&TrainingConfig::weight_decay>(
        RealSpec("weight_decay", 1e6, "Decoupled, on all but gains and biases.")),
    Field<&TrainingConfig::clip>(
        RealSpec("clip", 1e38, "The gradient's greatest norm, or 0 for none.")),
    Field<&TrainingConfig::cautious_decay>({"cautious_decay", OptionType::kBool, "",
                                            "Spares weights that a step moves away from zero."}),
    Field<&TrainingConfig::score_at>(
        ChoiceSpec("score_at", "auto|last|best", "The step whose weights are scored.")),
    Field<&TrainingConfig::precision>(
        ChoiceSpec("precision", "fp32|bf16", "Of the products' operands.")),
    {NumberSpec("tokens_per_parameter", OptionType::kReal, 1e-3, 1e6,
                "Sets the steps from the baseline's size.")},
});

// In their enums' orders.
inline constexpr std::array<std::string_view, 2> kPrecisionKeys = {"fp32", "bf16"};
inline constexpr std::array<std::string_view, 2> kSideKeys = {"encoder", "decoder"};

}  // namespace ablate

#endif  // HARNESS_VARIANT_FIELDS_H_
