#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "harness/cli/command.h"
#include "harness/cli/run_choice.h"
#include "harness/graph/torch_model.h"
#include "harness/huggingface/model_folder.h"
#include "harness/huggingface/model_imports.h"
#include "harness/provenance/provenance.h"
#include "harness/sweep/stored_runs.h"
#include "results/document/wording.h"

namespace ablate {
namespace {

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
  return VisitOneRun(choice, [&](const StoredRun& run) {
    return arguments.Text("--format") == "torch" ? ExportToTorch(run, out)
                                                 : ExportToHuggingFace(run, out);
  });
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
