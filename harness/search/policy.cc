#include "harness/search/policy.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "harness/plan/ids.h"
#include "harness/search/doubts.h"
#include "harness/search/settings.h"
#include "harness/search/tuning.h"
#include "results/analysis/table_judge.h"

namespace ablate {

constexpr int64_t kUsualAutoRuns = 3;  // to tune a row's rate

// One walk through the study, which notes each run that it needs and does not find.
class Policy::Pass {
 public:
  Pass(const Policy& policy, Records records)
      : policy_(policy), study_(policy.study_), records_(records), counted_(study_.rows.size()) {
    decision_.rows.resize(study_.rows.size());
    for (const Row& row : study_.rows) {
      for (const Candidate& candidate : row.candidates) {
        if (row.pretrains) pretraining_keys_.insert(candidate.run_key);
      }
    }
  }

  Decision Decide() && {
    for (const Row& row : study_.rows) {
      if (row.is_baseline()) DecideTable(study_.TableOf(row));
    }
    for (const Row& row : study_.rows) {
      for (const auto& [id, done] : counted_[row.index])
        ++(done ? StateOf(row).done : StateOf(row).remaining);
    }
    // What others wait for goes first. Then seeds go in order, so that a table fills evenly.
    std::ranges::stable_sort(decision_.next, {}, [](const RunRequest& run) {
      return std::tuple(run.purpose, run.seed, !run.row().pretrains,
                        -run.setting.candidate->Work());
    });
    return std::move(decision_);
  }

 private:
  RowState& StateOf(const Row& row) { return decision_.rows[row.index]; }

  void DecideTable(std::span<const Row> table) {
    const Scope& scope = policy_.scope_;
    std::vector<const Row*> members;
    for (const Row& row : table) {
      const bool is_partial = !scope.confirm.empty() || !scope.only.empty();
      if (row.status != PlanStatus::kPlanned || (is_partial && !policy_.Covers(row))) continue;
      Choose(row);
      if (!scope.only.empty()) {
        if (row.pretrains || StateOf(row).tuning_failed) continue;
        for (const int64_t seed : scope.seeds)
          Want(row, StateOf(row).chosen.value_or(Setting()), seed, Purpose::kReporting,
               StateOf(row).runs);
        continue;
      }
      if (row.pretraining == nullptr || !StateOf(*row.pretraining).tuning_failed)
        members.push_back(&row);
    }
    if (members.empty()) return;
    std::vector<std::string> variants;
    for (const Row* row : members) {
      if (!row->is_baseline()) variants.push_back(row->variant->name);
    }
    const bool confirms = !scope.confirm.empty();
    const PlanTask task = table.front().task->Stored();
    TableJudge judge(task, confirms ? std::vector<int64_t>() : study_.Rounds(),
                     confirms ? StudyDesign() : study_.suite.design, table.front().variant->name,
                     variants, std::ssize(study_.rows) / std::ssize(table));
    for (const Row* row : members) judge.SetAttempt(row->variant->name, row->attempt);
    ListLoans(judge, members);
    if (!confirms && study_.suite.in_rounds) return TakeRounds(judge, members);
    const int64_t seeds = confirms ? scope.confirmation_seeds : study_.suite.seeds;
    std::vector<const Row*> complete;
    for (const Row* row : members) {
      if (TakeSeeds(*row, seeds)) complete.push_back(row);
    }
    DropShortRuns(members);
    TakeLoans(judge, members, seeds);
    if (!confirms) RaiseDoubts(complete);
  }

  // As the report does. Of a row with such a run, only the scores before it stand.
  void DropShortRuns(const std::vector<const Row*>& members) {
    if (study_.trainer.knows_costs) return;
    const PlanTask task = members.front()->task->Stored();
    const auto longest = [&](const Row& row) {
      int64_t steps = 0;
      for (const RunRequest& run : StateOf(row).runs) steps = std::max(steps, steps_[run.id]);
      return steps;
    };
    for (const Row* row : members) {
      RowState& state = StateOf(*row);
      const int64_t own = longest(*row);
      const int64_t usual = std::max(own, longest(*row->baseline));
      for (const RunRequest& run : state.runs) {
        if (steps_[run.id] == 0 || !task.StopsShort(steps_[run.id], usual)) continue;
        state.scores.erase(state.scores.lower_bound(run.seed), state.scores.end());
        if (!short_.insert(run.id).second) continue;
        ++state.failed;
        if (task.StopsShort(steps_[run.id], own)) decision_.cut_short.push_back(run);
      }
    }
  }

