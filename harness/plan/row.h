#ifndef HARNESS_PLAN_ROW_H_
#define HARNESS_PLAN_ROW_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "harness/task/task.h"
#include "harness/variant/resolved_suite.h"
#include "results/store/plan.h"

namespace ablate {

struct Row;

// A suite's task, with what its data turns out to be.
struct StudyTask {
  size_t index = 0;
  const SuiteTask* written = nullptr;
  const StudyTask* pretraining = nullptr;  // whose weights it starts from

  TaskInfo info;
  Capabilities trainer;
  bool lengths_may_differ = false;  // as in PlanTask
  Json inspection;                  // what else the trainer found of it, for its workers

  const StudyTask& Origin() const { return pretraining != nullptr ? pretraining->Origin() : *this; }
  PlanTask Stored() const;
};

// What a trainer knows of a model without training it.
struct ModelSummary {
  // Hashes of all that decides its runs' scores, but for the steps, the rate and the seed; of what
  // decides the time of a step; and of the model alone. The last two may be empty.
  std::string identity, step_identity, model_identity;

  // For its records.
  Json configuration;
  std::map<std::string, std::string> source_hashes, versions;
  int64_t parameters = 0;
  int64_t table_parameters = 0;  // as in PlanRow
  double flops_per_step = 0;
  double tokens_per_step = 0;  // read, without padding
  int64_t peak_bytes = 0;
  bool on_gpu = false;         // where those bytes are, on each of its GPUs
  int64_t helper_bytes = 0;    // of the host's memory, beside those
  double startup_seconds = 0;  // that its first step may take beyond the others, at most
  bool position_tables = false;
  std::vector<Note> notes;

  void VisitFields(auto& field) {
    field("identity", identity);
    field("step_identity", step_identity);
    field("model_identity", model_identity);
    field("configuration", configuration);
    field("source_hashes", source_hashes);
    field("versions", versions);
    field("parameters", parameters);
    field("table_parameters", table_parameters);
    field("flops_per_step", flops_per_step);
    field("tokens_per_step", tokens_per_step);
    field("peak_bytes", peak_bytes);
    field("on_gpu", on_gpu);
    field("helper_bytes", helper_bytes);
    field("startup_seconds", startup_seconds);
    field("position_tables", position_tables);
    field("notes", notes);
  }
};

// One of the models among which tuning chooses. A row that tunes only its rate, or nothing, has
// one.
struct Candidate {
  const Row* row = nullptr;
  const RowConfig* config = nullptr;

  ModelSummary summary;
  int64_t steps = 0;    // that the budget allows; 0 until a time budget has been measured
  std::string run_key;  // all that its runs share; empty while `steps` is unknown
  std::string timing_id;

  // The steps that its `training` asks for, before any budget. It needs the baseline's summary.
  int64_t StatedSteps() const;

  // The work of one run, in FLOPs if they are known.
  double Work() const;

  // Weights fit only a model with the same tuned keys under `model`.
  bool SharesModelWith(const Candidate& other) const;
};

struct Setting {
  const Candidate* candidate = nullptr;
  double learning_rate = 0;

  // Its learning rate, which may be one of the candidate's settings.
  double Rate() const {
    return candidate->config->tuned_rate > 0 ? candidate->config->tuned_rate : learning_rate;
  }
  bool DiffersOnlyInRate(const Setting& other) const;

  bool operator==(const Setting&) const = default;
};

// Whether a trainer scores the validation split when it is asked to.
enum class SplitUse : uint8_t { kSure, kPossible, kNone };

// One row of a table: a variant on a task at a size.
struct Row {
  size_t index = 0;
  const StudyTask* task = nullptr;
  std::string size;
  const SuiteVariant* variant = nullptr;
  const Row* baseline = nullptr;     // of its table, and itself for that
  const Row* pretraining = nullptr;  // whose weights it starts from
  bool pretrains = false;            // whether another starts from its weights

  std::vector<Candidate> candidates;
  std::optional<Setting> fixed;  // by the plan that a confirmation adds to

  PlanStatus status = PlanStatus::kPlanned;
  std::string reason;   // why it is not applicable or invalid
  std::string failure;  // if not empty, every run fails with this
  std::vector<Note> notes;
  SplitUse split_use = SplitUse::kSure;
  std::string fingerprint;
  int64_t attempt = 1;   // as Comparison::attempt
  bool in_scope = true;  // whether this command does any of its runs

  const Candidate& first() const { return candidates.front(); }
  const Row& Origin() const { return pretraining != nullptr ? pretraining->Origin() : *this; }
  bool is_baseline() const { return baseline == this; }
  bool trainable() const { return status == PlanStatus::kPlanned && failure.empty(); }
  // Without a validation split nothing can be tuned, so `auto` keeps its first rate.
  bool searches_rate() const { return first().config->auto_rate && task->info.has_validation; }
  bool tunes_rate() const { return searches_rate() || first().config->learning_rates.size() > 1; }
  bool tuned() const { return candidates.size() > 1 || tunes_rate(); }

  // "rope on recall", with the size if there are several.
  std::string Name() const;

  // With the costs of `candidate`, and no runs.
  PlanRow Stored(const Candidate& candidate) const;
};

}  // namespace ablate

#endif  // HARNESS_PLAN_ROW_H_
