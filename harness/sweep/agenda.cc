#include "harness/sweep/agenda.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "harness/sweep/identity.h"
#include "harness/sweep/run_files.h"

namespace ablate {
namespace {

bool TakesOneRun(const Goal& goal) { return goal.kind != Goal::Kind::kRate; }

RateTrial OutcomeOf(const RunRecord& record, const TaskInfo& task) {
  RateTrial outcome{.rate = record.learning_rate, .status = record.status};
  const auto score = record.validation.metrics.find(task.metric);
  if (score != record.validation.metrics.end()) {
    outcome.merit = task.higher_is_better ? score->second : -score->second;
  }
  if (!record.curve.empty()) outcome.loss = record.curve.back().validation_loss;
  return outcome;
}

}  // namespace

Agenda::Agenda(const Study& study, std::vector<Goal> goals, Failures failures, Progress& progress)
    : study_(study),
      goals_(std::move(goals)),
      reached_(goals_.size()),
      stored_failures_(failures),
      progress_(progress),
      rows_(study.rows.size()) {
  for (size_t row = 0; row < rows_.size(); ++row) {
    const PlanCell& cell = study.rows[row].cell;
    if (cell.status == CellStatus::kPlanned && cell.steps > 0)
      rows_[row].run_key = RunKey(study, row);
  }
  for (size_t row = 0; row < rows_.size(); ++row) {
    if (const auto source = study.grid.pretraining(row))
      keys_of_pretraining_.insert(rows_[*source].run_key);
  }
  for (size_t goal = 0; goal < goals_.size(); ++goal) {
    if (TakesOneRun(goals_[goal])) ++rows_[goals_[goal].row].open_goals;
    Pursue(goal);
  }
}

void Agenda::Finish(const RunOrder& order, const RunRecord& record) {
  RunState& state = runs_.at(order.run.id);
  --rows_[order.row].under_way;
  Settle(order.row, record, state);
  for (const size_t goal : std::exchange(state.waiting_goals, {})) Pursue(goal);
}

std::vector<Goal> Agenda::OpenGoals() const {
  std::vector<Goal> open;
  for (size_t goal = 0; goal < goals_.size(); ++goal) {
    if (!reached_[goal]) open.push_back(goals_[goal]);
  }
  return open;
}

int64_t Agenda::RunsLeft(size_t row) const {
  return std::max(rows_[row].open_goals, rows_[row].under_way);
}

void Agenda::FillTuning(size_t row, PlanCell& cell) {
  if (cell.status != CellStatus::kPlanned) return;
  cell.learning_rate = Rate(row, std::nullopt);
  cell.tuning.clear();
  for (const auto& [rate, run] : rows_[row].trials) cell.tuning.push_back(run);
  if (const std::optional<size_t> source = study_.grid.pretraining(row);
      source && IsStranded(*source)) {
    cell.status = CellStatus::kNotApplicable;
    cell.reason = "its pre-training diverged or failed at every learning rate";
  }
}

std::optional<PlanRun> Agenda::RunOfSeed(size_t row, int64_t seed) {
  const std::optional<double> rate = Rate(row, std::nullopt);
  const std::optional<RunOrder> order =
      rate ? Locate(row, seed, *rate, std::nullopt) : std::nullopt;
  return order ? std::optional(order->run) : std::nullopt;
}

void Agenda::Pursue(size_t goal) {
  if (reached_[goal]) return;
  const size_t row = goals_[goal].row;
  const bool obtained =
      study_.rows[row].cell.status == CellStatus::kPlanned && Reach(goals_[goal], goal);
  if (!obtained && !IsStranded(row)) return;
  reached_[goal] = true;
  if (!TakesOneRun(goals_[goal])) return;
  --rows_[row].open_goals;
  if (obtained) ++rows_[row].done;
}

bool Agenda::Reach(const Goal& goal, Asker asker) {
  if (goal.kind == Goal::Kind::kTrial) {
    const double rate = study_.grid.setup(goal.row).learning_rates[goal.number];
    return Obtain(goal.row, kTuningSeed, rate, false, asker).has_value();
  }
  const std::optional<double> rate = Rate(goal.row, asker);
  if (!rate || goal.kind == Goal::Kind::kRate) return rate.has_value();
  return Obtain(goal.row, goal.number, *rate, study_.request.keep_weights, asker).has_value();
}

// Whether the row will never have a rate to train at.
bool Agenda::IsStranded(size_t row) const {
  const std::optional<size_t> source = study_.grid.pretraining(row);
  return study_.rows[row].cell.status != CellStatus::kPlanned ||
         (rows_[row].tuning_over && !rows_[row].rate) || (source && IsStranded(*source));
}

std::optional<double> Agenda::Rate(size_t row, Asker asker) {
  std::vector<double> rates = study_.grid.setup(row).learning_rates;
  if (rates.size() == 1) return rates.front();
  RowState& state = rows_[row];
  for (int extensions = 0; !state.tuning_over; ++extensions) {
    std::vector<RateTrial> trials;
    for (const double rate : rates) {
      if (const auto order = Locate(row, kTuningSeed, rate, asker)) state.trials[rate] = order->run;
      if (const auto trial = Obtain(row, kTuningSeed, rate, false, asker)) trials.push_back(*trial);
    }
    if (trials.size() < rates.size()) return std::nullopt;
    if (const std::optional<double> next = NextRate(trials); next && extensions < kMostExtensions) {
      rates.insert(std::ranges::upper_bound(rates, *next), *next);
    } else {
      state.tuning_over = true;
      state.rate = BestRate(trials);
    }
  }
  return state.rate;
}

std::optional<RunOrder> Agenda::Locate(size_t row, int64_t seed, double rate, Asker asker) {
  if (rows_[row].run_key.empty()) return std::nullopt;
  RunOrder order{.row = row, .run = {.seed = seed, .learning_rate = rate}};
  if (const std::optional<size_t> source = study_.grid.pretraining(row)) {
    const std::optional<double> source_rate = Rate(*source, asker);
    const auto source_order =
        source_rate ? Locate(*source, seed, *source_rate, asker) : std::nullopt;
    if (!source_order) return std::nullopt;
    order.pretraining_id = source_order->run.id;
  }
  order.run.id = RunId(rows_[row].run_key, seed, rate, order.pretraining_id);
  return order;
}

std::optional<RateTrial> Agenda::Obtain(size_t row, int64_t seed, double rate, bool with_weights,
                                        Asker asker) {
  std::optional<RunOrder> order = Locate(row, seed, rate, asker);
  if (!order) return std::nullopt;
  RunState& state = StateOf(*order);
  const bool lacks_weights = with_weights && state.outcome &&
                             state.outcome->status == RunStatus::kOk && !state.finished_now &&
                             !IsFinished(study_.request, order->run.id, RunStatus::kOk, true);
  if (!asker || (state.outcome && !lacks_weights)) return state.outcome;

  const std::optional<size_t> source = study_.grid.pretraining(row);
  if (const std::optional<double> source_rate = source ? Rate(*source, asker) : std::nullopt;
      source && source_rate) {
    const std::optional<RateTrial> pretraining = Obtain(*source, seed, *source_rate, true, asker);
    if (!pretraining) return std::nullopt;
    order->pretraining_status = pretraining->status;
  }
  state.waiting_goals.insert(*asker);
  if (!std::exchange(state.ordered, true)) {
    order->keep_weights =
        study_.request.keep_weights || keys_of_pretraining_.contains(rows_[row].run_key);
    ++rows_[row].under_way;
    orders_.push_back(*std::move(order));
  }
  return std::nullopt;
}

// Two rows may be one model under two names, and then share their runs.
Agenda::RunState& Agenda::StateOf(const RunOrder& order) {
  const auto [state, is_new] = runs_.try_emplace(order.run.id);
  if (!is_new) return state->second;
  const absl::StatusOr<RunRecord> record = LoadCurrentRecord(study_.request, order.run.id);
  if (record.ok() &&
      (record->status != RunStatus::kFailed || stored_failures_ == Failures::kAccept)) {
    Settle(order.row, *record, state->second);
  } else if (!record.ok() && !absl::IsNotFound(record.status())) {
    progress_.Say(
        absl::StrCat("warning: ", record.status().message(), "; its run counts as missing"));
  }
  return state->second;
}

void Agenda::Settle(size_t row, const RunRecord& record, RunState& state) {
  state.outcome = OutcomeOf(record, study_.task(row));
  state.finished_now = state.ordered;
  if (record.status == RunStatus::kFailed) {
    ++failures_;
  } else {
    rows_[row].has_trained = true;
  }
}

}  // namespace ablate
