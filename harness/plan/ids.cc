#include "harness/plan/ids.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/sha256.h"
#include "harness/provenance/provenance.h"
#include "harness/provenance/this_machine.h"
#include "harness/variant/horizons.h"

namespace ablate {
namespace {

constexpr size_t kIdDigits = 32;

}  // namespace

std::string HashId(std::string_view text) { return Sha256(text).substr(0, kIdDigits); }

std::string HashOf(Json::Array parts) { return HashId(Json(std::move(parts)).Compact()); }

std::string RunKey(const Candidate& candidate, int64_t steps) {
  if (steps == 0) return candidate.summary.identity;
  Json::Array parts = {candidate.summary.identity, steps};
  for (const auto& [key, beta] : CutBetas(*candidate.config, steps)) {
    parts.insert(parts.end(), {key, beta});
  }
  return HashOf(std::move(parts));
}

std::string RunId(const Setting& setting, int64_t seed, std::string_view pretraining_id) {
  return HashId(absl::StrFormat("%s %d %.17g %s", setting.candidate->run_key, seed,
                                setting.learning_rate, pretraining_id));
}

std::string Fingerprint(const Row& row, Budget budget) {
  Json::Array parts;
  for (const Candidate& candidate : row.candidates) {
    if (!candidate.config->beyond_grid)
      parts.emplace_back(RunKey(candidate, candidate.StatedSteps()));
  }
  // Rates are the plan's own, except that a pre-training's decide what follows it.
  if (budget != Budget::kSteps && !row.is_baseline()) {
    parts.insert(parts.end(), {static_cast<int>(budget), row.baseline->fingerprint});
  }
  if (const Row* source = row.pretraining) {
    parts.insert(parts.end(),
                 {source->fingerprint, Json::ArrayOf(source->first().config->learning_rates)});
  }
  return HashOf(std::move(parts));
}

std::string TimingId(const Candidate& candidate, int64_t threads) {
  const std::string& step = candidate.summary.step_identity;
  return step.empty() ? "" : HashOf({step, threads});
}

std::string CheckId(const Candidate& candidate) {
  return HashOf({candidate.summary.model_identity,
                 candidate.row->baseline->first().summary.model_identity, SourceHash("checks")});
}

RunRecord BlankRecord(const Setting& setting, int64_t seed, std::string_view pretraining_id) {
  const ModelSummary& summary = setting.candidate->summary;
  const Row& row = *setting.candidate->row;
  RunRecord record{.id = RunId(setting, seed, pretraining_id),
                   .task = row.task->written->name,
                   .size = row.size,
                   .variant = row.variant->name,
                   .seed = seed,
                   .learning_rate = setting.learning_rate,
                   .configuration = summary.configuration,
                   .data_hash = row.task->info.data_hash,
                   .source_hashes = summary.source_hashes,
                   .parameters = summary.parameters,
                   .flops_per_step = summary.flops_per_step,
                   .peak_bytes = summary.peak_bytes,
                   .machine = ThisMachine(),
                   .versions = summary.versions};
  record.versions["ablate"] = Version();
  if (!pretraining_id.empty()) record.configuration.Set("init_from", pretraining_id);
  return record;
}

}  // namespace ablate
