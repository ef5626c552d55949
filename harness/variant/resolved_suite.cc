#include "harness/variant/resolved_suite.h"

#include <algorithm>
#include <span>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "harness/huggingface/model_imports.h"
#include "harness/variant/suite_variants.h"
#include "harness/variant/tune.h"

namespace ablate {
namespace {

constexpr size_t kMaxConfigs = 50'000;

// A size holds model keys, and may hold `training`.
absl::StatusOr<Node> PlaceModelSize(Node size) {
  if (const Node* architecture = size.Find("architecture")) {
    return architecture->Error("a size cannot set the architecture; a suite or a task does");
  }
  Node holder;
  if (const Node* training = size.Find("training")) holder.Set("training", *training);
  std::erase_if(size.children, [](const Node& child) { return child.key == "training"; });
  holder.Set("model", std::move(size));
  return holder;
}

absl::StatusOr<std::string> TunedModelPath(const Node& key) {
  if (key.key.starts_with("training.") || key.key.starts_with("model.")) return key.key;
  return key.Error(absl::StrCat(
      "a key under tune starts with training. or model., as in training.weight_decay, not '",
      key.key, "'"));
}

absl::StatusOr<std::vector<Patch>> ReadSizes(const Node& sizes, const RowLanguage& language) {
  std::vector<Patch> patches;
  for (const Node& size : sizes.children) {
    ABSL_ASSIGN_OR_RETURN(const Node holder, language.place_size(size));
    ABSL_ASSIGN_OR_RETURN(patches.emplace_back(), Patch::Parse(holder, ""));
  }
  if (patches.empty()) patches.emplace_back();
  return patches;
}

// Weights only fit the model that they were trained in, so a task takes its source's.
absl::StatusOr<Patch> PatchOfTask(const Suite& suite, const SuiteTask& task) {
  ABSL_ASSIGN_OR_RETURN(Patch own, Patch::Parse(task.entry, ""));
  if (task.init_from.empty()) return own;
  ABSL_ASSIGN_OR_RETURN(
      Patch patch,
      PatchOfTask(suite, *std::ranges::find(suite.tasks, task.init_from, &SuiteTask::name)));
  patch.training = patch.optimizer = patch.schedule = {};
  patch.Overlay(own);
  return patch;
}

absl::StatusOr<TuningGrid> ReadTuning(const RowLanguage& language, ResolvedSuite& suite) {
  const Options& keys = suite.keys;
  ABSL_ASSIGN_OR_RETURN(TuningGrid grid, TuningGrid::Read(keys.Tree("tune"), language));
  if (suite.match_parameters || std::ranges::any_of(suite.tasks, [](const SuiteTask& task) {
        return task.match != Match::kNone;
      })) {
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
  suite.has_tune = !grid.empty();
  if (keys.Has("max_tuning_seeds")) suite.max_tuning_seeds = keys.Int("max_tuning_seeds");
  return grid;
}

// The baseline's row alone tells of the file that other rows share with it.
void NoteFileOnce(std::vector<RowConfig>& rows) {
  for (RowConfig& row : std::span(rows).subspan(1)) {
    if (row.imported != rows.front().imported) continue;
    std::erase_if(row.notes, [](const Note& note) { return note.code == "imported"; });
  }
}

// Sizes and tuned values can differ in it through `from`.
absl::Status RequireOneArchitecture(const std::vector<std::vector<RowConfig>>& sizes,
                                    const Node& where) {
  const auto agrees = [&](const RowConfig& one) {
    return one.model.architecture == sizes[0][0].model.architecture;
  };
  for (const std::vector<RowConfig>& rows : sizes) {
    if (agrees(rows.front()) && std::ranges::all_of(rows.front().alternatives, agrees)) continue;
    return where.Error("the files that `from` names differ in architecture; a task has only one");
  }
  return absl::OkStatus();
}

}  // namespace

const RowLanguage& ModelLanguage() {
  static constexpr RowLanguage kLanguage = {VariantCatalogue::BuiltIn, PlaceModelSize,
                                            TunedModelPath, ResolvePatches};
  return kLanguage;
}

absl::StatusOr<ResolvedSuite> ResolveSuite(absl::StatusOr<Suite> written,
                                           const RowLanguage& language) {
  ABSL_RETURN_IF_ERROR(written.status());
  ResolvedSuite suite = {*std::move(written)};
  ABSL_ASSIGN_OR_RETURN(const Patch common, Patch::Parse(suite.keys.values(), ""));
  ABSL_ASSIGN_OR_RETURN(VariantCatalogue catalogue, language.catalogue());
  ABSL_ASSIGN_OR_RETURN(std::vector<PatchStack> stacks, ReadVariants(catalogue, suite));
  ABSL_ASSIGN_OR_RETURN(const std::vector<Patch> sizes,
                        ReadSizes(suite.keys.Tree("sizes"), language));
  ABSL_ASSIGN_OR_RETURN(const TuningGrid grid, ReadTuning(language, suite));
  if (suite.tasks.size() * sizes.size() * stacks.size() * grid.combinations() > kMaxConfigs) {
    return suite.keys.values().Error(
        absl::StrCat("tasks times sizes times variants",
                     grid.combinations() > 1 ? " times tuned combinations" : "",
                     " must be at most ", kMaxConfigs));
  }

  ModelImports imports(suite.folder, suite.overrides.model_files);
  for (const SuiteTask& task : suite.tasks) {
    ABSL_ASSIGN_OR_RETURN(const Patch own, PatchOfTask(suite, task));
    std::vector<std::vector<RowConfig>>& tables = suite.configs.emplace_back();
    for (const Patch& size : sizes) {
      for (PatchStack& stack : stacks) {
        stack.imports = &imports;
        stack.suite = common;
        stack.suite.Overlay(own);
        stack.suite.Overlay(size);
      }
      ABSL_ASSIGN_OR_RETURN(tables.emplace_back(), grid.Resolve(stacks));
      ABSL_RETURN_IF_ERROR(AddCaveats(stacks.front(), tables.back()));
      NoteFileOnce(tables.back());
    }
    ABSL_RETURN_IF_ERROR(RequireOneArchitecture(tables, task.entry));
  }
  suite.model_files = imports.texts();
  return suite;
}

}  // namespace ablate
