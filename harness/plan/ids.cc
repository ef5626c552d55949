#include "harness/plan/ids.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/sha256.h"
#include "harness/kernels/platform.h"
#include "harness/provenance/provenance.h"
#include "harness/provenance/this_machine.h"
#include "harness/training/numerics_version.h"

namespace ablate {
namespace {

constexpr size_t kIdDigits = 32;

std::string HashOf(Json::Array parts) { return HashId(Json(std::move(parts)).Compact()); }

Json ModelIdentity(const Candidate& candidate) {
  static const std::string kEngine = SourceHash("engine");
  Json::Array parts = {
      candidate.summary.model, Json::ObjectOf(candidate.summary.source_hashes),
      kEngine == absl::StrCat(kNumericsVersion) ? Json(kNumericsVersion) : Json(kEngine)};
  // Machines of different types share ids, so that a cluster may mix them. A cap is a choice.
  if (InstructionSetIsCapped()) parts.emplace_back(ThisMachine().instruction_set);
  return parts;
}

// The hash of the data stands in for the option that says where the data is.
Json TaskIdentity(const StudyTask& task) {
  const TaskKind& kind = *task.written->kind;
  Node options = task.written->options.IdentifyingValues();
  if (!task.info.data_hash.empty()) {
    std::erase_if(options.children, [](const Node& option) { return option.key == "data"; });
  }
  return Json::Array{kind.name, ToJson(options), task.info.data_hash, SourceHash(kind.source_file)};
}

Json Training(const Candidate& candidate, int64_t steps, double learning_rate) {
  TrainingConfig training = candidate.setup->training;
  training.steps = steps;
  training.learning_rate = learning_rate;
  return ToJson(training, JsonForm::kForIds);
}

Json Probes(const SuiteTask& task) {
  Json probes = Json::Object();
  for (const auto& [kind, options] : task.probes)
    probes.Set(kind->name, ToJson(options.IdentifyingValues()));
  return probes;
}

std::map<std::string, std::string> ProbeHashes(const SuiteTask& task) {
  std::map<std::string, std::string> hashes;
  for (const auto& [kind, options] : task.probes) {
    hashes[absl::StrCat("probe/", kind->name)] = SourceHash(kind->source_file);
  }
  return hashes;
}

void DescribeBuiltInRun(const Candidate& candidate, RunRecord& record) {
  const SuiteTask& task = *candidate.cell->task->written;
  record.versions.insert(
      {{"numerics", SourceHash("engine")}, {"onednn", OneDnnVersion()}, {"compiler", __VERSION__}});
  record.source_hashes[absl::StrCat("task/", task.kind->name)] = SourceHash(task.kind->source_file);
  record.source_hashes.merge(ProbeHashes(task));
  Json& configuration = record.configuration;
  configuration.Set("training", Training(candidate, candidate.steps, record.learning_rate));
  configuration.Set(
      "task", Json::Object{{"kind", task.kind->name}, {"options", ToJson(task.options.values())}});
  configuration.Set("probes", Probes(task));
  configuration.Set("init_seed", candidate.setup->init_seed);
}

}  // namespace

std::string HashId(std::string_view text) { return Sha256(text).substr(0, kIdDigits); }

std::string RunKey(const Candidate& candidate, int64_t steps) {
  const StudyTask& task = *candidate.cell->task;
  if (!task.program.is_null())
    return HashOf({SettingsToJson(candidate.setup->settings), task.program});
  return HashOf({ModelIdentity(candidate), TaskIdentity(task), Training(candidate, steps, 0),
                 candidate.setup->init_seed, Probes(*task.written),
                 Json::ObjectOf(ProbeHashes(*task.written))});
}

std::string RunId(const Setting& setting, int64_t seed, std::string_view pretraining_id) {
  return HashId(absl::StrFormat("%s %d %.17g %s", setting.candidate->run_key, seed,
                                setting.learning_rate, pretraining_id));
}

std::string Fingerprint(const Cell& cell, Budget budget) {
  Json::Array parts;
  for (const Candidate& candidate : cell.candidates)
    parts.emplace_back(RunKey(candidate, candidate.StatedSteps()));
  if (budget != Budget::kSteps && !cell.is_baseline()) {
    parts.insert(parts.end(), {static_cast<int>(budget), cell.baseline->fingerprint});
  }
  if (const Cell* source = cell.pretraining) {
    parts.insert(parts.end(),
                 {source->fingerprint, Json::ArrayOf(source->first().setup->learning_rates)});
  }
  return HashOf(std::move(parts));
}

std::string TimingId(const Candidate& candidate, int64_t threads) {
  if (!candidate.cell->task->program.is_null()) return "";
  return HashOf({ModelIdentity(candidate), TaskIdentity(*candidate.cell->task),
                 Training(candidate, 0, 0), threads});
}

std::string CheckId(const Candidate& candidate) {
  return HashOf(
      {ModelIdentity(candidate), ModelIdentity(candidate.cell->baseline->first()), Version()});
}

RunRecord BlankRecord(const Setting& setting, int64_t seed, std::string_view pretraining_id) {
  const ModelSummary& summary = setting.candidate->summary;
  const Cell& cell = *setting.candidate->cell;
  RunRecord record{.id = RunId(setting, seed, pretraining_id),
                   .task = cell.task->written->name,
                   .size = cell.size,
                   .variant = cell.variant->name,
                   .seed = seed,
                   .learning_rate = setting.learning_rate,
                   .configuration = summary.model,
                   .data_hash = cell.task->info.data_hash,
                   .source_hashes = summary.source_hashes,
                   .parameters = summary.parameters,
                   .flops_per_step = summary.flops_per_step,
                   .peak_bytes = summary.peak_bytes,
                   .machine = ThisMachine(),
                   .versions = {{"ablate", std::string(Version())}}};
  if (cell.task->program.is_null()) {
    DescribeBuiltInRun(*setting.candidate, record);
  } else {
    record.configuration.Set("program", cell.task->program);
  }
  if (!pretraining_id.empty()) record.configuration.Set("init_from", pretraining_id);
  return record;
}

}  // namespace ablate
