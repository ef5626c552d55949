#include "harness/variant/row_config.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "harness/variant/fields.h"

namespace ablate {
namespace {

template <typename Config, size_t kCount>
void SetFields(const Config& config, const std::array<ConfigField<Config>, kCount>& fields,
               JsonForm form, Json& json) {
  for (const ConfigField<Config>& field : fields) {
    if (field.write == nullptr) continue;
    Json value = field.write(config, field.spec);
    if (form == JsonForm::kFull || value != field.write(Config(), field.spec))
      json.Set(field.spec.name, std::move(value));
  }
}

Json ChoiceToJson(const Choice& choice, JsonForm form) {
  Json json;
  json.Set("kind", choice.kind);
  const Node options =
      form == JsonForm::kFull ? choice.options.values() : choice.options.IdentifyingValues();
  for (const Node& option : options.children) json.Set(option.key, ToJson(option));
  return json;
}

// An optimizer or a schedule without options is just its name.
Json BriefChoiceToJson(const Choice& choice, JsonForm form) {
  Json json = ChoiceToJson(choice, form);
  return json.object()->size() == 1 ? Json(choice.kind) : std::move(json);
}

Json LayersToJson(const std::vector<int64_t>& layers) {
  Json json = Json::Array();
  for (const int64_t layer : layers) json.Append(layer + 1);
  return json;
}

Json RuleToJson(const LayerChoice& rule, JsonForm form) {
  Json json;
  json.Set("layers", LayersToJson(rule.layers));
  if (rule.side) json.Set("side", kSideKeys[static_cast<size_t>(*rule.side)]);
  json.Set(kSlotNames[static_cast<size_t>(rule.slot)], ChoiceToJson(rule.choice, form));
  return json;
}

}  // namespace

Json ToJson(const ModelConfig& model, JsonForm form) {
  Json json;

  SetFields(model, kModelFields, form, json);

  for (size_t slot = 0; slot < kSlotNames.size(); ++slot) {
    json.Set(kSlotNames[slot], ChoiceToJson(model.components[slot], form));
  }
  Json rules = Json::Array();
  for (const LayerChoice& rule : model.by_layer) rules.Append(RuleToJson(rule, form));
  json.Set("by_layer", std::move(rules));
  Json hooks;
  for (const HookChoice& hook : model.hooks) {
    Json entry = ChoiceToJson(hook.choice, form);
    entry.Set("layers", LayersToJson(hook.layers));
    hooks.Set(hook.name, std::move(entry));
  }
  if (!hooks.is_null()) json.Set("hooks", std::move(hooks));
  return json;
}

Json ToJson(const TrainingConfig& training, JsonForm form) {
  Json json;
  json.Set("optimizer", BriefChoiceToJson(training.optimizer, form));
  json.Set("learning_rate", training.learning_rate);
  json.Set("schedule", BriefChoiceToJson(training.schedule, form));
  SetFields(training, kTrainingFields, form, json);

  return json;
}

Json SettingsToJson(const Node& settings) {
  std::map<std::string, Json> sorted;
  for (const Node& setting : settings.children) {
    // Quotes make a number text, so they count.
    sorted[setting.key] = setting.quoted ? Json::Object{{"text", setting.text}} : ToJson(setting);
  }
  return Json::ObjectOf(sorted);
}

bool TrainsTheSame(const RowConfig& a, const RowConfig& b) {
  return a.tokens_per_parameter == b.tokens_per_parameter && a.init_seed == b.init_seed &&
         a.learning_rates == b.learning_rates && a.auto_rate == b.auto_rate &&
         a.long_betas == b.long_betas && SettingsToJson(a.settings) == SettingsToJson(b.settings) &&
         a.ref.text == b.ref.text && ToJson(a.training) == ToJson(b.training) &&
         ToJson(a.model) == ToJson(b.model) &&
         std::ranges::equal(a.alternatives, b.alternatives, TrainsTheSame);
}

}  // namespace ablate
