#include "harness/sweep/identity.h"

#include <map>
#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/sha256.h"
#include "harness/kernels/platform.h"
#include "harness/provenance/provenance.h"
#include "harness/run/run.h"
#include "harness/training/numerics_version.h"

namespace ablate {
namespace {

constexpr size_t kIdDigits = 32;

std::string HashOf(Json::Array parts) { return HashId(Json(std::move(parts)).Compact()); }

Json ModelIdentity(const Study& study, size_t row) {
  return Json::Array{study.rows[row].model, Json::ObjectOf(study.rows[row].source_hashes),
                     kNumericsVersion};
}

// The hash of the data stands in for the option that says where the data is.
Json TaskIdentity(const Study& study, size_t row) {
  const SuiteTask& task = study.grid.task(row);
  const std::string& data_hash = study.task(row).data_hash;
  Node options = task.options.values();
  if (!data_hash.empty()) {
    std::erase_if(options.children, [](const Node& option) { return option.key == "data"; });
  }
  return Json::Array{task.kind->name, ToJson(options), data_hash,
                     SourceHash(task.kind->source_file)};
}

Json Training(const Study& study, size_t row, int64_t steps, double learning_rate) {
  TrainingConfig training = study.grid.setup(row).training;
  training.steps = steps;
  training.learning_rate = learning_rate;
  return ToJson(training);
}

Json Probes(const SuiteTask& task) {
  Json probes = Json::Object();
  for (const auto& [kind, options] : task.probes) probes.Set(kind->name, ToJson(options.values()));
  return probes;
}

std::map<std::string, std::string> ProbeHashes(const SuiteTask& task) {
  std::map<std::string, std::string> hashes;
  for (const auto& [kind, options] : task.probes) {
    hashes[absl::StrCat("probe/", kind->name)] = SourceHash(kind->source_file);
  }
  return hashes;
}

std::string KeyAtSteps(const Study& study, size_t row, int64_t steps) {
  const SuiteTask& task = study.grid.task(row);
  return HashOf({ModelIdentity(study, row), TaskIdentity(study, row),
                 Training(study, row, steps, 0), study.grid.setup(row).init_seed, Probes(task),
                 Json::ObjectOf(ProbeHashes(task))});
}

}  // namespace

std::string HashId(std::string_view text) { return Sha256(text).substr(0, kIdDigits); }

std::string RunKey(const Study& study, size_t row) {
  return KeyAtSteps(study, row, study.rows[row].cell.steps);
}

std::string RunId(std::string_view run_key, int64_t seed, double learning_rate,
                  std::string_view pretraining_id) {
  return HashId(absl::StrFormat("%s %d %.17g %s", run_key, seed, learning_rate, pretraining_id));
}

std::string Fingerprint(const Study& study, size_t row) {
  const Grid& grid = study.grid;
  Json::Array parts = {KeyAtSteps(study, row, grid.setup(row).training.steps)};
  if (grid.suite().budget != Budget::kSteps && row != grid.baseline(row)) {
    parts.emplace_back(static_cast<int>(grid.suite().budget));
    parts.emplace_back(Fingerprint(study, grid.baseline(row)));
  }
  if (const std::optional<size_t> source = grid.pretraining(row)) {
    parts.emplace_back(Fingerprint(study, *source));
    parts.push_back(Json::ArrayOf(grid.setup(*source).learning_rates));
  }
  return HashOf(std::move(parts));
}

std::string TimingId(const Study& study, size_t row, int64_t threads) {
  return HashOf(
      {ModelIdentity(study, row), TaskIdentity(study, row), Training(study, row, 0, 0), threads});
}

std::string CheckId(const Study& study, size_t row) {
  return HashOf(
      {ModelIdentity(study, row), ModelIdentity(study, study.grid.baseline(row)), Version()});
}

RunRecord BlankRecord(const Study& study, size_t row, const PlanRun& run,
                      std::string_view pretraining_id) {
  const StudyRow& known = study.rows[row];
  const SuiteTask& task = study.grid.task(row);
  RunRecord record{.id = run.id,
                   .task = known.cell.task,
                   .size = known.cell.size,
                   .variant = known.cell.variant,
                   .seed = run.seed,
                   .learning_rate = run.learning_rate,
                   .configuration = known.model,
                   .data_hash = study.task(row).data_hash,
                   .source_hashes = known.source_hashes,
                   .parameters = known.cell.parameters,
                   .flops_per_step = known.cell.flops_per_step,
                   .peak_bytes = known.peak_bytes,
                   .machine = ThisMachine(),
                   .versions = {{"ablate", std::string(Version())},
                                {"numerics", absl::StrCat(kNumericsVersion)},
                                {"onednn", OneDnnVersion()},
                                {"compiler", __VERSION__}}};
  record.source_hashes[absl::StrCat("task/", task.kind->name)] = SourceHash(task.kind->source_file);
  record.source_hashes.merge(ProbeHashes(task));
  Json& configuration = record.configuration;
  configuration.Set("training", Training(study, row, known.cell.steps, run.learning_rate));
  configuration.Set(
      "task", Json::Object{{"kind", task.kind->name}, {"options", ToJson(task.options.values())}});
  configuration.Set("probes", Probes(task));
  configuration.Set("init_seed", study.grid.setup(row).init_seed);
  if (!pretraining_id.empty()) configuration.Set("init_from", pretraining_id);
  if (study.request.forced_at != 0) configuration.Set(kForcedKey, study.request.forced_at);
  return record;
}

}  // namespace ablate
