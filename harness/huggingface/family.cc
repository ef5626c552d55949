#include "harness/huggingface/family.h"

#include <algorithm>

namespace ablate {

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
