#include "harness/plan/row.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "harness/variant/horizons.h"

namespace ablate {

PlanTask StudyTask::Stored() const {
  const bool all_or_nothing =
      written->all_or_nothing.value_or(info.all_or_nothing || info.solved_at);
  return {.name = written->name,
          .metric = info.metric,
          .higher_is_better = info.higher_is_better,
          .floor = info.floor.rule.empty() ? std::nullopt : std::optional(info.floor.score),
          .floor_rule = info.floor.rule,
          .solved_at = all_or_nothing ? info.solved_at : std::nullopt,
          .margin = written->margin,
          .training_length = info.trained_up_to,
          .data_hash = info.data_hash,
          .notes = info.notes,
          .series = written->series,
          .published = written->published,
          .all_or_nothing = all_or_nothing,
          .trainer = trainer,
          .training_tokens = info.training_tokens,
          .lengths_may_differ = lengths_may_differ};
}

int64_t Candidate::StatedSteps() const {
  if (config->tokens_per_parameter == 0 || summary.tokens_per_step == 0)
    return config->training.steps;
  const double tokens =
      config->tokens_per_parameter * static_cast<double>(row->baseline->first().summary.parameters);
  const int64_t wanted = std::max<int64_t>(1, std::llround(tokens / summary.tokens_per_step));
  return std::min(wanted, config->max_steps.value_or(wanted));
}

double Candidate::Work() const {
  const int64_t known_steps = steps > 0 ? steps : StatedSteps();
  return std::max(1.0, static_cast<double>(known_steps) * summary.flops_per_step);
}

bool Candidate::SharesModelWith(const Candidate& other) const {
  return std::ranges::all_of(config->tuned, [&](const auto& entry) {
    const auto theirs = other.config->tuned.find(entry.first);
    return !entry.first.starts_with("model.") || theirs == other.config->tuned.end() ||
           *theirs == entry;
  });
}

bool Setting::DiffersOnlyInRate(const Setting& other) const {
  const RowConfig& config = *candidate->config;
  return std::ranges::equal(config.tuned, other.candidate->config->tuned,
                            [&](const auto& own, const auto& theirs) {
                              return own == theirs || own.first == config.rate_key;
                            });
}

std::string Row::Name() const {
  std::string name = absl::StrCat(variant->name, " on ", task->written->name);
  return size.empty() ? name : absl::StrCat(name, " (", size, ")");
}

PlanRow Row::Stored(const Candidate& candidate) const {
  const ModelSummary& summary = candidate.summary;
  PlanRow stored = {.task = task->written->name,
                    .size = size,
                    .variant = variant->name,
                    .status = status,
                    .reason = reason,
                    .notes = summary.notes,
                    .untrained_positions = summary.position_tables &&
                                           task->info.shape.max_length > task->info.training_length,
                    .fingerprint = fingerprint,
                    .timing_id = candidate.timing_id,
                    .parameters = summary.parameters,
                    .table_parameters = summary.table_parameters,
                    .flops_per_step = summary.flops_per_step,
                    .steps = candidate.steps,
                    .tokens_per_step = summary.tokens_per_step,
                    .attempt = attempt};
  const RowConfig& config = *candidate.config;
  if (config.tokens_per_parameter > 0 && candidate.StatedSteps() == config.max_steps) {
    stored.notes.push_back(Note::Inform(
        "cut_short",
        absl::StrCat("training.steps ends it after ", *config.max_steps,
                     " steps, short of its tokens_per_parameter; leave steps out to reach that")));
  }
  for (const auto& [key, beta] : CutBetas(config, candidate.steps)) {
    if (candidate.steps == 0) break;
    stored.notes.push_back(
        Note::Inform("short_horizon", absl::StrFormat("%s is lowered to %.4g for a run of %d steps",
                                                      key, beta, candidate.steps)));
  }
  if (status == PlanStatus::kPlanned)
    stored.notes.insert(stored.notes.end(), notes.begin(), notes.end());
  return stored;
}

}  // namespace ablate
