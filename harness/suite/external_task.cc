#include "harness/suite/external_task.h"

namespace ablate {
namespace {

constexpr std::string_view kName = "external";

absl::StatusOr<std::unique_ptr<Task>> Refuse(const Options& options, const TaskSetting&) {
  return options.values().Error(
      "this command needs a model of ours, and an external task has none");
}

const bool kRegistered = RegisterTaskKind({
    .name = kName,
    .summary = "Whatever your own program trains and scores; its command follows `--`.",
    .options = {{"metric", OptionType::kText, "loss",
                 "The score's name, and its key in ABLATE_METRICS."},
                {.name = "better",
                 .type = OptionType::kText,
                 .doc = "Which scores are better. Only a loss may leave it out.",
                 .choices = "lower|higher"},
                {"pattern", OptionType::kText, "",
                 "A regular expression whose group is the score, in a line of output."},
                {"sources", OptionType::kTextList, "[]",
                 "Files, folders or globs. Editing one trains the runs again."},
                {"solved_at", OptionType::kReal, "",
                 "The score that solves an all-or-nothing task."}},
    .load = Refuse,
});

}  // namespace

bool IsExternal(const TaskKind& kind) { return kind.name == kName; }

}  // namespace ablate
