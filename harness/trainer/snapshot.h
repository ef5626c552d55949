#ifndef HARNESS_TRAINER_SNAPSHOT_H_
#define HARNESS_TRAINER_SNAPSHOT_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "harness/suite/suite.h"

namespace ablate {

// A suite as it stood when a command began. Workers, Slurm jobs and `confirm` read it from here,
// so the user may edit it, and the files that its `from` keys name, meanwhile.
struct SuiteSnapshot {
  std::string source;  // a built-in suite's name, or a path
  std::string text;    // the first release left it empty for a built-in suite
  SuiteOverrides overrides;

  static absl::StatusOr<SuiteSnapshot> Take(std::string_view name_or_path,
                                            SuiteOverrides overrides);
  absl::StatusOr<Suite> Load() const;

  void VisitFields(auto& field) {
    field.Bytes("source", source);
    field.Bytes("text", text);
    field.Bytes("variants", overrides.variants);
    field.Bytes("tasks", overrides.tasks);
    field("seeds", overrides.seeds);
    field.Bytes("sets", overrides.sets);
    field.Optional("model_files", overrides.model_files);
    field.Optional("extended", overrides.extended);
    field.Optional("auto_precision", overrides.auto_precision);
    field.Optional("old_data_rules", overrides.old_data_rules);
  }
};

}  // namespace ablate

#endif  // HARNESS_TRAINER_SNAPSHOT_H_