  // Of rows whose runs so far are done. False while a repeated run has yet to settle one.
  bool RaiseDoubts(const std::vector<const Row*>& rows) {
    if (study_.trainer.uses_seeds || rows.empty() || !rows.front()->is_baseline()) return true;
    bool settled = true;
    const auto repeat = [&](const Row& row, int64_t seed) -> std::optional<Outcome> {
      std::optional<RunRequest> run =
          Name(StateOf(row).chosen.value_or(Setting()), seed, Purpose::kReporting, nullptr);
      if (!run) return std::nullopt;
      run->repeats = true;
      run->id = HashId(run->id + " again");
      const std::optional<Outcome> outcome = Obtain(*run, false);
      settled &= outcome.has_value();
      return outcome;
    };
    const auto side = [&](const Row& row) {
      RowScores known = {row, StateOf(row).scores,
                         StateOf(row).chosen.value_or(Setting()).candidate};
      for (const RunRequest& run : StateOf(row).tuning) {
        const std::optional<Outcome> outcome =
            run.seed == TuningSeed(0) ? records_(run) : std::nullopt;
        if (outcome && outcome->status == RunStatus::kOk)
          known.tuning[run.setting.candidate] = outcome->score;
      }
      return known;
    };
    const RowScores baseline = side(*rows.front());
    for (const Row* row : std::span(rows).subspan(1))
      StateOf(*row).doubt = DoubtAbout(side(*row), baseline, repeat);
    return settled;
  }

  static const Row* Named(const std::vector<const Row*>& members, const std::string& name) {
    const auto found = std::ranges::find(
        members, name, [](const Row* row) -> auto& { return row->variant->name; });
    return found == members.end() ? nullptr : *found;
  }

  // The row's own setting, or what it would be with the lender's choices.
  std::optional<Setting> SettingOf(const Row& row, const Row* lender) {
    const std::optional<Setting>& own = StateOf(row).chosen;
    if (!own || lender == nullptr || !StateOf(*lender).chosen) return own;
    return Borrow(*own, *StateOf(*lender).chosen);
  }

  // Gives an entry to each pair of rows that are compared, and chose otherwise here or in
  // pre-training.
  void ListLoans(const TableJudge& judge, const std::vector<const Row*>& members) {
    if (std::ranges::none_of(study_.rows, &Row::tuned)) return;
    for (const TableJudge::Comparisons* all : {&judge.variants(), &judge.effects()}) {
      for (const Contrast& contrast : all->contrasts) {
        for (const auto& [name, weight] : contrast.weights) {
          for (const auto& [other, other_weight] : contrast.weights) {
            const Row* const borrower = Named(members, name);
            for (const Row *row = borrower, *lender = Named(members, other);
                 row != nullptr && lender != nullptr;
                 row = row->pretraining, lender = lender->pretraining) {
              if (SettingOf(*row, lender) != StateOf(*row).chosen)
                StateOf(*borrower).borrowed[other];
            }
          }
        }
      }
    }
  }

  std::pair<TableScores, BorrowedScores> ScoresOf(const std::vector<const Row*>& members) {
    std::pair<TableScores, BorrowedScores> all;
    for (const Row* row : members) {
      all.first[row->variant->name] = StateOf(*row).scores;
      for (const auto& [lender, loan] : StateOf(*row).borrowed)
        all.second[{row->variant->name, lender}] = loan.scores;
    }
    return all;
  }

  // The runs at borrowed settings that a look at `seeds` needs. False while any has yet to be done.
  bool TakeLoans(TableJudge& judge, const std::vector<const Row*>& members, int64_t seeds) {
    const auto [scores, borrowed] = ScoresOf(members);
    bool complete = true;
    for (const auto& [name, lender] : judge.Wanted(scores, borrowed, seeds))
      complete &= TakeSeeds(*Named(members, name), seeds, Named(members, lender));
    return complete;
  }

