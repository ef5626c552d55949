#include "harness/suite/suite.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/time.h"
#include "base/text_encoding.h"
#include "harness/config/yaml.h"
#include "harness/suite/assignments.h"
#include "harness/suite/catalogue.h"
#include "harness/suite/fields.h"
#include "harness/suite/suite_tasks.h"

namespace ablate {
namespace {

constexpr size_t kMostSetups = 50'000;

constexpr OptionSpec kSuiteKeys[] = {
    {"name", OptionType::kText},
    {"summary", OptionType::kText, "''"},
    {"cost", OptionType::kText, "''"},
    {"baseline", OptionType::kTree},
    {"variants", OptionType::kTree, "[]"},
    {"variant_options", OptionType::kTree, "{}"},
    {"seeds", OptionType::kInt, "3", "", 1, 1'000'000},
    {"first_seed", OptionType::kInt, "1", "", 1, 100'000'000},
    {"model", OptionType::kTree},
    {"training", OptionType::kTree},
    {"sizes", OptionType::kTree, "{}"},
    {"tasks", OptionType::kTree, "[]"},
    {.name = "budget",
     .type = OptionType::kText,
     .fallback = "steps",
     .choices = "steps|flops|time"},
    {.name = "match", .type = OptionType::kText, .fallback = "none", .choices = "none|parameters"},
    {"timeout", OptionType::kText},
    {"describe", OptionType::kTree},
};
constexpr std::array<std::string_view, 3> kBudgetKeys = {"steps", "flops", "time"};

constexpr OptionSpec kShapeKeys[] = {
    {"vocabulary", OptionType::kInt, "256", "", 2, 1 << 24},
    {"length", OptionType::kInt, "64", "", 1, 1 << 20},
    {"target_length", OptionType::kInt, "", "", 1, 1 << 20},
};

absl::StatusOr<double> ReadSeconds(const Node& timeout) {
  double seconds = timeout.AsReal().value_or(0);
  if (absl::Duration duration; absl::ParseDuration(timeout.text, &duration)) {
    seconds = absl::ToDoubleSeconds(duration);
  }
  if (seconds > 0 && seconds < 1e9) return seconds;
  return timeout.Error("timeout must be a time such as 90 (seconds), 15m or 2h");
}

absl::StatusOr<StatedShape> ReadStatedShape(const Node& shape) {
  ABSL_ASSIGN_OR_RETURN(const Options keys, Options::Parse(shape, kShapeKeys, "describe"));
  return StatedShape{keys.Int("vocabulary"), keys.Int("length"),
                     keys.Int(keys.Has("target_length") ? "target_length" : "length")};
}

absl::Status ReadPlainKeys(const Options& keys, Suite& suite) {
  if (const Node* name = keys.values().Find("name")) {
    ABSL_ASSIGN_OR_RETURN(suite.name, ReadDisplayName(*name));
  }
  suite.summary = absl::StripAsciiWhitespace(keys.Text("summary"));
  suite.cost = absl::StripAsciiWhitespace(keys.Text("cost"));
  suite.seeds = keys.Int("seeds");
  suite.first_seed = keys.Int("first_seed");
  suite.budget = EnumOfKey<Budget>(kBudgetKeys, keys.Text("budget"));
  suite.match_parameters = keys.Text("match") == "parameters";
  if (const Node* timeout = keys.values().Find("timeout")) {
    ABSL_ASSIGN_OR_RETURN(suite.timeout_seconds, ReadSeconds(*timeout));
  }
  if (keys.Has("describe")) {
    ABSL_ASSIGN_OR_RETURN(suite.stated_shape, ReadStatedShape(keys.Tree("describe")));
  }
  return absl::OkStatus();
}

// Defines the entry if it is a mapping. Gives the scalar that names it.
absl::StatusOr<Node> DefineIfInline(Node entry, VariantCatalogue& catalogue) {
  if (!entry.IsMap()) return entry;
  if (entry.Find("name") == nullptr) return entry.Error("a suite's own variant needs a `name`");
  Node name = *entry.Find("name");
  ABSL_RETURN_IF_ERROR(ReadDisplayName(name).status());
  std::erase_if(entry.children, [](const Node& child) { return child.key == "name"; });
  ABSL_RETURN_IF_ERROR(Patch::Parse(entry, name.text).status());
  ABSL_RETURN_IF_ERROR(catalogue.Define(name.text, entry));
  return name;
}

// Scalars that name the rows, the baseline first; they may repeat or be "all".
absl::StatusOr<std::vector<Node>> ReadVariantNames(const Options& keys,
                                                   const SuiteOverrides& overrides,
                                                   VariantCatalogue& catalogue) {
  std::vector<Node> names = {Node::Text(catalogue.variants().front().name)};
  if (keys.Has("baseline")) {
    ABSL_ASSIGN_OR_RETURN(names.front(), DefineIfInline(keys.Tree("baseline"), catalogue));
  }
  for (const Node& entry : keys.Tree("variants").Items()) {
    ABSL_ASSIGN_OR_RETURN(names.emplace_back(), DefineIfInline(entry, catalogue));
  }
  const Node& changes = keys.Tree("variant_options");
  if (!changes.IsMap() && !changes.IsNull()) {
    return changes.Error("variant_options must map variants' names to their settings");
  }
  for (const Node& entry : changes.children) ABSL_RETURN_IF_ERROR(catalogue.Amend(entry));
  ABSL_RETURN_IF_ERROR(catalogue.Parts(names.front()).status());  // the baseline is never "all"
  if (!overrides.variants.empty()) names.resize(1);
  for (const std::string& name : overrides.variants) names.push_back(Node::Text(name));
  return names;
}

SuiteVariant Row(std::span<const NamedVariant* const> parts) {
  SuiteVariant row;
  std::vector<std::string_view> summaries;
  for (const NamedVariant* part : parts) {
    row.parts.push_back(part->name);
    if (!part->summary.empty()) summaries.push_back(part->summary);
  }
  row.name = absl::StrJoin(row.parts, "+");
  row.summary = absl::StrJoin(summaries, " ");
  return row;
}

// Fills suite.variants, and gives each one's patches.
absl::StatusOr<std::vector<PatchStack>> ReadVariants(const Options& keys,
                                                     const SuiteOverrides& overrides,
                                                     Suite& suite) {
  ABSL_ASSIGN_OR_RETURN(VariantCatalogue catalogue, VariantCatalogue::BuiltIn());
  ABSL_ASSIGN_OR_RETURN(std::vector<Node> names, ReadVariantNames(keys, overrides, catalogue));
  if (std::erase_if(names, [](const Node& name) { return name.text == "all"; }) > 0) {
    for (const NamedVariant& named : catalogue.variants()) names.push_back(Node::Text(named.name));
  }
  std::vector<PatchStack> stacks;
  std::set<std::string> seen;
  for (const Node& name : names) {
    ABSL_ASSIGN_OR_RETURN(const auto parts, catalogue.Parts(name));
    SuiteVariant row = Row(parts);
    if (!seen.insert(row.name).second) continue;
    suite.variants.push_back(std::move(row));
    ABSL_ASSIGN_OR_RETURN(stacks.emplace_back(), catalogue.Stack(names.front(), name));
  }
  return stacks;
}

// A size holds model keys, and may hold `training`.
absl::StatusOr<Patch> ReadSize(Node size) {
  if (const Node* architecture = size.Find("architecture")) {
    return architecture->Error("a size cannot set the architecture; a suite or a task does");
  }
  Node holder;
  if (const Node* training = size.Find("training")) holder.Set("training", *training);
  std::erase_if(size.children, [](const Node& child) { return child.key == "training"; });
  holder.Set("model", std::move(size));
  return Patch::Parse(holder, "");
}

// Fills suite.sizes, and gives each one's overrides.
absl::StatusOr<std::vector<Patch>> ReadSizes(const Node& sizes, Suite& suite) {
  if (!sizes.IsMap() && !sizes.IsNull()) {
    return sizes.Error("sizes must map names to model keys, as in {small: {width: 32}}");
  }
  std::vector<Patch> patches;
  for (const Node& size : sizes.children) {
    const Node name = {
        .kind = Node::Kind::kScalar, .text = size.key, .file = size.file, .line = size.line};
    ABSL_ASSIGN_OR_RETURN(suite.sizes.emplace_back(), ReadDisplayName(name));
    ABSL_ASSIGN_OR_RETURN(patches.emplace_back(), ReadSize(size));
  }
  if (patches.empty()) {
    suite.sizes.emplace_back();
    patches.emplace_back();
  }
  return patches;
}

absl::Status ReadTasks(const Options& keys, const SuiteOverrides& overrides, Suite& suite) {
  ABSL_ASSIGN_OR_RETURN(const Patch common, Patch::Parse(keys.values(), ""));
  ABSL_ASSIGN_OR_RETURN(std::vector<PatchStack> stacks, ReadVariants(keys, overrides, suite));
  ABSL_ASSIGN_OR_RETURN(const std::vector<Patch> sizes, ReadSizes(keys.Tree("sizes"), suite));
  ABSL_ASSIGN_OR_RETURN(auto tasks, ReadSuiteTasks(keys.Tree("tasks"), overrides.tasks));
  if (tasks.size() * sizes.size() * stacks.size() > kMostSetups) {
    return keys.values().Error(
        absl::StrCat("tasks times sizes times variants must be at most ", kMostSetups));
  }
  for (WrittenTask& written : tasks) {
    SuiteTask& task = suite.tasks.emplace_back(std::move(written.task));
    for (const Patch& size : sizes) {
      std::vector<Setup>& setups = task.setups.emplace_back();
      for (PatchStack& stack : stacks) {
        stack.suite = common;
        stack.suite.Overlay(written.overrides);
        stack.suite.Overlay(size);
        ABSL_ASSIGN_OR_RETURN(setups.emplace_back(), ResolvePatches(stack));
      }
    }
    task.architecture = task.setups.front().front().model.architecture;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Suite> ParseSuite(std::string_view text, std::string_view file,
                                 const SuiteOverrides& overrides) {
  ABSL_ASSIGN_OR_RETURN(Node root, ParseYaml(text, file));
  if (!root.IsMap()) return root.Error("a suite is a mapping with keys such as variants and tasks");
  // Such keys only give anchors a place to stand.
  std::erase_if(root.children, [](const Node& child) { return child.key.starts_with("x-"); });
  ABSL_RETURN_IF_ERROR(ApplyAssignments(overrides.sets, root));
  if (overrides.seeds) root.Set("seeds", Node::Int(*overrides.seeds));
  ABSL_ASSIGN_OR_RETURN(const Options keys, Options::Parse(root, kSuiteKeys, "suite"));

  std::error_code error;
  const std::filesystem::path path = std::filesystem::absolute(file, error);
  Suite suite = {.name = path.stem().string(),
                 .source = std::string(file),
                 .text = DecodeText(std::string(text), file)->text,
                 .folder = path.parent_path().string()};
  ABSL_RETURN_IF_ERROR(ReadPlainKeys(keys, suite));
  ABSL_RETURN_IF_ERROR(ReadTasks(keys, overrides, suite));
  return suite;
}

}  // namespace ablate
