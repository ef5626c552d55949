#include "harness/search/policy.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "harness/plan/ids.h"
#include "harness/search/tuning.h"
#include "results/analysis/table_judge.h"

namespace ablate {

// One walk through the study, which notes each run that it needs and does not find.
class Policy::Pass {
 public:
  Pass(const Policy& policy, Records records)
      : policy_(policy), study_(policy.study_), records_(records), counted_(study_.cells.size()) {
    decision_.cells.resize(study_.cells.size());
    for (const Cell& cell : study_.cells) {
      for (const Candidate& candidate : cell.candidates) {
        if (cell.pretrains) pretraining_keys_.insert(candidate.run_key);
      }
    }
  }

  Decision Decide() && {
    for (const Cell& cell : study_.cells) {
      if (cell.is_baseline()) DecideTable(study_.TableOf(cell));
    }
    for (const Cell& cell : study_.cells) {
      for (const auto& [id, done] : counted_[cell.index])
        ++(done ? StateOf(cell).done : StateOf(cell).remaining);
    }
    // What others wait for goes first. Then seeds go in order, so that a table fills evenly.
    std::ranges::stable_sort(decision_.next, {}, [](const RunRequest& run) {
      return std::tuple(run.purpose, run.seed, !run.cell().pretrains,
                        -run.setting.candidate->Work());
    });
    return std::move(decision_);
  }

 private:
  CellState& StateOf(const Cell& cell) { return decision_.cells[cell.index]; }

  void DecideTable(std::span<const Cell> table) {
    const Scope& scope = policy_.scope_;
    std::vector<const Cell*> rows;
    for (const Cell& cell : table) {
      if (cell.status != CellStatus::kPlanned || (!scope.confirm.empty() && !policy_.Covers(cell)))
        continue;
      Choose(cell);
      if (cell.pretraining == nullptr || !StateOf(*cell.pretraining).tuning_failed)
        rows.push_back(&cell);
    }
    if (scope.confirm.empty() && study_.suite.in_rounds) return TakeRounds(table.front(), rows);
    for (const Cell* cell : rows)
      TakeSeeds(*cell, scope.confirm.empty() ? study_.suite.seeds : scope.confirmation_seeds);
  }

  void Choose(const Cell& cell) {
    CellState& state = StateOf(cell);
    const CellState* source = cell.pretraining != nullptr ? &StateOf(*cell.pretraining) : nullptr;
    state.tuning_failed = source != nullptr && source->tuning_failed;
    state.chosen = cell.fixed;
    if (state.tuning_failed || state.chosen) return;
    std::vector<Setting> grid;
    for (const Candidate& candidate : cell.candidates) {
      if (source != nullptr && !candidate.SharesModelWith(source->Shown(*cell.pretraining)))
        continue;
      for (const double rate : candidate.setup->learning_rates) grid.push_back({&candidate, rate});
    }
    if (grid.size() == 1) {
      if (source == nullptr || source->chosen || !cell.tuned()) state.chosen = grid.front();
      return;
    }
    const PlanTask task = cell.task->Stored();
    const TuningResult result =
        Tune(grid, {task.higher_is_better, task.all_or_nothing, study_.suite.max_tuning_seeds},
             [&](const Setting& setting, int64_t seed) {
               return Want(cell, setting, seed, Purpose::kTuning, state.tuning);
             });
    state.chosen = result.best;
    state.tuning_failed = result.over && !result.best;
  }

  // Extends the cell's runs to `count` seeds. False while any has yet to be done.
  bool TakeSeeds(const Cell& cell, int64_t count) {
    CellState& state = StateOf(cell);
    if (state.tuning_failed) return true;
    const bool confirms = !policy_.scope_.confirm.empty();
    const int64_t first = confirms ? kFirstConfirmationSeed : study_.suite.first_seed;
    bool complete = true;
    for (int64_t seed = first + std::ssize(state.runs); seed < first + count; ++seed) {
      const std::optional<Outcome> outcome =
          Want(cell, state.chosen.value_or(Setting()), seed,
               confirms ? Purpose::kConfirming : Purpose::kReporting, state.runs);
      complete &= outcome.has_value();
      if (outcome && outcome->status == RunStatus::kOk) state.scores[seed] = outcome->score;
      if (outcome && outcome->status == RunStatus::kDiverged)
        state.scores[seed] = WorstScore(cell.task->info.higher_is_better);
    }
    return complete;
  }

  // The table takes each round together, so that every look sees the same scores however the runs
  // were scheduled. A row that fails leaves the rounds, as it has too few scores to be judged.
  void TakeRounds(const Cell& baseline, const std::vector<const Cell*>& rows) {
    std::vector<std::string> variants;
    for (const Cell* cell : rows) {
      if (cell != &baseline) variants.push_back(cell->variant->name);
    }
    const PlanTask task = baseline.task->Stored();
    const std::vector<int64_t> rounds = study_.Rounds();
    TableJudge judge(task, rounds, study_.suite.design, baseline.variant->name, variants);
    std::vector<const Cell*> open = rows;
    for (const int64_t seeds : rounds) {
      bool complete = true;
      for (const Cell* cell : open) complete &= TakeSeeds(*cell, seeds);
      if (!complete) return GuessLaterRounds(judge, seeds, open);
      TableScores scores;
      for (const Cell* cell : rows) scores[cell->variant->name] = StateOf(*cell).scores;
      judge.Look(scores, seeds);
      const std::set<std::string> undecided = judge.OpenRows(seeds);
      std::erase_if(open,
                    [&](const Cell* cell) { return !undecided.contains(cell->variant->name); });
      auto judgement = judge.variants().family.judgements().begin();
      for (const Cell* cell : rows) {
        if (cell != &baseline) StateOf(*cell).judgement = *judgement++;
      }
    }
  }