  void Choose(const Row& row) {
    RowState& state = StateOf(row);
    const RowState* source = row.pretraining != nullptr ? &StateOf(*row.pretraining) : nullptr;
    state.tuning_failed = source != nullptr && source->tuning_failed;
    state.chosen = row.fixed;
    if (state.tuning_failed || state.chosen) return;
    const RowState& baseline = StateOf(*row.baseline);
    const bool follows = row.searches_rate() && !row.is_baseline() &&
                         row.baseline->status == PlanStatus::kPlanned && !baseline.tuning_failed &&
                         policy_.scope_.only.empty();
    if (follows && !baseline.chosen) {
      state.remaining += policy_.Covers(row) ? kUsualAutoRuns : 0;
      return;
    }
    const std::vector<Setting> grid =
        FirstSettings(row, follows ? baseline.chosen : std::nullopt,
                      source != nullptr ? &source->Shown(*row.pretraining) : nullptr);
    if (grid.size() == 1) {
      if (source == nullptr || source->chosen || !row.tuned()) state.chosen = grid.front();
      return;
    }
    const TuningResult result =
        Tune(grid, TuningRuleOf(study_, row), [&](const Setting& setting, int64_t seed) {
          const std::optional<Outcome> outcome =
              Want(row, setting, seed, Purpose::kTuning, state.tuning);
          const bool waits =
              outcome && outcome->gave_up && seed == TuningSeed(0) && MayBeHopeless(setting, grid);
          return waits ? std::nullopt : outcome;
        });
    state.chosen = result.best;
    state.tuning_failed = result.over && !result.best;
  }

  // A trainer may exit where ours would diverge. We take it so if the row trains at another
  // setting, and this one fails on a second seed and for every row. A rate that we chose need fail
  // only here.
  bool MayBeHopeless(const Setting& setting, const std::vector<Setting>& grid) {
    const Row& row = *setting.candidate->row;
    bool waiting = false;
    const auto trains = [&](const Setting& other) {
      const std::optional<RunRequest> run = Name(other, TuningSeed(0), Purpose::kTuning, nullptr);
      const std::optional<Outcome> outcome = run ? records_(*run) : std::nullopt;
      waiting |= !outcome;
      return outcome && outcome->status == RunStatus::kOk;
    };
    if (std::ranges::none_of(grid, trains)) return waiting;
    waiting = false;
    const RowConfig& config = *setting.candidate->config;
    for (const Row& fellow : study_.TableOf(row)) {
      if (config.beyond_grid || !fellow.trainable() || !policy_.Covers(fellow)) continue;
      for (const Candidate& candidate : fellow.candidates) {
        if (candidate.config->tuned == config.tuned && trains({&candidate, setting.learning_rate}))
          return false;
      }
    }
    if (waiting) return true;
    const RunRequest first = StateOf(row).tuning.back();
    const std::optional<Outcome> again =
        Want(row, setting, TuningSeed(1), Purpose::kTuning, StateOf(row).tuning);
    if (again && again->status != RunStatus::kOk) decision_.hopeless.push_back(first);
    return !again || again->status != RunStatus::kOk;
  }

  // Extends the row's runs to `count` seeds. False while any has yet to be done.
  bool TakeSeeds(const Row& row, int64_t count, const Row* lender = nullptr) {
    RowState& state = StateOf(row);
    if (state.tuning_failed) return true;
    const bool confirms = !policy_.scope_.confirm.empty();
    const int64_t first = confirms ? kFirstConfirmationSeed : study_.suite.first_seed;
    auto& runs = lender != nullptr ? state.borrowed[lender->variant->name].runs : state.runs;
    auto& scores = lender != nullptr ? state.borrowed[lender->variant->name].scores : state.scores;
    const Setting setting = SettingOf(row, lender).value_or(Setting());
    bool complete = true;
    for (int64_t seed = first + std::ssize(runs); seed < first + count; ++seed) {
      const std::optional<Outcome> outcome = Want(
          row, setting, seed, confirms ? Purpose::kConfirming : Purpose::kReporting, runs, lender);
      complete &= outcome.has_value();
      if (outcome && outcome->status == RunStatus::kOk) scores[seed] = outcome->score;
      if (outcome && outcome->status == RunStatus::kDiverged)
        scores[seed] = WorstScore(row.task->info.higher_is_better);
    }
    return complete;
  }

