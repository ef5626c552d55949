#include "harness/suite/suite.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "base/text_encoding.h"
#include "harness/config/yaml.h"
#include "harness/suite/assignments.h"
#include "harness/suite/external_task.h"
#include "harness/suite/fields.h"
#include "harness/suite/model_imports.h"
#include "harness/suite/suite_tasks.h"
#include "harness/suite/suite_variants.h"
#include "harness/suite/tune.h"

namespace ablate {
namespace {

constexpr size_t kMaxSetups = 50'000;
constexpr int64_t kDefaultMaxTuningSeeds = 4;

constexpr OptionSpec kSuiteKeys[] = {
    {"name", OptionType::kText},
    {"summary", OptionType::kText, "''"},
    {"cost", OptionType::kText, "''"},
    {"baseline", OptionType::kTree},
    {"variants", OptionType::kTree, "[]"},
    {"variant_options", OptionType::kTree, "{}"},
    {"design", OptionType::kTree},
    {"seeds", OptionType::kTree, "3"},
    {"max_seeds", OptionType::kInt, "20", "", 3, 1000},
    {"tune", OptionType::kTree, "{}"},
    {"max_tuning_seeds", OptionType::kInt, "", "", 1, 100},
    {"settings", OptionType::kTree},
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
    {"vocabulary", OptionType::kInt, "", "", 2, 1 << 24},
    {"length", OptionType::kInt, "", "", 1, 1 << 20},
    {"target_length", OptionType::kInt, "", "", 1, 1 << 20},
};

absl::Status ReadSeeds(const Options& keys, Suite& suite) {
  const Node& seeds = keys.Tree("seeds");
  suite.first_seed = keys.Int("first_seed");
  suite.in_rounds = absl::EqualsIgnoreCase(seeds.text, "auto");
  if (suite.in_rounds) {
    suite.seeds = keys.Int("max_seeds");
    return absl::OkStatus();
  }
  const absl::StatusOr<Node> count =
      CheckOption(seeds, NumberSpec("seeds", OptionType::kInt, 1, 1'000'000));
  if (!count.ok())
    return absl::InvalidArgumentError(
        absl::StrCat(count.status().message(), "; it may also be `auto`"));
  suite.seeds = *count->AsInt();
  return absl::OkStatus();
}

// What it leaves out comes from the last row that has a model's file, if any has.
absl::StatusOr<StatedShape> ReadStatedShape(const Node& shape, const Suite& suite) {
  ABSL_ASSIGN_OR_RETURN(const Options keys, Options::Parse(shape, kShapeKeys, "describe"));
  StatedShape stated;
  for (const Setup& row : suite.tasks.front().setups.front()) {
    if (row.imported == nullptr) continue;
    stated.vocabulary = row.imported->vocabulary;
    stated.length = row.imported->length.value_or(StatedShape().length);
  }
  if (keys.Has("vocabulary")) stated.vocabulary = keys.Int("vocabulary");
  if (keys.Has("length")) stated.length = keys.Int("length");
  stated.target_length = keys.Has("target_length") ? keys.Int("target_length") : stated.length;
  return stated;
}

absl::Status ReadPlainKeys(const Options& keys, Suite& suite) {
  if (const Node* name = keys.values().Find("name")) {
    ABSL_ASSIGN_OR_RETURN(suite.name, ReadDisplayName(*name));
  }
  suite.summary = absl::StripAsciiWhitespace(keys.Text("summary"));
  suite.cost = absl::StripAsciiWhitespace(keys.Text("cost"));
  ABSL_RETURN_IF_ERROR(ReadSeeds(keys, suite));
  suite.budget = EnumOfKey<Budget>(kBudgetKeys, keys.Text("budget"));
  suite.match_parameters = keys.Text("match") == "parameters";
  if (const Node* timeout = keys.values().Find("timeout")) {
    ABSL_ASSIGN_OR_RETURN(suite.timeout_seconds, ReadSeconds("timeout", *timeout));
  }
  return absl::OkStatus();
}

// A size holds model keys, and may hold `training`. For the user's own trainer it holds settings.
absl::StatusOr<Patch> ReadSize(Node size, bool external) {
  if (external) {
    Node holder;
    holder.Set("settings", size.Find("settings") != nullptr && size.children.size() == 1
                               ? size.children[0]
                               : size);
    return Patch::Parse(holder, "");
  }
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
    ABSL_ASSIGN_OR_RETURN(patches.emplace_back(), ReadSize(size, suite.external));
  }
  if (patches.empty()) {
    suite.sizes.emplace_back();
    patches.emplace_back();
  }
  return patches;
}

absl::Status ChooseTrainer(const Options& keys, std::span<const WrittenTask> tasks, Suite& suite) {
  suite.external = IsExternal(*tasks.front().task.kind);
  for (const WrittenTask& written : tasks) {
    if (IsExternal(*written.task.kind) != suite.external) {
      return written.where.Error(
          "a suite's tasks are all external, or none is: their variants differ in kind");
    }
    for (const std::string_view key : {"init_from", "probes"}) {
      const Node* given = written.where.Find(key);
      if (suite.external && given != nullptr)
        return given->Error(absl::StrCat(key, " needs the built-in trainer"));
    }
  }
  if (suite.external && (suite.budget != Budget::kSteps || suite.match_parameters)) {
    return keys.Error(suite.match_parameters ? "match" : "budget",
                      "budget and match need the built-in trainer, whose costs are known");
  }
  return absl::OkStatus();
}

absl::StatusOr<TuningGrid> ReadTuning(const Options& keys, Suite& suite) {
  ABSL_ASSIGN_OR_RETURN(TuningGrid grid, TuningGrid::Read(keys.Tree("tune"), suite.external));
  if (suite.match_parameters) {
    ABSL_RETURN_IF_ERROR(grid.RefuseSizes("a size cannot be tuned under `match: parameters`"));
  }
  if (suite.budget != Budget::kSteps) {
    ABSL_RETURN_IF_ERROR(grid.Refuse("training.steps", "the budget sets it"));
  }
  for (const Node& size : keys.Tree("sizes").children) {
    const Node flat = FlattenKeys(size);
    for (const Node& value : flat.children) {
      for (const char* prefix : {"", "model.", "settings."}) {
        ABSL_RETURN_IF_ERROR(
            grid.Refuse(prefix + value.key, absl::StrCat("the size '", size.key, "' sets it")));
      }
    }
  }
  // A list of rates with a fixed number of seeds keeps to one tuning seed, and so to its stored
  // runs.
  if (suite.in_rounds || !grid.empty()) suite.max_tuning_seeds = kDefaultMaxTuningSeeds;
  if (keys.Has("max_tuning_seeds")) suite.max_tuning_seeds = keys.Int("max_tuning_seeds");
  return grid;
}

// The baseline's row alone tells of the file that other rows share with it.
void NoteFileOnce(std::vector<Setup>& rows) {
  for (Setup& row : std::span(rows).subspan(1)) {
    if (row.imported == nullptr || row.imported != rows.front().imported) continue;
    for (const std::string& note : row.imported->notes) std::erase(row.notes, note);
  }
}

// Sizes and tuned values can differ in it through `from`.
absl::Status RequireOneArchitecture(const SuiteTask& task, const Node& where) {
  const auto agrees = [&](const Setup& one) { return one.model.architecture == task.architecture; };
  for (const std::vector<Setup>& rows : task.setups) {
    if (agrees(rows.front()) && std::ranges::all_of(rows.front().alternatives, agrees)) continue;
    return where.Error("the files that `from` names differ in architecture; a task has only one");
  }
  return absl::OkStatus();
}

absl::Status ReadTasks(const Options& keys, const SuiteOverrides& overrides, Suite& suite) {
  ABSL_ASSIGN_OR_RETURN(const Patch common, Patch::Parse(keys.values(), ""));
  ABSL_ASSIGN_OR_RETURN(auto tasks, ReadSuiteTasks(keys.Tree("tasks"), overrides.tasks));
  ABSL_RETURN_IF_ERROR(ChooseTrainer(keys, tasks, suite));
  ABSL_ASSIGN_OR_RETURN(std::vector<PatchStack> stacks, ReadVariants(keys, overrides, suite));
  ABSL_ASSIGN_OR_RETURN(const std::vector<Patch> sizes, ReadSizes(keys.Tree("sizes"), suite));
  ABSL_ASSIGN_OR_RETURN(const TuningGrid grid, ReadTuning(keys, suite));
  if (tasks.size() * sizes.size() * stacks.size() * grid.combinations() > kMaxSetups) {
    return keys.values().Error(
        absl::StrCat("tasks times sizes times variants",
                     grid.combinations() > 1 ? " times tuned combinations" : "",
                     " must be at most ", kMaxSetups));
  }
  ModelImports imports(suite.folder, overrides.model_files);
  for (WrittenTask& written : tasks) {
    SuiteTask& task = suite.tasks.emplace_back(std::move(written.task));
    for (const Patch& size : sizes) {
      for (PatchStack& stack : stacks) {
        stack.imports = &imports;
        stack.suite = common;
        stack.suite.Overlay(written.overrides);
        stack.suite.Overlay(size);
      }
      ABSL_ASSIGN_OR_RETURN(task.setups.emplace_back(), grid.Resolve(stacks));
      ABSL_RETURN_IF_ERROR(AddCaveats(stacks.front(), task.setups.back()));
      NoteFileOnce(task.setups.back());
    }
    task.architecture = task.setups.front().front().model.architecture;
    ABSL_RETURN_IF_ERROR(RequireOneArchitecture(task, written.where));
  }
  suite.model_files = imports.texts();
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<double> ReadSeconds(std::string_view name, const Node& time) {
  double seconds = time.AsReal().value_or(0);
  if (absl::Duration duration; absl::ParseDuration(time.text, &duration)) {
    seconds = absl::ToDoubleSeconds(duration);
  }
  if (seconds > 0 && seconds < 1e9) return seconds;
  return time.Error(absl::StrCat(name, " must be a time such as 90 (seconds), 15m or 2h"));
}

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
  if (keys.Has("describe")) {
    ABSL_ASSIGN_OR_RETURN(suite.stated_shape, ReadStatedShape(keys.Tree("describe"), suite));
  }
  return suite;
}

}  // namespace ablate
