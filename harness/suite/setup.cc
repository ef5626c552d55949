#include "harness/suite/setup.h"

#include <utility>

#include "harness/suite/fields.h"

namespace ablate {
namespace {

template <typename Config, size_t kCount>
void SetNumbers(const Config& config, const std::array<ConfigField<Config>, kCount>& fields,
                Json& json) {
  for (const ConfigField<Config>& field : fields) {
    if (field.integer != nullptr) json.Set(field.spec.name, config.*field.integer);
    if (field.real != nullptr) json.Set(field.spec.name, config.*field.real);
  }
}

Json ChoiceToJson(const Choice& choice) {
  Json json;
  json.Set("kind", choice.kind);
  for (const Node& option : choice.options.values().children) json.Set(option.key, ToJson(option));
  return json;
}

Json RuleToJson(const LayerChoice& rule) {
  Json layers = Json::Array();
  for (const int64_t layer : rule.layers) layers.Append(layer + 1);
  Json json;
  json.Set("layers", std::move(layers));
  if (rule.side) json.Set("side", kSideKeys[static_cast<size_t>(*rule.side)]);
  json.Set(kSlotNames[static_cast<size_t>(rule.slot)], ChoiceToJson(rule.choice));
  return json;
}

}  // namespace

Json ToJson(const ModelConfig& model) {
  Json json;
  json.Set("architecture", kArchitectureNames[static_cast<size_t>(model.architecture)]);
  SetNumbers(model, kModelFields, json);
  json.Set("final_norm", model.final_norm);
  for (size_t slot = 0; slot < kSlotNames.size(); ++slot) {
    json.Set(kSlotNames[slot], ChoiceToJson(model.components[slot]));
  }
  Json rules = Json::Array();
  for (const LayerChoice& rule : model.by_layer) rules.Append(RuleToJson(rule));
  json.Set("by_layer", std::move(rules));
  return json;
}

Json ToJson(const TrainingConfig& training) {
  Json json;
  json.Set("optimizer", kOptimizerKeys[static_cast<size_t>(training.optimizer)]);
  json.Set("learning_rate", training.learning_rate);
  json.Set("schedule", kScheduleKeys[static_cast<size_t>(training.schedule)]);
  SetNumbers(training, kTrainingFields, json);
  return json;
}

}  // namespace ablate
