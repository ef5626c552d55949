#include <iostream>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/names.h"
#include "harness/cli/command.h"
#include "harness/cli/progress.h"
#include "harness/graph/torch_model.h"
#include "harness/huggingface/model_folder.h"
#include "harness/huggingface/model_imports.h"
#include "harness/provenance/provenance.h"
#include "harness/sweep/plan_file.h"
#include "harness/sweep/stored_runs.h"
#include "results/document/wording.h"

namespace ablate {
namespace {

// The flag's value, which may be left out where the plan has only one.
absl::StatusOr<std::string> Chosen(const Arguments& arguments, std::string_view noun,
                                   const StoredPlan& plan, std::string PlanRow::* name) {
  std::set<std::string> names;
  for (const PlanRow& row : plan.rows) names.insert(row.*name);
  const std::string flag = absl::StrCat("--", noun);
  if (!arguments.Has(flag)) {
    if (names.size() == 1) return *names.begin();
    return absl::InvalidArgumentError(
        absl::StrCat("choose one of ", absl::StrJoin(names, ", "), " with ", flag));
  }
  if (names.contains(arguments.Text(flag))) return arguments.Text(flag);
  if (names.contains("")) return absl::InvalidArgumentError("the suite lists no `sizes`");
  return absl::InvalidArgumentError(
      UnknownName(noun, arguments.Text(flag), std::vector(names.begin(), names.end())));
}

absl::StatusOr<RunChoice> ChooseRun(const Arguments& arguments) {
  RunChoice choice = {.folder = arguments.Text("DIR")};
  SweepOptions unused;
  ABSL_ASSIGN_OR_RETURN(const StoredPlan plan, LoadPlanToExtend(choice.folder, unused));
  ABSL_ASSIGN_OR_RETURN(choice.variants.emplace_back(),
                        Chosen(arguments, "variant", plan, &PlanRow::variant));
  ABSL_ASSIGN_OR_RETURN(choice.tasks.emplace_back(),
                        Chosen(arguments, "task", plan, &PlanRow::task));
  ABSL_ASSIGN_OR_RETURN(choice.sizes.emplace_back(),
                        Chosen(arguments, "size", plan, &PlanRow::size));
  for (const PlanRow& row : plan.rows) {
    if (row.variant == choice.variants[0] && row.task == choice.tasks[0] &&
        row.size == choice.sizes[0] && !row.reason.empty()) {
      return absl::FailedPreconditionError(absl::StrCat(row.variant, " has no runs: ", row.reason));
    }
  }
  if (arguments.Has("--seed")) choice.seed = arguments.Int("--seed");
  return choice;
}

int64_t ScoredStep(const StoredRun& run) {
  return run.record.scored_step.value_or(run.record.steps);
}

void Announce(const StoredRun& run, const TokenizerFiles& tokenizer, const std::string& out,
              std::string_view form) {
  if (tokenizer.files.empty()) {
    std::cerr << "note: no tokenizer was written" << (tokenizer.why_none.empty() ? "" : ": ")
              << tokenizer.why_none << "\n";
  }
  std::cout << Printable(out) << ": " << Printable(run.row.Name()) << ", seed " << run.record.seed
            << ", step " << ScoredStep(run) << ", as " << form << "\n";
}

absl::Status ExportToTorch(const StoredRun& run, const std::string& out) {
  const std::string title = absl::StrCat(run.row.Name(), ", seed ", run.record.seed, ", step ",
                                         ScoredStep(run), ", as ablate ", Version(), " writes it.");
  // Before any training, which a refusal would waste.
  ABSL_ASSIGN_OR_RETURN(const auto untrained, Model::Build(run.spec.model, run.spec.shape));
  if (const absl::Status form = WriteTorchModel(*untrained, run.spec.training, title).status();
      !form.ok()) {
    return absl::InvalidArgumentError(absl::StrCat(run.row.Name(), ": ", form.message()));
  }
  ABSL_ASSIGN_OR_RETURN(const auto model, run.TrainedModel());
  ABSL_ASSIGN_OR_RETURN(const TorchModel written,
                        WriteTorchModel(*model, run.spec.training, title));
  const TokenizerFiles tokenizer = run.spec.task->ExportTokenizer();
  std::map<std::string, std::string> files = tokenizer.files;
  files["model.py"] = written.source;
  files["model.safetensors"] = EncodeTorchWeights(written, *model);
  ABSL_RETURN_IF_ERROR(WriteModelFiles(files, out));
  Announce(run, tokenizer, out, "the class Model of model.py");
  return absl::OkStatus();
}

absl::Status ExportToHuggingFace(const StoredRun& run, const std::string& out) {
  // Before any training, which a refusal would waste.
  ABSL_ASSIGN_OR_RETURN(const auto untrained, Model::Build(run.spec.model, run.spec.shape));
  const absl::StatusOr<Form> form =
      FindForm(*untrained, run.config.imported ? run.config.imported->family : nullptr);
  if (!form.ok()) {
    return absl::FailedPreconditionError(absl::StrCat(
        run.row.Name(), " has no form that transformers loads: ", form.status().message(),
        "; --format torch writes any model"));
  }
  ABSL_ASSIGN_OR_RETURN(const auto model, run.TrainedModel());
  const TokenizerFiles tokenizer = run.spec.task->ExportTokenizer();
  const auto files = ModelFiles(*model, *form, tokenizer,
                                Json::Object{{"run", run.record.id},
                                             {"variant", run.row.variant->name},
                                             {"task", run.row.task->written->name},
                                             {"seed", run.record.seed},
                                             {"step", ScoredStep(run)}});
  ABSL_RETURN_IF_ERROR(WriteModelFiles(files, out));
  if (!tokenizer.files.empty() && form->family->model_type == "qwen2") {
    std::cerr << "note: load the tokenizer with PreTrainedTokenizerFast; for this family "
                 "AutoTokenizer applies Qwen's own rules, which give other ids\n";
  }
  Announce(run, tokenizer, out, form->family->model_class);
  return absl::OkStatus();
}

absl::Status Export(const Arguments& arguments) {
  const std::string out = arguments.Text("--out");
  if (out.empty()) return absl::InvalidArgumentError("--out needs a folder");
  ABSL_RETURN_IF_ERROR(CheckExportFolder(out));
  ABSL_ASSIGN_OR_RETURN(const RunChoice choice, ChooseRun(arguments));
  bool found = false;
  Progress progress;
  ABSL_RETURN_IF_ERROR(VisitStoredRuns(choice, progress, [&](const StoredRun& run) {
    found = true;
    return arguments.Text("--format") == "torch" ? ExportToTorch(run, out)
                                                 : ExportToHuggingFace(run, out);
  }));
  if (found) return absl::OkStatus();
  return absl::NotFoundError(absl::StrCat(choice.folder, " holds no such run that ended well"));
}

const bool kRegistered = RegisterCommand({
    .name = "export",
    .summary =
        "Write a trained run as a Hugging Face model or as PyTorch code, with its tokenizer.",
    .flags = {{.name = "DIR",
               .type = FlagType::kText,
               .help = "A folder that `run` wrote. A run without kept weights is trained again.",
               .required = true},
              {"--variant", FlagType::kText, "The row, if there are several."},
              {"--task", FlagType::kText, "The task, if there are several."},
              {"--size", FlagType::kText, "The size, if there are several."},
              {"--seed", FlagType::kInt, "The run. By default, the row's first."},
              {"--format", FlagType::kText,
               "A config.json for transformers, or a model.py that needs only torch.",
               "huggingface", "huggingface|torch"},
              {.name = "--out",
               .type = FlagType::kText,
               .help = "The folder for that file, model.safetensors and the tokenizer.",
               .required = true}},
    .examples = {"ablate export runs/study --variant llama --task novel --out my_model",
                 "ablate export runs/study --variant my_glu --format torch --out my_model"},
    .run = Export,
});

}  // namespace
}  // namespace ablate
