#include "harness/variant/resolve.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "harness/huggingface/model_imports.h"
#include "harness/variant/fields.h"
#include "harness/variant/layer_selection.h"
#include "harness/variant/parts.h"
#include "harness/variant/resolve_numbers.h"

namespace ablate {
namespace {

using Leaf = Patch::Leaf;
using Leaves = Patch::Leaves;

// In a hybrid, an option that the slot's own component lacks is for the layers that have it.
void PassOptionsToRules(Slot slot, Patch& flat) {
  Leaves& own = flat.slots[static_cast<size_t>(slot)];
  auto kinds = KindsOf(SlotName(slot));
  const auto declares = [&](const Leaves& component, std::string_view option) {
    return std::ranges::count(kinds[KindOf(component)], option, &OptionSpec::name) > 0;
  };
  std::erase_if(own, [&](const auto& option) {
    if (option.first == "kind" || declares(own, option.first)) return false;
    bool taken = false;
    for (Patch::Rule& rule : flat.rules) {
      if (rule.slot != slot || !declares(rule.component, option.first)) continue;
      rule.component.insert_or_assign(option.first, option.second);
      taken = true;
    }
    return taken;
  });
}

Patch Flatten(const PatchStack& stack, const ImportedModel* imported) {
  Patch flat;
  for (const Patch* patch : stack.InOrder()) {
    const bool imports = imported != nullptr && patch == stack.Importer();
    const bool is_preset = patch == &stack.baseline_preset || patch == &stack.preset;
    for (size_t slot = 0; slot < flat.slots.size(); ++slot) {
      if (!imports && (!is_preset || KindOf(patch->slots[slot]).empty())) continue;
      flat.slots[slot] = stack.root.slots[slot];
      if (static_cast<Slot>(slot) == Slot::kMixer) flat.hooks.clear();
      std::erase_if(flat.rules,
                    [slot](const auto& rule) { return rule.slot == static_cast<Slot>(slot); });
    }
    if (imports) flat.Overlay(imported->components);
    flat.Overlay(*patch);
  }
  for (size_t slot = 0; slot < flat.slots.size() && !flat.rules.empty(); ++slot) {
    PassOptionsToRules(static_cast<Slot>(slot), flat);
  }
  return flat;
}

absl::StatusOr<std::shared_ptr<const ImportedModel>> Import(const PatchStack& stack,
                                                            const Patch* patch) {
  const Leaf* from = patch == nullptr ? nullptr : FindLeaf(patch->model, "from");
  if (from == nullptr) return nullptr;
  if (stack.imports == nullptr) return from->value.Error("only a suite can read a model's file");
  return stack.imports->Get(from->value);
}

// A field that we cannot honour does no harm if the key that it would set is set anyway.
absl::Status CheckRefusals(const PatchStack& stack, const ImportedModel& imported) {
  for (const auto& [key, refusal] : imported.refusals) {
    const auto slot = EnumOfKey<size_t>(kSlotNames, key);
    bool replaced = false;
    bool above_import = false;
    for (const Patch* patch : stack.InOrder()) {
      above_import |= patch == stack.Importer();
      replaced |= slot < kSlotNames.size() ? above_import && !KindOf(patch->slots[slot]).empty()
                                           : patch->model.contains(key);
    }
    if (!replaced) return refusal;
  }
  return absl::OkStatus();
}

absl::StatusOr<LayerChoice> ResolveRule(const Patch::Rule& rule, const Patch& flat, int64_t count) {
  Leaves component = rule.component;
  const Leaves& base = flat.slots[static_cast<size_t>(rule.slot)];
  if (KindOf(component).empty() ||
      (KindOf(component) == KindOf(base) && !StartsAfresh(SlotName(rule.slot), component))) {
    component.insert(base.begin(), base.end());
  }
  LayerChoice resolved = {.slot = rule.slot, .side = rule.side};
  if (rule.period > 0) {
    ABSL_ASSIGN_OR_RETURN(const auto pattern, SelectLayers(rule.layers.value, rule.period));
    for (int64_t layer = 0; layer < count; ++layer) {
      if (std::ranges::binary_search(pattern, layer % rule.period)) {
        resolved.layers.push_back(layer);
      }
    }
  } else if (rule.layers.variant.empty() || rule.layers.value.AsInt().value_or(0) >= -count) {
    // A variant that counts back past the first layer has no meaning at this depth: its row is n/a.
    ABSL_ASSIGN_OR_RETURN(resolved.layers, SelectLayers(rule.layers.value, count));
  }
  ABSL_ASSIGN_OR_RETURN(resolved.choice, ResolveChoice(SlotName(rule.slot), component));
  return resolved;
}

absl::Status ResolveHook(const Patch::Hook& hook, ModelConfig& model) {
  if (KindOf(hook.component) == "none") return absl::OkStatus();
  if (KindOf(hook.component).empty()) {
    const Node place = hook.component.empty() ? Node() : hook.component.begin()->second.value;
    return place.Error(absl::StrCat("the hook '", hook.name, "' needs a kind, such as formula"));
  }
  Leaves component = hook.component;
  const auto layers = component.extract("layers");
  HookChoice& resolved = model.hooks.emplace_back(HookChoice{.name = hook.name});
  ABSL_ASSIGN_OR_RETURN(
      resolved.layers,
      SelectLayers(layers ? layers.mapped().value : Node::Text("all"), model.layers));
  ABSL_ASSIGN_OR_RETURN(resolved.choice, ResolveChoice("hook", component));
  return absl::OkStatus();
}

absl::Status RefuseOverlap(const Patch::Rule& a, const Patch::Rule& b, int64_t count) {
  ABSL_ASSIGN_OR_RETURN(const auto ours, SelectLayers(a.layers.value, count));
  ABSL_ASSIGN_OR_RETURN(const auto theirs, SelectLayers(b.layers.value, count));
  const auto shared = std::ranges::find_first_of(ours, theirs);
  if (shared == ours.end()) return absl::OkStatus();
  return b.layers.value.Error(
      absl::StrCat(a.layers.Author(), " and ", b.layers.Author(), " cannot be combined: both set ",
                   kSlotNames[static_cast<size_t>(a.slot)], " in layer ", *shared + 1));
}

absl::Status ResolveStructure(const Patch& flat, ModelConfig& model) {
  for (size_t slot = 0; slot < flat.slots.size(); ++slot) {
    ABSL_ASSIGN_OR_RETURN(model.components[slot],
                          ResolveChoice(kSlotNames[slot], flat.slots[slot]));
  }
  for (const Patch::Hook& hook : flat.hooks) ABSL_RETURN_IF_ERROR(ResolveHook(hook, model));
  for (const auto& [a, b] : flat.rivals) ABSL_RETURN_IF_ERROR(RefuseOverlap(a, b, model.layers));
  for (const Patch::Rule& rule : flat.rules) {
    ABSL_ASSIGN_OR_RETURN(model.by_layer.emplace_back(), ResolveRule(rule, flat, model.layers));
    if (rule.period > 0 && model.by_layer.back().layers.empty()) model.by_layer.pop_back();
  }
  return absl::OkStatus();
}

// An option that was lost with its component may be what makes a row differ.
void NoteDroppedOptions(const PatchStack& stack, const Patch& flat, RowConfig& config) {
  for (size_t slot = 0; slot < flat.slots.size(); ++slot) {
    const bool from_preset =
        !KindOf(stack.preset.slots[slot]).empty();  // which is meant to start afresh
    Leaves written;
    for (const Patch* patch :
         {&stack.preset, &stack.baseline_patch, &stack.suite, &stack.baseline_preset}) {
      if (from_preset && patch == &stack.baseline_preset) continue;
      written.insert(patch->slots[slot].begin(), patch->slots[slot].end());
      if (stack.Importer() == &stack.patch) written.clear();
      if (patch != stack.Importer()) continue;
      const Leaves& imported = config.imported->components.slots[slot];
      if (!from_preset) written.insert(imported.begin(), imported.end());
      break;
    }
    for (const auto& [key, leaf] : written) {
      const auto has_it = [&](const Patch::Rule& rule) {
        return rule.slot == static_cast<Slot>(slot) && rule.component.contains(key);
      };
      if (flat.slots[slot].contains(key) || std::ranges::any_of(flat.rules, has_it)) continue;
      config.notes.push_back(
          Note::Inform("dropped_option",
                       absl::StrCat("its ", kSlotNames[slot], " is '", KindOf(flat.slots[slot]),
                                    "', which drops the option '", key, "' of ", leaf.Author())));
    }
  }
}

}  // namespace

const Patch* PatchStack::Importer() const {
  const Patch* last = nullptr;
  for (const Patch* one : InOrder()) {
    if (one->model.contains("from")) last = one;
  }
  return last;
}

absl::StatusOr<RowConfig> ResolvePatches(const PatchStack& stack) {
  RowConfig config;
  ABSL_ASSIGN_OR_RETURN(config.imported, Import(stack, stack.Importer()));
  if (config.imported && config.imported->components_at) {
    ImportedModel resized = *config.imported;
    ABSL_ASSIGN_OR_RETURN(const ModelConfig sizes, ResolveSizes(stack, &resized));
    ABSL_ASSIGN_OR_RETURN(resized.components, resized.components_at(sizes));
    config.imported = std::make_shared<const ImportedModel>(std::move(resized));
  }
  const Patch flat = Flatten(stack, config.imported.get());

  if (!flat.ref.IsNull()) return flat.ref.Error("`ref` is for tasks of kind external");
  if (!flat.settings.children.empty()) {
    return flat.settings.children.front().Error(
        "`settings` are for tasks of kind external; the built-in trainer has `model` and "
        "`training`");
  }
  ABSL_ASSIGN_OR_RETURN(config.model, ResolveSizes(stack, config.imported.get()));
  // All rows of a table have one architecture, so a variant's file does not set it.
  ABSL_ASSIGN_OR_RETURN(const auto of_suite, Import(stack, &stack.suite));
  if (of_suite && !flat.model.contains("architecture"))
    config.model.architecture = of_suite->sizes.architecture;
  if (config.imported) {
    ABSL_RETURN_IF_ERROR(CheckRefusals(stack, *config.imported));
    for (const std::string& note : config.imported->notes)
      config.notes.push_back(Note::Inform("imported", note));
    if (!flat.model.contains("architecture") &&
        config.imported->sizes.architecture != config.model.architecture) {
      config.notes.push_back(Note::Inform(
          "other_architecture", "it has its file's components, in the suite's architecture"));
    }
  }
  ABSL_RETURN_IF_ERROR(ResolveStructure(flat, config.model));
  NoteDroppedOptions(stack, flat, config);
  ABSL_RETURN_IF_ERROR(ResolveTraining(stack, flat, config));
  return config;
}

}  // namespace ablate
