// `extends`: a suite that starts from the keys of another.

#include <algorithm>
#include <filesystem>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/text_encoding.h"
#include "harness/config/yaml.h"
#include "harness/suite/assignments.h"
#include "harness/suite/suite.h"

namespace ablate {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxChain = 16;

// A suite has one folder, which is that of its tasks. Other paths may come from another file.
void AnchorPaths(const Node* tasks, Node& node) {
  for (Node& child : node.children) AnchorPaths(tasks, child);
  if (tasks == nullptr || node.line == 0 || (node.key != "from" && node.key != "protect") ||
      fs::path(node.file).parent_path() == fs::path(tasks->file).parent_path())
    return;
  for (Node& path : node.IsList() ? std::span(node.children) : std::span(&node, 1)) {
    std::error_code error;
    const fs::path whole = fs::absolute(path.file, error).parent_path() / path.text;
    if (path.IsScalar() && (node.key == "protect" || fs::exists(whole, error))) path.text = whole;
  }
}

absl::StatusOr<SuiteFile> Extended(const Node& name, size_t depth, SuiteOverrides& overrides) {
  ABSL_ASSIGN_OR_RETURN(const std::string written, name.AsText());
  if (depth == kMaxChain)
    return name.Error(
        absl::StrCat("this suite extends itself, or more than ", kMaxChain, " in a chain"));
  // A file may take a built-in suite's name in order to extend it.
  const fs::path beside = fs::path(name.file).parent_path() / written;
  const bool is_path = written.find_first_of("./") != std::string::npos;
  SuiteFile file = {is_path ? beside.string() : written};
  const auto [stored, is_new] = overrides.extended.try_emplace(absl::StrCat(depth));
  if (is_new) {
    const absl::StatusOr<SuiteFile> read = ReadSuiteFile(file.name);
    if (!read.ok()) return name.Error(read.status().message());
    ABSL_ASSIGN_OR_RETURN(stored->second, DecodeText(read->text, file.name));
  }
  file.text = stored->second;
  return file;
}

absl::StatusOr<Node> Inherit(std::string_view text, std::string_view file, size_t depth,
                             SuiteOverrides& overrides) {
  ABSL_ASSIGN_OR_RETURN(Node own, ParseYaml(text, file));
  if (!own.IsMap()) return own.Error("a suite is a mapping with keys such as variants and tasks");
  // Such keys only give anchors a place to stand.
  std::erase_if(own.children, [](const Node& child) { return child.key.starts_with("x-"); });
  if (own.Find("extends") == nullptr) return own;
  ABSL_ASSIGN_OR_RETURN(const SuiteFile base, Extended(*own.Find("extends"), depth, overrides));
  ABSL_ASSIGN_OR_RETURN(Node all, Inherit(base.text, base.name, depth + 1, overrides));
  const bool has_own_rows = own.Find("variants") != nullptr || own.Find("design") != nullptr;
  std::erase_if(all.children, [&](const Node& child) {
    return child.key == "name" || child.key == "summary" || child.key == "cost" ||
           (has_own_rows && (child.key == "variants" || child.key == "design"));
  });
  const auto is_general = [](const Node& key) {
    return key.IsMap() && (key.key == "model" || key.key == "training" || key.key == "settings");
  };
  for (const Node& key : own.children) {
    if (!is_general(key)) continue;
    ABSL_RETURN_IF_ERROR(AssignEverywhere(key.key, key, all));
  }
  for (const Node& key : own.children) {
    if (key.key == "extends" || is_general(key)) continue;
    const bool merges = key.IsMap() && !key.children.empty() && all.Find(key.key) != nullptr &&
                        (key.key == "tune" || key.key == "variant_options");
    Node value = merges ? *all.Find(key.key) : key;
    for (const Node& entry : merges ? std::span(key.children) : std::span<const Node>())
      value.Set(entry.key, entry);
    all.Set(key.key, std::move(value));
  }
  all.file = own.file;
  all.line = own.line;
  return all;
}

}  // namespace

absl::StatusOr<Node> ReadSuiteKeys(std::string_view text, std::string_view file,
                                   SuiteOverrides& overrides) {
  ABSL_ASSIGN_OR_RETURN(Node root, Inherit(text, file, 0, overrides));
  if (!overrides.extended.empty()) AnchorPaths(root.Find("tasks"), root);
  ABSL_RETURN_IF_ERROR(ApplyAssignments(overrides.sets, root));
  if (overrides.seeds) root.Set("seeds", Node::Int(*overrides.seeds));
  return root;
}

}  // namespace ablate