  void GuessLaterRounds(const TableJudge& judge, int64_t seeds,
                        const std::vector<const Cell*>& open) {
    for (const Cell* cell : open) {
      if (cell->is_baseline() || !policy_.Covers(*cell)) continue;
      const std::optional<int64_t> needed =
          SeedsToSettle(StateOf(*cell).judgement.value_or(Judgement()), judge.rule(),
                        std::ssize(judge.variants().contrasts));
      const int64_t more =
          std::clamp(needed.value_or(2 * seeds), seeds, study_.suite.seeds) - seeds;
      for (const Cell* row : {cell, cell->baseline})
        StateOf(*row).likely_more = std::max(StateOf(*row).likely_more, more);
    }
  }

  // Absent until the setting, its steps and those of its pre-training are known.
  std::optional<RunRequest> Name(const Setting& setting, int64_t seed, Purpose purpose) {
    if (setting.candidate == nullptr || setting.candidate->run_key.empty()) return std::nullopt;
    RunRequest run = {.setting = setting, .seed = seed, .purpose = purpose};
    if (run.cell().pretraining != nullptr) {
      const std::optional<RunRequest> source = PretrainingOf(run);
      if (!source) return std::nullopt;
      run.pretraining_id = source->id;
    }
    run.id = RunId(setting, seed, run.pretraining_id);
    // Two cells may be one model under two names, and then share their runs.
    run.keep_weights =
        policy_.scope_.keep_weights || pretraining_keys_.contains(setting.candidate->run_key);
    return run;
  }

  std::optional<RunRequest> PretrainingOf(const RunRequest& run) {
    return Name(StateOf(*run.cell().pretraining).chosen.value_or(Setting()), run.seed, run.purpose);
  }

  std::optional<Outcome> Want(const Cell& cell, const Setting& setting, int64_t seed,
                              Purpose purpose, std::vector<RunRequest>& list) {
    const std::optional<RunRequest> run = Name(setting, seed, purpose);
    if (run)
      return Obtain(list.emplace_back(*run),
                    policy_.scope_.keep_weights && purpose != Purpose::kTuning);
    StateOf(cell).remaining += policy_.Covers(cell, seed) ? 1 : 0;
    return std::nullopt;
  }

  std::optional<Outcome> Obtain(const RunRequest& run, bool with_weights) {
    std::optional<Outcome> outcome = records_(run);
    if (!policy_.Covers(run.cell(), run.seed)) return outcome;
    CellState& state = StateOf(run.cell());
    if (outcome && outcome->status == RunStatus::kOk && with_weights && !outcome->has_weights)
      outcome.reset();
    const auto [done, is_new] = counted_[run.cell().index].try_emplace(run.id, true);
    done->second &= outcome.has_value();
    if (outcome) {
      state.failed += is_new && outcome->status == RunStatus::kFailed ? 1 : 0;
      state.seconds += is_new ? outcome->seconds : 0;
      state.has_trained |= outcome->status != RunStatus::kFailed;
      state.invalid |= outcome->status == RunStatus::kInvalid;
      return outcome;
    }
    const bool ready = run.pretraining_id.empty() || Obtain(*PretrainingOf(run), true);
    if (ready && requested_.insert(run.id).second) decision_.next.push_back(run);
    return std::nullopt;
  }

  const Policy& policy_;
  const Study& study_;
  Records records_;
  Decision decision_;
  std::set<std::string> pretraining_keys_;
  std::set<std::string> requested_;
  std::vector<std::map<std::string, bool>> counted_;  // for each cell, whether each run is done
};

Policy::Policy(const Study& study, Scope scope) : study_(study), scope_(std::move(scope)) {
  std::set<const Cell*> whole;  // chains whose seeds share a tuned setting
  for (const Cell& cell : study.cells) {
    if (cell.tuned() || study.suite.budget == Budget::kTime) whole.insert(&cell.Origin());
  }
  int64_t count = 0;
  for (const Cell& cell : study.cells) {
    if (cell.pretraining != nullptr) continue;
    if (study.suite.in_rounds && !cell.is_baseline()) {  // a table takes its rounds together
      groups_[&cell] = groups_.at(cell.baseline);
      continue;
    }
    const bool by_seed = !study.suite.in_rounds && !whole.contains(&cell);
    groups_[&cell] = {count, by_seed};
    count += by_seed ? study.suite.seeds : 1;
  }
}

Decision Policy::Next(Records records) const { return Pass(*this, records).Decide(); }

bool Policy::Covers(const Cell& cell) const {
  for (int64_t i = 0; i < std::min(study_.suite.seeds, scope_.shards); ++i) {
    if (Covers(cell, study_.suite.first_seed + i)) return true;
  }
  return false;
}

bool Policy::Covers(const Cell& cell, int64_t seed) const {
  if (!scope_.confirm.empty())
    return cell.is_baseline() || std::ranges::count(scope_.confirm, cell.variant->name) > 0;
  const Groups& groups = groups_.at(&cell.Origin());
  return (groups.first + (groups.by_seed ? seed - study_.suite.first_seed : 0)) % scope_.shards ==
         scope_.shard - 1;
}

int64_t Decision::Total(int64_t CellState::* count) const {
  int64_t total = 0;
  for (const CellState& cell : cells) total += cell.*count;
  return total;
}

}  // namespace ablate
