#ifndef HARNESS_SUITE_KEYS_H_
#define HARNESS_SUITE_KEYS_H_

#include "harness/config/options.h"
#include "harness/config/specs.h"

namespace ablate {

// The keys of a suite file. These tables check a file, and give its JSON Schema.

// At the top of a suite, or in a size.
inline constexpr OptionSpec kTrainerKeys[] = {
    ChoiceSpec("trainer", "builtin|torch", "Our engine, or the same models in PyTorch."),
    ChoiceSpec("device", "cpu|cuda", "Where PyTorch trains."),
    CountSpec("processes", 1024, "PyTorch's processes, or GPUs, that share each batch."),
    {"compile", OptionType::kBool, "", "Whether PyTorch uses torch.compile."}};

inline constexpr OptionSpec kDescribeKeys[] = {
    {"vocabulary", OptionType::kInt, "", "", 2, 1 << 24},
    CountSpec("length", 1 << 20),
    CountSpec("target_length", 1 << 20),
};

inline constexpr OptionSpec kPublishedKeys[] = {
    {"source", OptionType::kText, "published", "Where the scores come from."},
    {"scores", OptionType::kTree, "{}", "A number for each variant."}};

inline constexpr OptionSpec kSuiteKeys[] = {
    {"name", OptionType::kText, "", "Names the report and the results folder."},
    {"extends", OptionType::kText, "", "A built-in suite or a file to start from, such as proxy."},
    {"outlook", OptionType::kTree, "", "Set by proxy: how often each call has been right."},
    {"summary", OptionType::kText, "''", "Text for `ablate list suites`."},
    {"cost", OptionType::kText, "''", "Text for `ablate list suites`."},
    {"baseline", OptionType::kTree, "", "What the variants are applied to and compared with."},
    {"variants", OptionType::kTree, "[]", "Names, combinations such as a+b, or definitions."},
    {"variant_options", OptionType::kTree, "{}", "Changes to named variants, in this suite."},
    {"design", OptionType::kTree, "", "Writes the rows of an ablation."},
    {"seeds", OptionType::kTree, "3", "Runs of each variant, or auto for as many as settle it."},
    {"max_seeds", OptionType::kInt, "20", "The most seeds that `seeds: auto` takes.", 3, 1000},
    {"tune", OptionType::kTree, "{}", "Keys to tune jointly, each with a list of values."},
    CountSpec("max_tuning_seeds", 100, "The most seeds for one tuned setting."),
    {"settings", OptionType::kTree, "", "The baseline's settings of your own trainer."},
    {"ref", OptionType::kTree, "", "The commit, branch or tag of your own trainer."},
    {"protect", OptionType::kTextList, "[]", "Files that no judged edit may change."},
    {"first_seed", OptionType::kInt, "1", "Seeds count from this.", 1, 100'000'000},
    {"model", OptionType::kTree, "", "The baseline's size and components."},
    {"training", OptionType::kTree, "", "The baseline's steps, batch and optimizer."},
    {"sizes", OptionType::kTree, "{}", "Repeats the study at each of these named sizes."},
    {"tasks", OptionType::kTree, "[]", "What every variant is trained and scored on."},
    {.name = "budget",
     .type = OptionType::kText,
     .fallback = "steps",
     .doc = "What each variant gets as much of as the baseline.",
     .choices = "steps|flops|time"},
    {.name = "match",
     .type = OptionType::kText,
     .fallback = "none",
     .doc = "Resizes each variant's feed-forward to the baseline's parameter count.",
     .choices = "none|parameters"},
    {"timeout", OptionType::kText, "", "The longest that one run may take: 90, 15m or 2h."},
    MapSpec<kDescribeKeys>("describe", "What `ablate describe` assumes in place of loading data."),
    kTrainerKeys[0],
    kTrainerKeys[1],
    kTrainerKeys[2],
    kTrainerKeys[3],
};

// Those that every task has, beside its kind's options.
inline constexpr OptionSpec kTaskKeys[] = {
    {"name", OptionType::kTree, "", "Names the task's table. By default it is the kind."},
    {"kind", OptionType::kText, "", "One of `ablate list tasks`."},
    {"model", OptionType::kTree, "", "Overrides the suite's, key by key."},
    {"training", OptionType::kTree, "", "Overrides the suite's, key by key."},
    {"settings", OptionType::kTree, "", "Overrides the suite's, key by key."},
    RealSpec("margin", 1e38, "The largest difference that counts as equivalent."),
    {"init_from", OptionType::kTree, "", "A task whose trained weights this one starts from."},
    {"probes", OptionType::kTree, "", "Measurements to make beside the score."},
    {"vary", OptionType::kTree, "", "One key and its values, each of which gets a table."},
    MapSpec<kPublishedKeys>("published", "Scores from elsewhere, to set beside ours."),
    {"all_or_nothing", OptionType::kBool, "", "Whether each seed either succeeds or fails."},
    ChoiceSpec("match", "none|parameters|added", "Matches parameters on this task alone."),
};

inline constexpr OptionSpec kVariantKeys[] = {
    {"summary", OptionType::kText, "''", "The idea, in a line."},
    {"paper", OptionType::kText, "''", "Where it comes from."},
    {"preset", OptionType::kBool, "false", "Whether it is a whole model, which patches override."},
    {"extends", OptionType::kText, "", "A variant or combination to start from."},
    {"model", OptionType::kTree, "", "What it changes in the baseline's model."},
    {"training", OptionType::kTree, "", "What it changes in the baseline's training."},
    {"init_seed", OptionType::kTree, "", "Changes the first weights and nothing else."},
    {"settings", OptionType::kTree, "", "What it changes in your own trainer's settings."},
    {"ref", OptionType::kTree, "", "A commit, branch or tag of your own trainer."},
};

}  // namespace ablate

#endif  // HARNESS_SUITE_KEYS_H_
