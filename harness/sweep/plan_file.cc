#include "harness/sweep/plan_file.h"

#include <filesystem>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "harness/plan/ids.h"
#include "harness/sweep/suite_as_run.h"
#include "results/store/fields.h"

namespace ablate {
namespace {

std::vector<PlanRun> Listed(std::vector<RunRequest> runs) {
  std::ranges::sort(runs, {}, [](const RunRequest& run) {
    return std::tuple(run.setting.candidate, run.setting.learning_rate, run.seed);
  });
  std::vector<PlanRun> listed;
  listed.reserve(runs.size());
  for (const RunRequest& run : runs)
    listed.push_back(
        {run.id, run.seed, run.setting.learning_rate, run.setting.candidate->config->tuned});
  return listed;
}

bool IsConfirming(const PlanRun& run) { return run.seed >= kFirstConfirmationSeed; }

// A row that differs from the baseline only in its rate has the baseline's fingerprint.
std::string ComparisonKey(const std::string& fingerprint, const std::string& baseline_fingerprint,
                          const std::string& variant, bool confirms) {
  return HashOf({fingerprint, baseline_fingerprint,
                 fingerprint == baseline_fingerprint ? variant : "", confirms});
}

std::string SeedChoice(int64_t first_seed, int64_t seeds, bool in_rounds) {
  return absl::StrCat(in_rounds ? "up to " : "", seeds, " from ", first_seed);
}

// With the plan's own, for each row whose first two seeds have been scored.
auto AttemptsOf(const StoredPlan& plan, const ResultStore& store) {
  auto attempts = plan.attempts;
  const PlanRow* baseline = nullptr;  // which comes first in its table
  for (const PlanRow& row : plan.rows) {
    if (row.variant == plan.baseline) baseline = &row;
    for (const bool confirms : {false, true}) {
      const std::vector<PlanRun>& runs = confirms ? row.confirmation : row.runs;
      if (baseline == nullptr || baseline == &row || runs.size() < 2 ||
          !store.LoadRecord(runs[1].id).ok())
        continue;
      const std::string choice = SeedChoice(runs[0].seed, confirms ? std::ssize(runs) : plan.seeds,
                                            !confirms && !plan.rounds.empty());
      auto& choices =
          attempts[ComparisonKey(row.fingerprint, baseline->fingerprint, row.variant, confirms)];
      if (std::ranges::count(choices, choice) == 0) choices.push_back(choice);
    }
  }
  return attempts;
}

}  // namespace

absl::Status PlanFile::Read(Scope& scope) {
  absl::StatusOr<StoredPlan> stored = options_.store().LoadPlan();
  if (absl::IsFailedPrecondition(stored.status())) return stored.status();
  if (std::error_code error; absl::IsDataLoss(stored.status()) &&
                             !std::filesystem::exists(options_.out + "/.lock", error) &&
                             !std::filesystem::exists(options_.out + "/timings", error)) {
    return absl::AlreadyExistsError(options_.out +
                                    "/plan.json was not written by ablate, so it is left as it is; "
                                    "move it, or give --out another folder");
  }
  if (stored.ok() && !options_.command.empty() && stored->engine != engine_ &&
      !stored->engine.empty() && !engine_.empty()) {
    listener_.Say(absl::StrCat(
        "The runs in ", options_.out,
        " were trained by another version of the engine. A table never mixes two, so ",
        scope.confirm.empty() ? "they are trained again" : "both sides are confirmed afresh",
        ". The old runs stay in the folder.",
        scope.confirm.empty() &&
                std::ranges::any_of(stored->rows,
                                    [](const PlanRow& row) { return !row.confirmation.empty(); })
            ? " Its confirmations leave the report; `ablate confirm` repeats them."
            : ""));
  }
  if (stored.ok()) attempts_ = AttemptsOf(*stored, options_.store());
  if (scope.confirm.empty()) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(screen_, std::move(stored));
  for (const PlanRow& row : screen_->rows) {
    if (screen_->confirmation_engine != engine_ && !row.confirmation.empty() &&
        row.variant != screen_->baseline)
      scope.confirm.push_back(row.variant);
  }
  return absl::OkStatus();
}

absl::Status PlanFile::AdoptScreen() {
  if (!screen_) return absl::OkStatus();
  for (Row& row : study_.rows) {
    if (!row.trainable() || !row.in_scope) continue;
    const PlanRow* const screened = FindRow(*screen_, row);
    if (screened == nullptr ||
        (screen_->engine == engine_ && screened->fingerprint != row.fingerprint)) {
      return absl::FailedPreconditionError(absl::StrCat(
          study_.trainer.needs_command ? "the command or a source of " : "the code or the data of ",
          row.Name(), " has changed since it was screened; first run, with this folder as --out: ",
          screen_->command));
    }
    row.status = screened->status;
    row.reason = screened->reason;
    row.fixed = ChosenSetting(row, *screened);
  }
  return absl::OkStatus();
}

void PlanFile::CountAttempts() {
  const Suite& suite = study_.suite;
  const std::string choice =
      screen_ ? SeedChoice(kFirstConfirmationSeed, options_.scope.confirmation_seeds, false)
              : SeedChoice(suite.first_seed, suite.seeds, suite.in_rounds);
  for (Row& row : study_.rows) {
    const auto earlier = attempts_.find(ComparisonKey(row.fingerprint, row.baseline->fingerprint,
                                                      row.variant->name, screen_.has_value()));
    if (earlier != attempts_.end())
      row.attempt = 1 + (std::ranges::find(earlier->second, choice) - earlier->second.begin());
  }
}

StoredPlan PlanFile::ScreenPlan(const Decision& decision) const {
  StoredPlan plan = study_.Outline();
  plan.engine = plan.confirmation_engine = engine_;
  plan.command = options_.command;
  plan.request = Encode(options_.suite);
  plan.resolved_suite = SuiteAsRun(options_.suite, study_.suite);
  for (const SuiteVariant& variant : study_.suite.variants) {
    plan.variants[variant.name] = {variant.summary, variant.papers};
  }
  for (const Row& row : study_.rows) {
    const RowState& state = decision.rows[row.index];
    PlanRow& stored = plan.rows.emplace_back(row.Stored(state.Shown(row)));
    if (state.doubt) stored.notes.push_back(*state.doubt);
    stored.tuning = Listed(state.tuning);
    stored.runs = Listed(state.runs);
    for (const auto& [lender, loan] : state.borrowed) stored.borrowed[lender] = Listed(loan.runs);
    if (state.chosen) {
      stored.learning_rate = state.chosen->learning_rate;
      stored.tuned = state.chosen->candidate->config->tuned;
    }
    if (row.pretraining == nullptr || !decision.rows[row.pretraining->index].tuning_failed)
      continue;
    stored.status = PlanStatus::kNotApplicable;
    stored.reason = "its pre-training failed in tuning, or diverged at every setting";
  }
  return plan;
}

StoredPlan PlanFile::ConfirmationPlan(const Decision& decision) const {
  StoredPlan plan = *screen_;
  if (std::exchange(plan.confirmation_engine, engine_) != engine_) {
    for (PlanRow& row : plan.rows) {
      row.confirmation.clear();
      for (auto& [lender, runs] : row.borrowed) std::erase_if(runs, IsConfirming);
    }
    for (PlanRow& row : plan.earlier_confirmations) row.confirmed_against = "another engine";
  }
  for (const Row* row : study_.RowsToTrain()) {
    PlanRow& stored = plan.rows[FindRow(plan, *row) - plan.rows.data()];
    const RowState& state = decision.rows[row->index];
    for (const auto& [lender, loan] : state.borrowed) {
      std::vector<PlanRun>& runs = stored.borrowed[lender];
      if (std::ssize(loan.runs) < std::ranges::count_if(runs, IsConfirming)) continue;
      std::erase_if(runs, IsConfirming);
      std::ranges::move(Listed(loan.runs), std::back_inserter(runs));
    }
    // The baseline may need more seeds for variants that were confirmed earlier.
    if (state.runs.size() < stored.confirmation.size()) continue;
    stored.confirmation = Listed(state.runs);
    stored.confirmation_attempt = row->attempt;
  }
  return plan;
}

absl::Status PlanFile::KeepIfReplaced(const absl::StatusOr<StoredPlan>& earlier,
                                      const StoredPlan& plan) {
  if (!earlier.ok()) return options_.store().KeepCopyOfPlan().status();
  // A folder may have moved, with its suite.
  const auto same = [&](const char* key) { return earlier->request[key] == plan.request[key]; };
  const bool another = earlier->suite != plan.suite ||
                       (options_.scope.shards == 1 && !same("source") && !same("text"));
  if (!another && earlier->engine == plan.engine &&
      earlier->confirmation_engine == plan.confirmation_engine)
    return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(const std::string copy, options_.store().KeepCopyOfPlan());
  listener_.Say(another ? absl::StrCat("warning: ", options_.out,
                                       " held the report of another suite, which this one "
                                       "replaces. Its runs stay, its plan is kept as ",
                                       copy, ", and this, with the same --out, brings it back: ",
                                       earlier->command)
                        : absl::StrCat("The earlier table's plan is kept as ", copy,
                                       ". Copy it over plan.json to report it."));
  return absl::OkStatus();
}

absl::Status PlanFile::Save(const Decision& decision) {
  StoredPlan plan = screen_ ? ConfirmationPlan(decision) : ScreenPlan(decision);
  plan.attempts = attempts_;
  const absl::StatusOr<StoredPlan> earlier = options_.store().LoadPlan();
  if (earlier.ok() && !screen_) CarryConfirmations(*earlier, plan);
  ABSL_RETURN_IF_ERROR(KeepIfReplaced(earlier, plan));
  if (earlier.ok() && !RowsLacking(plan, *earlier).empty()) {
    ABSL_RETURN_IF_ERROR(options_.store().KeepEarlierPlan(*earlier));
  }
  const Scope& scope = options_.scope;
  return options_.store().SavePlan(
      plan, scope.shards == 1 ? "" : absl::StrCat(scope.shard, "-of-", scope.shards));
}

absl::StatusOr<StoredPlan> LoadPlanToExtend(const std::string& folder, SweepOptions& options) {
  absl::StatusOr<StoredPlan> plan = ResultStore(folder).LoadPlan();
  if (absl::IsNotFound(plan.status())) {
    return absl::NotFoundError(
        absl::StrCat(folder, " holds no results; give the folder that `ablate run` wrote"));
  }
  ABSL_RETURN_IF_ERROR(plan.status());
  options.out = folder;
  ABSL_ASSIGN_OR_RETURN(options.suite, Decode<SuiteSnapshot>(plan->request));
  return plan;
}

}  // namespace ablate
