#include <algorithm>
#include <iostream>
#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/process/signals.h"
#include "harness/cli/command.h"
#include "harness/cli/run_choice.h"
#include "harness/cli/sampling.h"
#include "results/document/wording.h"

namespace ablate {
namespace {

constexpr double kTemperatureForText = 0.8;

// The prompt as it was typed, if the text goes on from it.
std::string SampledText(const Task& task, const std::string& typed, const Prompt& prompt,
                        const std::vector<int32_t>& drawn) {
  if (!prompt.runs_on) return task.DecodeTokens(drawn);
  std::vector<int32_t> all = prompt.input;
  all.insert(all.end(), drawn.begin(), drawn.end());
  const std::string text = task.DecodeTokens(all);
  return typed + text.substr(std::min(text.size(), task.DecodeTokens(prompt.input).size()));
}

absl::Status SampleRun(const StoredRun& run, const Arguments& arguments) {
  const Task& task = *run.spec.task;
  if (run.spec.model.architecture == Architecture::kEncoder || run.spec.shape.vocabulary == 0 ||
      run.spec.shape.prediction != Prediction::kTokens) {
    return absl::InvalidArgumentError(absl::StrCat(
        run.row.Name(), " does not predict a next token, so it cannot continue a prompt"));
  }
  const std::string typed = arguments.Text("--prompt");
  ABSL_ASSIGN_OR_RETURN(const Prompt prompt, task.EncodePrompt(typed));
  if (typed.empty() || prompt.input.empty())
    return absl::InvalidArgumentError("--prompt needs some text");
  // Positions beyond those of training may mean nothing to it.
  const int64_t context = prompt.runs_on ? task.info().training_length : run.spec.shape.max_length;
  ABSL_ASSIGN_OR_RETURN(const auto model, run.TrainedModel());
  const double temperature = arguments.Has("--temperature") ? arguments.Real("--temperature")
                             : prompt.runs_on               ? kTemperatureForText
                                                            : 0;
  ABSL_ASSIGN_OR_RETURN(
      const std::vector<int32_t> drawn,
      ContinuePrompt(*model, prompt, context,
                     {arguments.Int("--tokens"), temperature, arguments.Int("--top-k"),
                      Random(arguments.Int("--draw"))}));
  if (Interrupted()) return InterruptedError();
  std::cerr << Printable(run.row.Name()) << ", seed " << run.record.seed << ", reading up to "
            << Counted(context, "token") << " at once";
  if (prompt.unknown_tokens > 0)
    std::cerr << "; its vocabulary lacks " << prompt.unknown_tokens << " of the prompt's";
  std::cerr << ":\n";
  std::cout << PrintableLines(SampledText(task, typed, prompt, drawn)) << "\n";
  return absl::OkStatus();
}

absl::Status Sample(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const RunChoice choice, ChooseRun(arguments, /*text=*/true));
  return VisitOneRun(choice, [&](const StoredRun& run) { return SampleRun(run, arguments); });
}

const bool kRegistered = RegisterCommand({
    .name = "sample",
    .summary = "Continue a prompt with a trained run.",
    .flags = {{.name = "DIR",
               .type = FlagType::kText,
               .help = "A folder that `run` wrote. A run without kept weights is trained again.",
               .required = true},
              {.name = "--prompt",
               .type = FlagType::kText,
               .help = "The text to continue or to answer. For a task without text, token ids.",
               .required = true},
              {"--variant", FlagType::kText, "The row, if there are several."},
              {"--task", FlagType::kText, "The task. By default, the first on running text."},
              {"--size", FlagType::kText, "The size. By default, the largest."},
              {"--seed", FlagType::kInt, "The run. By default, the row's first."},
              {"--tokens", FlagType::kInt, "The most tokens to add.", "200"},
              {.name = "--temperature",
               .type = FlagType::kReal,
               .help =
                   "0 takes the likeliest token. By default 0.8 for running text, and otherwise 0.",
               .least = 0},
              {.name = "--top-k",
               .type = FlagType::kInt,
               .help = "Draw from so many likeliest tokens, or with 0 from all.",
               .fallback = "0",
               .least = 0},
              {"--draw", FlagType::kInt, "Each number gives another sample, and always the same.",
               "1"}},
    .examples = {"ablate sample runs/quick --variant swiglu --prompt 'It is a truth'"},
    .run = Sample,
});

}  // namespace
}  // namespace ablate
