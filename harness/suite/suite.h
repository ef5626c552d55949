#ifndef HARNESS_SUITE_SUITE_H_
#define HARNESS_SUITE_SUITE_H_

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/embedded.h"
#include "harness/config/options.h"
#include "harness/probe/registry.h"
#include "harness/task/registry.h"
#include "results/store/task_context.h"

namespace ablate {

// What every variant gets as much of as the baseline does in its `training.steps`.
enum class Budget : uint8_t { kSteps, kFlops, kTime };
inline constexpr std::array<std::string_view, 3> kBudgetNames = {"steps", "flops", "time"};

// Which variants get the baseline's number of parameters: none, all, or those that add over 5%.
enum class Match : uint8_t { kNone, kParameters, kAdded };
inline constexpr std::array<std::string_view, 3> kMatchNames = {"none", "parameters", "added"};

struct SuiteTask {
  std::string name;
  const TaskKind* kind = nullptr;
  Options options;  // for kind->load

  std::optional<double> margin;        // of equivalence, in the main metric's units
  std::optional<bool> all_or_nothing;  // if the suite overrules the kind
  std::string init_from;  // an earlier task, whose trained weights it starts from; or empty
  std::vector<Probe> probes;
  SeriesPlace series;
  PublishedScores published;
  Match match = Match::kNone;  // on this task alone
  Node entry;                  // as written, with the keys that configure its rows
};

// What trains the tables of one size. The keys stand at the top of a suite, or in a size.
struct TrainerChoice {
  std::string name = "builtin";
  std::string device = "cpu";
  int64_t processes = 1;  // of each run
  bool compile = false;
};

// What the command line changes. Empty means: as the file says.
struct SuiteOverrides {
  std::vector<std::string> variants;  // may hold "all"; the baseline always stays
  std::vector<std::string> tasks;     // those that they start from stay too
  std::optional<int64_t> seeds;
  std::vector<std::string> sets;                   // "training.steps=200", "tasks.recall.length=32"
  std::map<std::string, std::string> model_files;  // texts to use in place of `from`'s files
  std::map<std::string, std::string> extended;  // and of the suites that `extends` names, in turn
  std::string auto_precision;                   // what `precision: auto` stands for; fp32 if empty
  bool old_data_rules = false;                  // see TaskSetting
};

// A suite file with the command line applied. The keys that configure rows, such as `model`,
// `variants` and `tune`, are kept as written, for the trainer to resolve.
struct Suite {
  std::string name;
  std::string summary;
  std::string cost;    // as its author states it: "4 minutes on 2 cores"
  std::string source;  // a built-in name or an absolute path
  std::string text;    // ParseSuite(text, source, overrides) gives this suite again
  std::string folder;  // absolute; that of the file with the tasks, whose paths are relative to it
  bool has_auto_precision = false;
  SuiteOverrides overrides;
  Options keys;  // all that it has at the top

  std::vector<std::string> sizes;  // their names; one empty name if the suite lists none
  std::map<std::string, TrainerChoice> trainers;  // by size
  std::vector<SuiteTask> tasks;  // never empty, and each after the one that it starts from

  bool in_rounds = false;  // `seeds: auto`, under which `seeds` is the maximum
  int64_t seeds = 3;
  int64_t first_seed = 1;
  Budget budget = Budget::kSteps;
  bool match_parameters = false;
  std::optional<TrackRecord> outlook;     // if its tasks are those of `proxy`
  std::optional<double> timeout_seconds;  // of one run
};

// Reads a built-in suite or a file, but none of its data. Every error is InvalidArgument.
absl::StatusOr<Suite> LoadSuite(std::string_view name_or_path,
                                const SuiteOverrides& overrides = {});

// `file` names the text in errors, and gives the suite its folder and its default name.
absl::StatusOr<Suite> ParseSuite(std::string_view text, std::string_view file,
                                 const SuiteOverrides& overrides = {});

// The keys of a suite, with those that it inherits and with the command line applied. `overrides`
// gets the texts of the suites that it extends.
absl::StatusOr<Node> ReadSuiteKeys(std::string_view text, std::string_view file,
                                   SuiteOverrides& overrides);

// The text of a built-in suite or a file, and its name in errors. Every error is InvalidArgument.
struct SuiteFile {
  std::string name;
  std::string text;
  bool built_in = false;
};
absl::StatusOr<SuiteFile> ReadSuiteFile(std::string_view name_or_path);

// The compiled-in files FOLDER/*.yaml, wherever FOLDER lies in their workspace. Users' come last.
std::vector<EmbeddedFile> EmbeddedYamlIn(std::string_view folder);

// The name of a suite, variant, task or size: one line of text.
absl::StatusOr<std::string> ReadDisplayName(const Node& name);

// "90", "15m" or "2h". `name` is for the error.
absl::StatusOr<double> ReadSeconds(std::string_view name, const Node& time);

struct BuiltInSuite {
  std::string name;
  std::string summary;
  std::string cost;
};

// Sorted by name.
absl::StatusOr<std::vector<BuiltInSuite>> BuiltInSuites();

}  // namespace ablate

#endif  // HARNESS_SUITE_SUITE_H_
