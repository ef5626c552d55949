#include "harness/suite/assignments.h"

#include <algorithm>
#include <filesystem>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/names.h"
#include "harness/config/yaml.h"
#include "harness/model/config.h"

namespace ablate {
namespace {

std::string_view NameIn(const Node& parent, const Node& child) {
  if (parent.IsMap()) return child.key;
  if (const Node* name = child.Find("name")) return name->text;
  if (const Node* kind = child.Find("kind")) return kind->text;
  return child.text;
}

// The child with the longest name that `path` starts with, since names may hold dots; or null.
Node* ChildOnPath(Node& parent, std::string_view path) {
  Node* best = nullptr;
  for (Node& child : parent.children) {
    const std::string_view name = NameIn(parent, child);
    if (path != name && !path.starts_with(absl::StrCat(name, "."))) continue;
    if (best == nullptr || name.size() > NameIn(parent, *best).size()) best = &child;
  }
  return best;
}

bool IsPart(const Node& parent, const Node& node) {
  return std::ranges::count(kSlotNames, node.key) > 0 ||
         (parent.key == "training" && (node.key == "optimizer" || node.key == "schedule"));
}

// A part or a task written as a bare name keeps it as its kind.
void SpellOutKind(Node& node) {
  if (!node.IsScalar()) return;
  node.Set("kind", node);
  node.text.clear();
}

absl::Status Assign(std::string_view path, const Node& value, Node& parent) {
  Node* child = ChildOnPath(parent, path);
  const std::string_view first = path.substr(0, path.find('.'));
  if (first.empty()) return value.Error("a key is missing");
  if (child == nullptr && parent.IsList()) {
    std::vector<std::string> names;
    names.reserve(parent.children.size());
    for (const Node& item : parent.children) names.emplace_back(NameIn(parent, item));
    return value.Error(UnknownName(absl::StripSuffix(parent.key, "s"), first, names));
  }
  if (child == nullptr) {
    parent.text.clear();
    child = &parent.Set(first, {.file = value.file});
  }
  path.remove_prefix(NameIn(parent, *child).size());
  if (path.empty()) {
    std::string key = std::move(child->key);
    *child = value;
    child->key = std::move(key);
    return absl::OkStatus();
  }
  if (parent.key == "tasks" || parent.key == "hooks" || IsPart(parent, *child))
    SpellOutKind(*child);
  return Assign(path.substr(1), value, *child);
}

void Erase(std::string_view path, Node& parent) {
  Node* child = parent.IsMap() ? ChildOnPath(parent, path) : nullptr;
  if (child == nullptr) return;
  if (path == child->key) {
    parent.children.erase(parent.children.begin() + (child - parent.children.data()));
    return;
  }
  if (IsPart(parent, *child)) SpellOutKind(*child);
  Erase(path.substr(child->key.size() + 1), *child);
}

bool IsUnder(std::string_view path, std::string_view key) {
  return path.substr(0, path.find_first_of(".=")) == key;
}

// Places the value on the command line, where paths are relative to the user's folder.
void Localize(bool holds_paths, Node& value) {
  value.line = 0;
  std::error_code error;
  if (holds_paths && std::filesystem::exists(value.text, error)) {
    value.text = std::filesystem::absolute(value.text, error).string();
  }
  for (Node& child : value.children) Localize(holds_paths, child);
}

absl::Status Apply(std::string_view assignment, bool everywhere, Node& suite) {
  const Node place = {.file = absl::StrCat("--set ", assignment)};
  const size_t equals = assignment.find('=');
  if (equals == std::string_view::npos) return place.Error("expected KEY=VALUE");
  const std::string_view path = assignment.substr(0, equals);
  if (std::ranges::count(path, '.') >= kMaxYamlDepth) return place.Error("nested too deep");
  ABSL_ASSIGN_OR_RETURN(Node value, ParseYaml(assignment.substr(equals + 1), place.file));
  const bool names_files = path.ends_with(".data")
                               ? !value.IsScalar() || absl::StrContains(value.text, '.')
                               : absl::StrContains(path, ".data.");
  Localize(names_files, value);
  return everywhere ? AssignEverywhere(path, value, suite) : Assign(path, value, suite);
}

}  // namespace

absl::Status AssignEverywhere(std::string_view path, const Node& value, Node& suite) {
  if (value.IsMap() && !absl::StrContains(path, '.')) {  // `model={a: 1}` keeps the other keys
    for (const Node& entry : value.children) {
      ABSL_RETURN_IF_ERROR(AssignEverywhere(absl::StrCat(path, ".", entry.key), entry, suite));
    }
    return absl::OkStatus();
  }
  for (Node& group : suite.children) {
    for (const std::string_view spelling : {path, absl::StripPrefix(path, "settings.")}) {
      if (group.key == "tune") Erase(spelling, group);
      for (Node& item : group.children) {
        if (group.key == "sizes") Erase(absl::StripPrefix(spelling, "model."), item);
      }
    }
    for (Node& item : group.children) {
      if (group.key == "tasks") Erase(path, item);
    }
  }
  return Assign(path, value, suite);
}

absl::Status AssignPath(std::string_view path, const Node& value, Node& parent) {
  if (std::ranges::count(path, '.') >= kMaxYamlDepth) return value.Error("nested too deep");
  return Assign(path, value, parent);
}

absl::Status ApplyAssignments(std::span<const std::string> assignments, Node& suite) {
  for (const bool general : {true, false}) {
    for (const std::string& assignment : assignments) {
      if ((IsUnder(assignment, "model") || IsUnder(assignment, "training") ||
           IsUnder(assignment, "settings")) == general) {
        ABSL_RETURN_IF_ERROR(Apply(assignment, general, suite));
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace ablate
