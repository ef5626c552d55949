#ifndef HARNESS_SUITE_SUITE_H_
#define HARNESS_SUITE_SUITE_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/config/options.h"
#include "harness/probe/registry.h"
#include "harness/suite/setup.h"
#include "harness/task/registry.h"
#include "results/stats/design.h"
#include "results/store/task_context.h"

namespace ablate {

// What every variant gets as much of as the baseline does in its `training.steps`.
enum class Budget : uint8_t { kSteps, kFlops, kTime };

struct SuiteVariant {
  std::string name;  // as written: "rope+swiglu"
  std::string summary;
  std::vector<std::string> parts;   // of a combination: {"rope", "swiglu"}; else just the name
  std::vector<std::string> papers;  // of its parts
};

struct SuiteTask {
  std::string name;
  const TaskKind* kind = nullptr;
  Options options;                                     // for kind->load
  Architecture architecture = Architecture::kDecoder;  // the same in all its setups
  std::optional<double> margin;                        // of equivalence, in the main metric's units
  std::optional<bool> all_or_nothing;                  // if the suite overrules the kind
  std::string init_from;  // an earlier task, whose trained weights it starts from; or empty
  std::vector<Probe> probes;
  SeriesPlace series;
  PublishedScores published;
  std::vector<std::vector<Setup>> setups;  // [size][variant], in the suite's orders
};

// The data that `describe` assumes, so that it need not load any.
struct StatedShape {
  int64_t vocabulary = 256;
  int64_t length = 64;
  int64_t target_length = 64;  // of an encoder_decoder's decoder
};

// A suite file with the command line applied, every name checked and every variant resolved.
struct Suite {
  std::string name;
  std::string summary;
  std::string cost;    // as its author states it: "4 minutes on 2 cores"
  std::string source;  // a built-in name or an absolute path
  std::string text;    // ParseSuite(text, source, the same overrides) gives this suite again
  std::string folder;  // absolute; paths in task options are relative to it
  std::map<std::string, std::string> model_files;  // the texts that its `from` keys named

  std::vector<SuiteVariant> variants;  // the baseline first
  std::vector<std::string> sizes;      // their names; one empty name if the suite lists none
  std::vector<SuiteTask> tasks;        // never empty
  StudyDesign design;                  // whose rows are among the variants
  bool external = false;               // whether the user's own trainer does the runs

  bool in_rounds = false;  // `seeds: auto`, under which `seeds` is the maximum
  int64_t seeds = 3;
  int64_t first_seed = 1;
  int64_t max_tuning_seeds = 1;

  Budget budget = Budget::kSteps;
  bool match_parameters = false;          // asked for; the setups' ffn_width is not yet resized
  std::optional<double> timeout_seconds;  // of one run
  std::optional<StatedShape> stated_shape;
};

// What the command line changes. Empty means: as the file says.
struct SuiteOverrides {
  std::vector<std::string> variants;  // may hold "all"; the baseline always stays
  std::vector<std::string> tasks;     // those that they start from stay too
  std::optional<int64_t> seeds;
  std::vector<std::string> sets;                   // "training.steps=200", "tasks.recall.length=32"
  std::map<std::string, std::string> model_files;  // a Suite's, to use in place of the files
};

// Reads a built-in suite or a file, but none of its data. Every error is InvalidArgument.
absl::StatusOr<Suite> LoadSuite(std::string_view name_or_path,
                                const SuiteOverrides& overrides = {});

// `file` names the text in errors, and gives the suite its folder and its default name.
absl::StatusOr<Suite> ParseSuite(std::string_view text, std::string_view file,
                                 const SuiteOverrides& overrides = {});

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