  // The table takes each round together, so that every look sees the same scores however the runs
  // were scheduled. A row that fails leaves the rounds, as it has too few scores to be judged.
  void TakeRounds(TableJudge& judge, const std::vector<const Row*>& members) {
    std::vector<const Row*> open = members;
    for (const int64_t seeds : study_.Rounds()) {
      bool complete = true;
      for (const Row* row : open) complete &= TakeSeeds(*row, seeds);
      DropShortRuns(members);
      complete &= TakeLoans(judge, members, seeds);
      if (!complete) LookAhead(judge, seeds, open);
      if (!complete || !RaiseDoubts(open)) return GuessLaterRounds(judge, seeds, open);

      const auto [scores, borrowed] = ScoresOf(members);
      judge.Look(scores, borrowed, seeds);
      const std::set<std::string> undecided = judge.OpenRows(seeds);
      std::erase_if(open, [&](const Row* row) {
        const std::optional<Note>& doubt = StateOf(*row).doubt;
        return !undecided.contains(row->variant->name) || (doubt && doubt->code != kTunedOnTest);
      });
      if (open.size() == 1) open.clear();  // the baseline alone
      auto judgement = judge.variants().family.judgements().begin();
      for (const Row* row : members) {
        if (!row->is_baseline()) StateOf(*row).judgement = *judgement++;
      }
    }
  }

  // While others finish a round, a row that is sure to go on starts the next.
  void LookAhead(TableJudge& judge, int64_t seeds, const std::vector<const Row*>& open) {
    const std::vector<int64_t> rounds = study_.Rounds();
    const auto next = std::ranges::upper_bound(rounds, seeds);
    if (next == rounds.end()) return;
    const TableScores scores = ScoresOf(open).first;
    std::set<const Row*> going_on;
    for (const Row* row : open) {
      if (!row->is_baseline() && judge.StaysOpen(row->variant->name, scores, seeds))
        going_on.insert({row, row->baseline});
    }
    std::vector<RunRequest> unlisted;
    for (const Row* row : going_on) {
      for (int64_t i = seeds; i < *next; ++i)
        Want(*row, StateOf(*row).chosen.value_or(Setting()), study_.suite.first_seed + i,
             Purpose::kReporting, unlisted);
    }
  }

  void GuessLaterRounds(const TableJudge& judge, int64_t seeds,
                        const std::vector<const Row*>& open) {
    for (const Row* row : open) {
      if (row->is_baseline() || !policy_.Covers(*row)) continue;
      const std::optional<int64_t> needed =
          SeedsToSettle(StateOf(*row).judgement.value_or(Judgement()), judge.rule(),
                        std::ssize(judge.variants().contrasts));
      const int64_t more =
          std::clamp(needed.value_or(2 * seeds), seeds, study_.suite.seeds) - seeds;
      for (const Row* side : {row, row->baseline})
        StateOf(*side).likely_more = std::max(StateOf(*side).likely_more, more);
    }
  }

  // Absent until the setting, its steps and those of its pre-training are known.
  std::optional<RunRequest> Name(const Setting& setting, int64_t seed, Purpose purpose,
                                 const Row* lender) {
    if (setting.candidate == nullptr || setting.candidate->run_key.empty()) return std::nullopt;
    RunRequest run = {.setting = setting, .seed = seed, .purpose = purpose, .lender = lender};
    if (run.row().pretraining != nullptr) {
      const std::optional<RunRequest> source = PretrainingOf(run);
      if (!source) return std::nullopt;
      run.pretraining_id = source->id;
    }
    run.id = RunId(setting, seed, run.pretraining_id);
    // Two rows may be one model under two names, and then share their runs.
    run.keep_weights =
        policy_.scope_.keep_weights || pretraining_keys_.contains(setting.candidate->run_key);
    return run;
  }

