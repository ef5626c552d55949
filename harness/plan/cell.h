#ifndef HARNESS_PLAN_CELL_H_
#define HARNESS_PLAN_CELL_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "harness/suite/suite.h"
#include "harness/task/task.h"
#include "results/store/plan.h"

namespace ablate {

struct Cell;

// A suite's task, with what its data turns out to be.
struct StudyTask {
  size_t index = 0;
  const SuiteTask* written = nullptr;
  const StudyTask* pretraining = nullptr;  // whose weights it starts from

  TaskInfo info;
  Json program;  // for an external task: the command, and a hash of each source

  const StudyTask& Origin() const { return pretraining != nullptr ? pretraining->Origin() : *this; }
  PlanTask Stored() const;
};

// What a trainer knows of a model without training it.
struct ModelSummary {
  Json model;  // as trained, with the task's shape
  std::map<std::string, std::string> source_hashes;
  int64_t parameters = 0;
  double flops_per_step = 0;
  double tokens_per_step = 0;  // read, without padding
  int64_t peak_bytes = 0;
  bool position_tables = false;
  std::vector<std::string> notes;

  void VisitFields(auto& field) {
    field("model", model);
    field("source_hashes", source_hashes);
    field("parameters", parameters);
    field("flops_per_step", flops_per_step);
    field.Optional("tokens_per_step", tokens_per_step);
    field("peak_bytes", peak_bytes);
    field("position_tables", position_tables);
    field("notes", notes);
  }
};

// One of the models among which tuning chooses. A cell that tunes only its rate, or nothing, has
// one.
struct Candidate {
  const Cell* cell = nullptr;
  const Setup* setup = nullptr;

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
};

// One row of a table: a variant on a task at a size.
struct Cell {
  size_t index = 0;
  const StudyTask* task = nullptr;
  std::string size;
  const SuiteVariant* variant = nullptr;
  const Cell* baseline = nullptr;     // of its table, and itself for that
  const Cell* pretraining = nullptr;  // whose weights it starts from
  bool pretrains = false;             // whether another starts from its weights

  std::vector<Candidate> candidates;
  std::optional<Setting> fixed;  // by the plan that a confirmation adds to

  CellStatus status = CellStatus::kPlanned;
  std::string reason;   // why it is not applicable or invalid
  std::string failure;  // if not empty, every run fails with this
  std::vector<std::string> notes;
  std::string fingerprint;

  const Candidate& first() const { return candidates.front(); }
  const Cell& Origin() const { return pretraining != nullptr ? pretraining->Origin() : *this; }
  bool is_baseline() const { return baseline == this; }
  bool trainable() const { return status == CellStatus::kPlanned && failure.empty(); }
  bool tuned() const { return candidates.size() > 1 || first().setup->learning_rates.size() > 1; }

  // "rope on recall", with the size if there are several.
  std::string Name() const;

  // With the costs of `candidate`, and no runs.
  PlanCell Stored(const Candidate& candidate) const;
};

}  // namespace ablate

#endif  // HARNESS_PLAN_CELL_H_
