#include "harness/sweep/suite_as_run.h"

#include <yaml-cpp/emitter.h>

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/names.h"
#include "harness/trainer/trainer.h"

namespace ablate {
namespace {

void Emit(const Node& node, int depth, YAML::Emitter& out) {
  if (node.IsNull()) {
    out << YAML::Null;
  } else if (node.IsScalar()) {
    if (node.quoted) out << YAML::DoubleQuoted;
    out << node.text;
  } else {
    const bool flat = std::ranges::all_of(node.children, &Node::IsScalar);
    if (depth > 0 && flat) out << YAML::Flow;
    out << (node.IsMap() ? YAML::BeginMap : YAML::BeginSeq);
    for (const Node& child : node.children) {
      if (node.IsMap()) out << YAML::Key << child.key << YAML::Value;
      Emit(child, depth + 1, out);
    }
    out << (node.IsMap() ? YAML::EndMap : YAML::EndSeq);
  }
}

std::string YamlOf(const Node& root) {
  YAML::Emitter out;
  Emit(root, 0, out);
  return absl::StrCat(out.c_str(), "\n");
}

std::string_view NameOf(const Node& entry) {
  for (const char* key : {"name", "kind"}) {
    if (const Node* name = entry.Find(key)) return name->text;
  }
  return entry.text;
}

// Lists the variants that ran, with the definitions of the suite's own.
void NarrowVariants(const ResolvedSuite& suite, Node& root) {
  const Node written = root.Find("variants") != nullptr ? *root.Find("variants") : Node();
  std::vector<Node> entries;
  for (const SuiteVariant& variant : std::span(suite.variants).subspan(1)) {
    const auto own = std::ranges::find(written.Items(), variant.name, NameOf);
    entries.push_back(own != written.Items().end() ? *own : Node::Text(variant.name));
  }
  root.Set("variants", Node::List(entries));
  std::erase_if(root.children, [](const Node& child) { return child.key == "design"; });
}

void NarrowTasks(const ResolvedSuite& suite, Node& root) {
  Node tasks = *root.Find("tasks");
  std::erase_if(tasks.children, [&](const Node& entry) {
    return std::ranges::none_of(suite.tasks, [&](const SuiteTask& task) {
      return task.name == NameOf(entry) || task.series.name == NameOf(entry);
    });
  });
  root.Set("tasks", tasks);
}

bool HasTheSameRows(const ResolvedSuite& a, const ResolvedSuite& b) {
  const auto same_configs = [](const auto& x, const auto& y) {
    return std::ranges::equal(x, y, TrainsTheSame);
  };
  return std::ranges::equal(a.variants, b.variants, {}, &SuiteVariant::name, &SuiteVariant::name) &&
         std::ranges::equal(a.tasks, b.tasks, {}, &SuiteTask::name, &SuiteTask::name) &&
         std::ranges::equal(a.configs, b.configs, [&](const auto& x, const auto& y) {
           return std::ranges::equal(x, y, same_configs);
         });
}

std::string Flag(std::string_view name, const std::vector<std::string>& values) {
  return values.empty() ? "" : absl::StrCat(" ", name, " ", ShellWord(absl::StrJoin(values, ",")));
}

}  // namespace

std::string SuiteAsRun(const SuiteSnapshot& snapshot, const ResolvedSuite& suite) {
  SuiteOverrides overrides = snapshot.overrides;
  absl::StatusOr<Node> root = ReadSuiteKeys(suite.text, suite.source, overrides);
  if (!root.ok()) return "";
  root->Set("name", Node::Text(suite.name));
  std::ranges::stable_partition(root->children,
                                [](const Node& child) { return child.key == "name"; });
  if (overrides.variants.empty() && overrides.tasks.empty()) return YamlOf(*root);

  Node narrowed = *root;
  if (!overrides.variants.empty()) NarrowVariants(suite, narrowed);
  if (!overrides.tasks.empty()) NarrowTasks(suite, narrowed);
  SuiteSnapshot trial = snapshot;
  trial.text = YamlOf(narrowed);
  trial.overrides.variants = trial.overrides.tasks = trial.overrides.sets = {};
  const auto again = PlanStudy(trial.Load());
  if (again.ok() && HasTheSameRows((*again)->suite, suite)) return trial.text;
  return absl::StrCat("# Run it with", Flag("--variants", overrides.variants),
                      Flag("--tasks", overrides.tasks), "\n", YamlOf(*root));
}

}  // namespace ablate
