#include "harness/trainer/snapshot.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/status/status_macros.h"
#include "base/files.h"
#include "harness/kernels/platform.h"
#include "harness/trainer/trainer.h"

namespace ablate {

absl::StatusOr<SuiteSnapshot> SuiteSnapshot::Take(std::string_view name_or_path,
                                                  SuiteOverrides overrides) {
  SuiteSnapshot snapshot{.source = std::string(name_or_path), .overrides = std::move(overrides)};
  if (std::error_code error; std::filesystem::is_fifo(snapshot.source, error)) {  // read it once
    ABSL_ASSIGN_OR_RETURN(snapshot.text, ReadFile(snapshot.source));
  }
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Study> study, PlanStudy(snapshot.Load()));
  const ResolvedSuite& suite = study->suite;
  snapshot.source = suite.source;
  // The text of a built-in suite is kept too, since a later release may change that suite.
  snapshot.text = suite.text;
  snapshot.overrides.model_files = suite.model_files;
  snapshot.overrides.extended = suite.overrides.extended;
  if (suite.has_auto_precision && snapshot.overrides.auto_precision.empty()) {
    const bool on_gpus = std::ranges::all_of(
        suite.trainers, [](const auto& size) { return size.second.device == "cuda"; });
    const bool is_ours = std::ranges::all_of(
        suite.trainers, [](const auto& size) { return size.second.name == "builtin"; });
    snapshot.overrides.auto_precision =
        (on_gpus && !is_ours) || HasBf16Products() ? "bf16" : "fp32";
  }
  return snapshot;
}

absl::StatusOr<Suite> SuiteSnapshot::Load() const {
  return text.empty() ? LoadSuite(source, overrides) : ParseSuite(text, source, overrides);
}

}  // namespace ablate
