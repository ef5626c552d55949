#include "harness/export/family.h"

#include <algorithm>
#include <utility>

#include "absl/base/no_destructor.h"

namespace ablate {
namespace {

std::vector<ModelFamily>& Registered() {
  static absl::NoDestructor<std::vector<ModelFamily>> families;
  return *families;
}

}  // namespace

const std::vector<ModelFamily>& ModelFamilies() { return Registered(); }

bool RegisterFamily(ModelFamily family) {
  const auto place =
      std::ranges::upper_bound(Registered(), family.model_type, {}, &ModelFamily::model_type);
  Registered().insert(place, std::move(family));
  return true;
}

Json ComponentOf(const Model& model, Slot slot, int64_t layer, Side side) {
  const Choice* choice = &model.config().components[static_cast<size_t>(slot)];
  for (const LayerChoice& rule : model.config().by_layer) {
    if (rule.slot == slot && rule.side.value_or(side) == side &&
        std::ranges::count(rule.layers, layer) > 0) {
      choice = &rule.choice;
    }
  }
  Json component = ToJson(choice->options.values());
  component.Set("kind", choice->kind);
  return component;
}

const ParameterStore::Entry* FindParameter(const Model& model, std::string_view name) {
  const std::vector<ParameterStore::Entry>& entries = model.parameters().entries();
  const auto found = std::ranges::find(entries, name, &ParameterStore::Entry::name);
  return found == entries.end() ? nullptr : &*found;
}

}  // namespace ablate
