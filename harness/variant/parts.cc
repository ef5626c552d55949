#include "harness/variant/parts.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/names.h"
#include "harness/model/registry.h"
#include "harness/training/optimizer.h"

namespace ablate {
namespace {

// The component of that name if its options are code, or else null.
const ComponentKind* CompiledKind(std::string_view part, std::string_view name) {
  for (const ComponentKind& kind : Components::All()) {
    if (kind.compile != nullptr && SlotName(kind.slot) == part && kind.name == name) return &kind;
  }
  return nullptr;
}

}  // namespace

std::map<std::string_view, std::span<const OptionSpec>> KindsOf(std::string_view part) {
  std::map<std::string_view, std::span<const OptionSpec>> kinds;
  if (part == "optimizer") {
    for (const OptimizerKind& kind : Registry<OptimizerKind>::All())
      kinds[kind.name] = kind.options;
  } else if (part == "schedule") {
    for (const ScheduleKind& kind : Registry<ScheduleKind>::All()) kinds[kind.name] = kind.options;
  }
  for (const ComponentKind& kind : Components::All()) {
    if (SlotName(kind.slot) == part) kinds[kind.name] = kind.options;
  }
  return kinds;
}

bool StartsAfresh(std::string_view part, const Patch::Leaves& leaves) {
  return CompiledKind(part, KindOf(leaves)) != nullptr;
}

absl::StatusOr<Choice> ResolveChoice(std::string_view part, const Patch::Leaves& leaves) {
  const Patch::Leaf* chosen = FindLeaf(leaves, "kind");
  if (chosen == nullptr) {
    return absl::InvalidArgumentError(absl::StrCat("the default variant names no ", part));
  }
  const std::string& kind = chosen->value.text;
  const std::span<const OptionSpec> specs = KindsOf(part).at(kind);
  const ComponentKind* const compiled = CompiledKind(part, kind);
  std::vector<std::string> valid = OptionNames(specs);
  valid.emplace_back("kind");

  Node given = {.kind = Node::Kind::kMap, .file = chosen->value.file, .line = chosen->value.line};
  for (const auto& [key, leaf] : leaves) {
    if (compiled == nullptr && std::ranges::count(valid, key) == 0) {
      return leaf.value.Error(absl::StrCat(leaf.Author(), " sets an option that the ", part, " '",
                                           kind, "' of ", chosen->Author(),
                                           " lacks: ", UnknownName("option", key, valid)));
    }
    if (key != "kind") given.Set(key, leaf.value);
  }
  ABSL_ASSIGN_OR_RETURN(Options options, compiled != nullptr ? compiled->compile(given, *compiled)
                                                             : Options::Parse(given, specs, kind));
  return Choice{kind, std::move(options)};
}

}  // namespace ablate