  std::optional<RunRequest> PretrainingOf(const RunRequest& run) {
    const Row* const lender = run.lender != nullptr ? run.lender->pretraining : nullptr;
    return Name(SettingOf(*run.row().pretraining, lender).value_or(Setting()), run.seed,
                run.purpose, lender);
  }

  std::optional<Outcome> Want(const Row& row, const Setting& setting, int64_t seed, Purpose purpose,
                              std::vector<RunRequest>& list, const Row* lender = nullptr) {
    const std::optional<RunRequest> run = Name(setting, seed, purpose, lender);
    if (run)
      return Obtain(list.emplace_back(*run), policy_.scope_.keep_weights &&
                                                 purpose != Purpose::kTuning && lender == nullptr);
    StateOf(row).remaining += policy_.Covers(row, seed) ? 1 : 0;
    return std::nullopt;
  }

  std::optional<Outcome> Obtain(const RunRequest& run, bool with_weights) {
    std::optional<Outcome> outcome = records_(run);
    if (outcome && outcome->status == RunStatus::kOk && !study_.trainer.knows_costs)
      steps_[run.id] = outcome->steps;
    if (!policy_.Covers(run.row(), run.seed)) return outcome;
    RowState& state = StateOf(run.row());
    if (outcome && outcome->status == RunStatus::kOk && with_weights && !outcome->has_weights)
      outcome.reset();
    const auto [done, is_new] = counted_[run.row().index].try_emplace(run.id, true);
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
  std::map<std::string, int64_t> steps_;  // these two by run id
  std::set<std::string> short_;
  std::vector<std::map<std::string, bool>> counted_;  // for each row, whether each run is done
};

Policy::Policy(const Study& study, Scope scope) : study_(study), scope_(std::move(scope)) {
  std::set<const Row*>
      tuned;  // the baselines of tables whose rows need them, to start from or to borrow
  for (const Row& row : study.rows) {
    if (row.tuned()) tuned.insert(row.Origin().baseline);
  }
  int64_t count = 0;
  for (const Row& row : study.rows) {
    if (row.pretraining != nullptr) continue;
    const bool is_tuned = tuned.contains(row.baseline);
    // A table takes its rounds together, and a design's rows borrow from each other.
    if (!row.is_baseline() &&
        (study.suite.in_rounds || (is_tuned && !study.suite.design.parts.empty()))) {
      groups_[&row] = {groups_.at(row.baseline).first};
      continue;
    }
    const bool by_seed = !study.suite.in_rounds && !is_tuned && study.suite.budget != Budget::kTime;
    groups_[&row] = {count, by_seed, is_tuned && row.is_baseline()};
    count += by_seed ? study.suite.seeds : 1;
  }
}

Decision Policy::Next(Records records) const { return Pass(*this, records).Decide(); }

bool Policy::Covers(const Row& row) const {
  for (int64_t i = 0; i < std::min(study_.suite.seeds, scope_.shards); ++i) {
    if (Covers(row, study_.suite.first_seed + i)) return true;
  }
  return false;
}

bool Policy::Covers(const Row& row, int64_t seed) const {
  if (!scope_.only.empty()) return row.variant->name == scope_.only;
  if (!scope_.confirm.empty())
    return row.is_baseline() || std::ranges::count(scope_.confirm, row.variant->name) > 0;
  const Row& origin = row.Origin();
  if (!groups_.at(&origin).shared) return IsOwnTurn(origin, seed);
  return std::ranges::any_of(study_.TableOf(origin),
                             [&](const Row& other) { return IsOwnTurn(other, seed); });
}

bool Policy::IsOwnTurn(const Row& origin, int64_t seed) const {
  const Groups& groups = groups_.at(&origin);
  return (groups.first + (groups.by_seed ? seed - study_.suite.first_seed : 0)) % scope_.shards ==
         scope_.shard - 1;
}

int64_t Decision::Total(int64_t RowState::* count) const {
  int64_t total = 0;
  for (const RowState& row : rows) total += row.*count;
  return total;
}

}  // namespace ablate
