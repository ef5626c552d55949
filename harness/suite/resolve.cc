#include "harness/suite/resolve.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/names.h"
#include "harness/model/registry.h"
#include "harness/suite/fields.h"
#include "harness/suite/layer_selection.h"

namespace ablate {
namespace {

using Leaf = Patch::Leaf;
using Leaves = Patch::Leaves;

const Leaf* FindLeaf(const Leaves& leaves, std::string_view key) {
  const auto found = leaves.find(std::string(key));
  return found == leaves.end() ? nullptr : &found->second;
}

// Copies the plain numbers, which were checked when they were read.
template <typename Config, size_t kCount>
void ReadNumbers(const Leaves& leaves, const std::array<ConfigField<Config>, kCount>& fields,
                 Config& config) {
  for (const ConfigField<Config>& field : fields) {
    const Leaf* leaf = FindLeaf(leaves, field.spec.name);
    if (leaf == nullptr || !leaf->value.literal) continue;
    if (field.integer != nullptr) config.*field.integer = *leaf->value.AsInt();
    if (field.real != nullptr) config.*field.real = *leaf->value.AsReal();
  }
}

// Rounds each relative size. One that offsets a change of depth offsets the rounded depth.
absl::Status ScaleSizes(const Leaves& leaves, ModelConfig& model) {
  double depth_asked = 1;
  double depth_given = 1;
  for (const ConfigField<ModelConfig>& field : kModelFields) {
    const Leaf* leaf = FindLeaf(leaves, field.spec.name);
    const std::optional<double> asked = leaf ? RelativeFactor(leaf->value) : std::nullopt;
    if (!asked) continue;
    const double factor = std::abs(*asked * depth_asked - 1) < 0.02 ? 1 / depth_given : *asked;
    const auto old_size = static_cast<double>(model.*field.integer);
    const double size = std::max(1.0, std::round(old_size * factor));
    if (size > field.spec.most) {
      return leaf->value.Error(absl::StrCat("'", leaf->variant, "' makes ", field.spec.name,
                                            " greater than ", Node::Real(field.spec.most).text));
    }
    model.*field.integer = static_cast<int64_t>(size);
    if (field.integer == &ModelConfig::layers) {
      depth_asked = *asked;
      depth_given = size / old_size;
    }
  }
  return absl::OkStatus();
}

// The numbers as the suite and the baseline state them, before any is scaled.
absl::StatusOr<ModelConfig> PlainSizes(const PatchStack& stack) {
  ModelConfig model = {.layers = 2, .width = 64, .heads = 4};
  Node blamed;
  for (const Patch* patch :
       {&stack.root, &stack.baseline_preset, &stack.suite, &stack.baseline_patch}) {
    ReadNumbers(patch->model, kModelFields, model);
    for (const std::string_view key : {"width", "heads"}) {
      if (const Leaf* leaf = FindLeaf(patch->model, key)) blamed = leaf->value;
    }
  }
  if (model.ffn_width == 0) model.ffn_width = 4 * model.width;
  if (model.head_width != 0) return model;
  if (model.width % model.heads != 0) {
    return blamed.Error(absl::StrCat("width ", model.width, " is not divisible by ", model.heads,
                                     " heads; change one of them, or set head_width"));
  }
  model.head_width = model.width / model.heads;
  return model;
}

absl::StatusOr<ModelConfig> ResolveSizes(const PatchStack& stack) {
  ABSL_ASSIGN_OR_RETURN(const ModelConfig plain, PlainSizes(stack));
  ModelConfig model = plain;
  ABSL_RETURN_IF_ERROR(ScaleSizes(stack.baseline_preset.model, model));
  ABSL_RETURN_IF_ERROR(ScaleSizes(stack.baseline_patch.model, model));
  for (const ConfigField<ModelConfig>& field : kModelFields) {
    if (field.integer != nullptr && FindLeaf(stack.preset.model, field.spec.name) != nullptr) {
      model.*field.integer = plain.*field.integer;
    }
  }
  for (const Patch* patch : {&stack.preset, &stack.patch}) {
    ReadNumbers(patch->model, kModelFields, model);
    ABSL_RETURN_IF_ERROR(ScaleSizes(patch->model, model));
  }
  return model;
}

Patch Flatten(const PatchStack& stack) {
  Patch flat = stack.root;
  const auto apply_preset = [&](const Patch& preset) {
    for (size_t slot = 0; slot < flat.slots.size(); ++slot) {
      if (KindOf(preset.slots[slot]).empty()) continue;
      flat.slots[slot] = stack.root.slots[slot];
      std::erase_if(flat.rules,
                    [slot](const auto& rule) { return rule.slot == static_cast<Slot>(slot); });
    }
    flat.Overlay(preset);
  };
  apply_preset(stack.baseline_preset);
  flat.Overlay(stack.suite);
  flat.Overlay(stack.baseline_patch);
  apply_preset(stack.preset);
  flat.Overlay(stack.patch);
  return flat;
}

std::string Author(const Leaf& leaf) {
  return leaf.variant.empty() ? "the suite" : absl::StrCat("'", leaf.variant, "'");
}

absl::StatusOr<Choice> ResolveChoice(Slot slot, const Leaves& leaves) {
  const std::string_view slot_name = kSlotNames[static_cast<size_t>(slot)];
  const Leaf* chosen = FindLeaf(leaves, "kind");
  if (chosen == nullptr) {
    return absl::InvalidArgumentError(absl::StrCat("the default variant names no ", slot_name));
  }
  const ComponentKind& kind = *FindComponentKind(slot, chosen->value.text);
  std::vector<std::string> valid = OptionNames(kind.options);
  valid.emplace_back("kind");

  Node given = {.kind = Node::Kind::kMap, .file = chosen->value.file, .line = chosen->value.line};
  for (const auto& [key, leaf] : leaves) {
    if (std::ranges::count(valid, key) == 0) {
      return leaf.value.Error(absl::StrCat(Author(leaf), " sets an option that the ", slot_name,
                                           " '", kind.name, "' of ", Author(*chosen),
                                           " lacks: ", UnknownName("option", key, valid)));
    }
    if (key != "kind") given.Set(key, leaf.value);
  }
  ABSL_ASSIGN_OR_RETURN(Options options, Options::Parse(given, kind.options, kind.name));
  return Choice{std::string(kind.name), std::move(options)};
}

absl::StatusOr<LayerChoice> ResolveRule(const Patch::Rule& rule, const Patch& flat, int64_t count) {
  Leaves component = rule.component;
  const Leaves& base = flat.slots[static_cast<size_t>(rule.slot)];
  if (KindOf(component).empty() || KindOf(component) == KindOf(base)) {
    component.insert(base.begin(), base.end());
  }
  LayerChoice resolved = {.slot = rule.slot, .side = rule.side};
  // A variant that counts back past the first layer has no meaning at this depth: its row is n/a.
  if (rule.layers.variant.empty() || rule.layers.value.AsInt().value_or(0) >= -count) {
    ABSL_ASSIGN_OR_RETURN(resolved.layers, SelectLayers(rule.layers.value, count));
  }
  ABSL_ASSIGN_OR_RETURN(resolved.choice, ResolveChoice(rule.slot, component));
  return resolved;
}

absl::Status RefuseOverlap(const Patch::Rule& a, const Patch::Rule& b, int64_t count) {
  ABSL_ASSIGN_OR_RETURN(const auto ours, SelectLayers(a.layers.value, count));
  ABSL_ASSIGN_OR_RETURN(const auto theirs, SelectLayers(b.layers.value, count));
  const auto shared = std::ranges::find_first_of(ours, theirs);
  if (shared == ours.end()) return absl::OkStatus();
  return b.layers.value.Error(
      absl::StrCat(Author(a.layers), " and ", Author(b.layers), " cannot be combined: both set ",
                   kSlotNames[static_cast<size_t>(a.slot)], " in layer ", *shared + 1));
}

absl::Status ResolveStructure(const Patch& flat, ModelConfig& model) {
  if (const Leaf* leaf = FindLeaf(flat.model, "architecture")) {
    model.architecture = EnumOfKey<Architecture>(kArchitectureNames, leaf->value.text);
  }
  if (const Leaf* leaf = FindLeaf(flat.model, "final_norm")) {
    model.final_norm = *leaf->value.AsBool();
  }
  for (size_t slot = 0; slot < flat.slots.size(); ++slot) {
    ABSL_ASSIGN_OR_RETURN(model.components[slot],
                          ResolveChoice(static_cast<Slot>(slot), flat.slots[slot]));
  }
  for (const auto& [a, b] : flat.rivals) ABSL_RETURN_IF_ERROR(RefuseOverlap(a, b, model.layers));
  for (const Patch::Rule& rule : flat.rules) {
    ABSL_ASSIGN_OR_RETURN(model.by_layer.emplace_back(), ResolveRule(rule, flat, model.layers));
  }
  return absl::OkStatus();
}

void ResolveTraining(const Leaves& leaves, Setup& setup) {
  TrainingConfig& training = setup.training;
  ReadNumbers(leaves, kTrainingFields, training);
  if (training.examples > 0) training.batch = std::min(training.batch, training.examples);
  if (const Leaf* leaf = FindLeaf(leaves, "schedule")) {
    training.schedule = EnumOfKey<Schedule>(kScheduleKeys, leaf->value.text);
  }
  if (const Leaf* leaf = FindLeaf(leaves, "optimizer")) {
    training.optimizer = EnumOfKey<OptimizerKind>(kOptimizerKeys, leaf->value.text);
  }
  if (const Leaf* leaf = FindLeaf(leaves, "init_seed")) setup.init_seed = *leaf->value.AsInt();
  std::set<double> rates;
  if (const Leaf* leaf = FindLeaf(leaves, "learning_rate")) {
    for (const Node& rate : leaf->value.children) rates.insert(*rate.AsReal());
    training.learning_rate = *leaf->value.children.front().AsReal();
  }
  rates.insert(training.learning_rate);
  setup.learning_rates.assign(rates.begin(), rates.end());
}

// An option that was lost with its component may be what makes a row differ.
void NoteDroppedOptions(const PatchStack& stack, const Patch& flat, Setup& setup) {
  for (size_t slot = 0; slot < flat.slots.size(); ++slot) {
    const bool from_preset =
        !KindOf(stack.preset.slots[slot]).empty();  // which is meant to start afresh
    Leaves written;
    for (const Patch* patch :
         {&stack.preset, &stack.baseline_patch, &stack.suite, &stack.baseline_preset}) {
      if (from_preset && patch == &stack.baseline_preset) continue;
      written.insert(patch->slots[slot].begin(), patch->slots[slot].end());
    }
    for (const auto& [key, leaf] : written) {
      if (flat.slots[slot].contains(key)) continue;
      setup.notes.push_back(absl::StrCat("its ", kSlotNames[slot], " is '",
                                         KindOf(flat.slots[slot]), "', which drops the option '",
                                         key, "' of ", Author(leaf)));
    }
  }
}

absl::StatusOr<Setup> ResolveSettings(const Patch& flat) {
  std::vector<Leaves> groups = {flat.model, flat.training};
  groups.insert(groups.end(), flat.slots.begin(), flat.slots.end());
  for (const Patch::Rule& rule : flat.rules) groups.push_back(rule.component);
  for (const Leaves& leaves : groups) {
    if (leaves.empty()) continue;
    return leaves.begin()->second.value.Error(
        "`model`, `training` and `init_seed` are for the built-in trainer; yours gets `settings`");
  }
  return Setup{.learning_rates = {0}, .settings = flat.settings};
}

}  // namespace

absl::StatusOr<Setup> ResolvePatches(const PatchStack& stack) {
  const Patch flat = Flatten(stack);
  if (stack.external) return ResolveSettings(flat);
  if (!flat.settings.children.empty()) {
    return flat.settings.children.front().Error(
        "`settings` are for tasks of kind external; the built-in trainer has `model` and "
        "`training`");
  }
  Setup setup;
  ABSL_ASSIGN_OR_RETURN(setup.model, ResolveSizes(stack));
  ABSL_RETURN_IF_ERROR(ResolveStructure(flat, setup.model));
  NoteDroppedOptions(stack, flat, setup);
  ResolveTraining(flat.training, setup);
  return setup;
}

}  // namespace ablate
