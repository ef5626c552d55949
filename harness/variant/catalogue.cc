#include "harness/variant/catalogue.h"

#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/names.h"
#include "harness/config/options.h"
#include "harness/config/yaml.h"
#include "harness/suite/keys.h"
#include "harness/suite/suite.h"

namespace ablate {
namespace {

using PartList = std::vector<const NamedVariant*>;

constexpr int kMaxExtensions = 32;
constexpr size_t kMaxRules = 256;

absl::Status RefuseBareModelKeys(const Node& variant) {
  for (const std::string& key : ModelKeys()) {
    if (const Node* misplaced = variant.Find(key)) {
      return misplaced->Error(absl::StrCat("'", key, "' belongs under the variant's `model`"));
    }
  }
  return absl::OkStatus();
}

// Those of `parts` that are, or are not, among `others`.
PartList Filter(PartList parts, const PartList& others, bool among) {
  std::erase_if(parts, [&](auto* part) { return (std::ranges::count(others, part) > 0) != among; });
  return parts;
}

}  // namespace

absl::StatusOr<VariantCatalogue> VariantCatalogue::BuiltIn() {
  VariantCatalogue catalogue;
  std::vector<std::pair<Node, bool>> definitions;
  int defaults = 0;
  for (const EmbeddedFile& file : EmbeddedYamlIn("named")) {
    ABSL_ASSIGN_OR_RETURN(Node root, ParseYaml(file.content, file.path));
    if (!root.IsMap() && !root.IsNull()) return root.Error("expected names and their variants");
    for (Node& definition : root.children) {
      const Node* mark = definition.Find("default");
      ABSL_ASSIGN_OR_RETURN(const bool is_default, mark ? mark->AsBool() : false);
      if (const Node* own = definition.Find("caveats"); own && is_default)
        catalogue.caveats_ = *own;
      std::erase_if(definition.children, [is_default](const Node& child) {
        return child.key == "default" || (is_default && child.key == "caveats");
      });
      if (is_default) definition.Set("preset", Node::Bool(true));
      defaults += is_default;
      definitions.insert(is_default ? definitions.begin() : definitions.end(),
                         {std::move(definition), file.built_in});
    }
  }
  if (defaults != 1) {
    return absl::InvalidArgumentError(
        absl::StrCat(defaults, " built-in variants are marked `default: true`; one must be"));
  }
  for (const auto& [definition, built_in] : definitions) {
    ABSL_RETURN_IF_ERROR(catalogue.Define(definition.key, definition, built_in));
  }
  return catalogue;
}

VariantCatalogue VariantCatalogue::Empty(std::string_view name) {
  VariantCatalogue catalogue;
  catalogue.built_in_.emplace(name, 0);
  catalogue.variants_.push_back({.name = std::string(name), .preset = true, .built_in = true});
  return catalogue;
}

std::vector<NamedVariant> VariantCatalogue::Variants() const {
  std::vector<NamedVariant> visible;
  for (const NamedVariant& variant : variants_) {
    if (variant.built_in || !built_in_.contains(variant.name))
      visible.push_back(**Find(variant.name, {}));
  }
  return visible;
}

absl::Status VariantCatalogue::Define(std::string_view name, const Node& definition,
                                      bool built_in) {
  if (name == "all") return definition.Error("'all' cannot name a variant");
  if (!variants_.empty() && variants_.front().definition.Find("model") != nullptr) {
    ABSL_RETURN_IF_ERROR(RefuseBareModelKeys(definition));
  }
  ABSL_ASSIGN_OR_RETURN(const Options keys, Options::Parse(definition, kVariantKeys, "variant"));
  const auto [place, is_new] =
      (built_in ? built_in_ : users_).try_emplace(std::string(name), variants_.size());
  if (!is_new) {
    const Node& first = variants_[place->second].definition;
    return definition.Error(absl::StrCat("a variant named '", name, "' is already defined at ",
                                         first.file, ":", first.line,
                                         "; rename this one, or use variant_options"));
  }
  variants_.push_back({.name = std::string(name),
                       .summary = std::string(absl::StripAsciiWhitespace(keys.Text("summary"))),
                       .paper = keys.Text("paper"),
                       .preset = keys.Bool("preset"),
                       .built_in = built_in,
                       .definition = definition});
  return absl::OkStatus();
}

absl::Status VariantCatalogue::Amend(const Node& changes) {
  ABSL_ASSIGN_OR_RETURN(const NamedVariant* variant, Find(changes.key, changes));
  ABSL_RETURN_IF_ERROR(RefuseBareModelKeys(changes));
  const std::string keys[] = {"model", "training", "init_seed", "settings", "ref"};
  ABSL_RETURN_IF_ERROR(changes.CheckKeys(keys, "variant_options key"));
  ABSL_ASSIGN_OR_RETURN(amendments_[variant - variants_.data()],
                        Patch::Parse(changes, changes.key));
  return absl::OkStatus();
}

// Built-in variants extend built-in ones, and so does a user's variant that extends its own name.
absl::StatusOr<const NamedVariant*> VariantCatalogue::Find(std::string_view name, const Node& where,
                                                           const NamedVariant* extender) const {
  const bool ours_first = extender != nullptr && (extender->built_in || extender->name == name);
  for (const auto* places :
       {ours_first ? &built_in_ : &users_, ours_first ? &users_ : &built_in_}) {
    if (const auto found = places->find(name); found != places->end())
      return &variants_[found->second];
  }
  std::vector<std::string> names;
  names.reserve(variants_.size());
  for (const NamedVariant& variant : variants_) names.push_back(variant.name);
  return where.Error(UnknownName("variant", name, names));
}

absl::StatusOr<PartList> VariantCatalogue::Parts(const Node& combination,
                                                 const NamedVariant* extender) const {
  ABSL_ASSIGN_OR_RETURN(const std::string text, combination.AsText());
  if (users_.contains(text)) return PartList{*Find(text, combination, extender)};
  PartList parts;
  for (const std::string_view name : absl::StrSplit(text, '+')) {
    ABSL_ASSIGN_OR_RETURN(const auto* part,
                          Find(absl::StripAsciiWhitespace(name), combination, extender));
    if (std::ranges::count(parts, part) > 0) {
      return combination.Error(absl::StrCat("'", text, "' names '", part->name, "' twice"));
    }
    parts.push_back(part);
  }
  return parts;
}

absl::StatusOr<const VariantCatalogue::Expansion*> VariantCatalogue::Expand(
    const NamedVariant& variant, int depth) const {
  if (const auto known = expansions_.find(&variant); known != expansions_.end()) {
    return &known->second;
  }
  Expansion expansion;
  if (const Node* extends = variant.definition.Find("extends")) {
    if (depth > kMaxExtensions) {
      return extends->Error(absl::StrCat("'", variant.name, "' extends itself, or more than ",
                                         kMaxExtensions, " variants in a chain"));
    }
    ABSL_ASSIGN_OR_RETURN(const PartList parts, Parts(*extends, &variant));
    ABSL_ASSIGN_OR_RETURN(expansion, Combine(parts, *extends, depth + 1));
  }
  if (variant.preset) {
    expansion.preset.Overlay(std::exchange(expansion.patch, {}));
    expansion.presets = {variant.name};
  }
  Patch& own = variant.preset ? expansion.preset : expansion.patch;
  ABSL_ASSIGN_OR_RETURN(Patch written, Patch::Parse(variant.definition, variant.name));
  own.Amend(std::move(written));
  if (const auto changes = amendments_.find(&variant - variants_.data());
      changes != amendments_.end()) {
    own.Amend(changes->second);
  }
  expansion.preset.CreditTo(variant.name);
  expansion.patch.CreditTo(variant.name);
  return &(expansions_[&variant] = std::move(expansion));
}

absl::StatusOr<VariantCatalogue::Expansion> VariantCatalogue::Combine(
    std::span<const NamedVariant* const> parts, const Node& where, int depth) const {
  Expansion all;
  for (const NamedVariant* part : parts) {
    ABSL_ASSIGN_OR_RETURN(const Expansion* one, Expand(*part, depth));
    if (all.preset.rules.size() + all.patch.rules.size() + one->preset.rules.size() +
            one->patch.rules.size() >
        kMaxRules) {
      return where.Error(absl::StrCat("more than ", kMaxRules, " by_layer rules"));
    }
    if (one->presets != all.presets) {  // two patches may extend one preset
      ABSL_RETURN_IF_ERROR(all.preset.Unite(one->preset, where));
      for (const std::string& name : one->presets) {
        if (std::ranges::count(all.presets, name) == 0) all.presets.push_back(name);
      }
    }
    ABSL_RETURN_IF_ERROR(all.patch.Unite(one->patch, where));
  }
  // Rivals never overlap, so this changes no model; it gives `a+b` and `b+a` one canonical form.
  std::ranges::stable_sort(all.patch.rules, {},
                           [](const Patch::Rule& rule) { return rule.layers.variant; });
  return all;
}

// A part that the baseline has too is applied once. Naming the baseline's own preset, or the
// default one, starts from that preset in place of the baseline.
absl::StatusOr<PatchStack> VariantCatalogue::Stack(const Node& baseline,
                                                   const Node& combination) const {
  ABSL_ASSIGN_OR_RETURN(const Expansion* root, Expand(variants_.front(), 0));
  ABSL_ASSIGN_OR_RETURN(PartList below, Parts(baseline));
  ABSL_ASSIGN_OR_RETURN(PartList above, Parts(combination));
  ABSL_ASSIGN_OR_RETURN(const Expansion base, Combine(below, baseline));
  ABSL_ASSIGN_OR_RETURN(const Expansion variant, Combine(above, combination));

  PatchStack stack = {.root = root->preset, .baseline_preset = base.preset, .caveats = caveats_};
  if (variant.presets.empty()) {
    above = Filter(above, below, false);
  } else if (variant.presets == base.presets || variant.presets == root->presets) {
    stack.baseline_preset = variant.preset;
    below = Filter(below, above, true);
    above = Filter(above, below, false);
  } else {
    stack.preset = variant.preset;
    below = Filter(below, above, false);
  }
  ABSL_ASSIGN_OR_RETURN(Expansion lower, Combine(below, baseline));
  ABSL_ASSIGN_OR_RETURN(Expansion upper, Combine(above, combination));
  stack.baseline_patch = std::move(lower.patch);
  stack.patch = std::move(upper.patch);
  return stack;
}

}  // namespace ablate
