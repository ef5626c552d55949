#include "harness/judge/judge.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <optional>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/process/folder_locks.h"
#include "base/secrets/secrets.h"
#include "harness/execute/scheduler.h"
#include "harness/judge/evidence.h"
#include "harness/judge/policy.h"
#include "harness/judge/progress_files.h"
#include "harness/project/globs.h"

namespace ablate {
namespace {

// A loop commits and resets all that git sees, so a folder of our making hides from it.
absl::Status PrepareFolder(const std::string& folder) {
  std::error_code error;
  const bool is_new =
      !std::filesystem::exists(folder, error) || std::filesystem::is_empty(folder, error);
  std::filesystem::create_directories(folder + "/ledger", error);
  if (error) return absl::ErrnoToStatus(error.value(), "cannot create the folder " + folder);
  if (is_new) return WriteFileAtomically(folder + "/.gitignore", "*\n");
  if (std::filesystem::exists(folder + "/.gitignore", error) ||
      std::filesystem::exists(folder + "/ledger/.gitignore", error))
    return absl::OkStatus();
  return WriteFilesAtomically({{folder + "/ledger/.gitignore", "*\n"},
                               {ResultStore(folder).CodeFolder() + "/.gitignore", "*\n"}});
}

absl::Status AboutChampion(std::string_view cause) {
  return absl::FailedPreconditionError(
      absl::StrCat("the champion cannot be run: ", cause,
                   "; mend that, or begin a new ledger with another --out"));
}

class Hearing {
 public:
  Hearing(SweepOptions options, std::vector<Try> tries, SweepListener& listener)
      : options_(std::move(options)), tries_(std::move(tries)), listener_(listener) {}

  // Leaves the decided try at the end of the ledger.
  absl::Status Decide(Try entry) {
    if (const Try* kept = ChampionOf(tries_)) {
      reigning_ = *kept;
      absl::StatusOr<Contender> champion = Contender::Open(reigning_, options_, listener_);
      if (!champion.ok())
        return absl::IsCancelled(champion.status()) ? champion.status()
                                                    : AboutChampion(champion.status().message());
      champion_ = *std::move(champion);
      entry.against = champion_->Code();
      entry.learning_rate = reigning_.learning_rate;
      entry.tuned = reigning_.tuned;
      entry.metric = reigning_.metric;
      entry.higher_is_better = reigning_.higher_is_better;
    }
    absl::StatusOr<Contender> challenger = Contender::Open(entry, options_, listener_);
    if (!challenger.ok() && (!champion_ || absl::IsCancelled(challenger.status())))
      return challenger.status();
    std::string objection(challenger.status().message());
    if (challenger.ok()) {
      challenger_ = *std::move(challenger);
      entry.code = challenger_->Code();
      objection = Objection();
    }
    if (!champion_) {
      entry.metric = challenger_->row().task->info.metric;
      entry.higher_is_better = challenger_->row().task->info.higher_is_better;
    }
    ABSL_RETURN_IF_ERROR(Enter(std::move(entry), objection.empty()));
    if (now().ruling != Ruling::kOpen) return absl::OkStatus();
    if (!objection.empty()) return Rule(Ruling::kInvalid, objection);
    if (now().code == now().against) {
      now().steps = reigning_.steps;
      return Rule(now().if_no_worse ? Ruling::kKeep : Ruling::kDiscard,
                  absl::StrCat("nothing that decides the score differs from the champion",
                               options_.program.empty() ? "" : ", which runs by the same command"));
    }
    if (const Try* twin = DiscardedTwin()) {
      now().difference = twin->difference;
      now().interval = twin->interval;
      return Rule(Ruling::kDiscard, absl::StrCat("it is try ", twin->number, " again"));
    }
    return Hear();
  }

  std::vector<Try>& tries() { return tries_; }

 private:
  Try& now() { return tries_.back(); }

  std::string Objection() const {
    const std::string change =
        champion_ && challenger_
            ? ChangeOfScoring(reigning_, *champion_, *challenger_, options_.out)
            : "";
    return change.empty() ? "" : absl::StrCat(change, " has changed since the champion was kept");
  }

  // A try that was cut off goes on, and an answer that never got out is given again.
  absl::Status Enter(Try entry, bool is_sound) {
    if (!tries_.empty() && !now().told) {
      const bool is_same =
          now().code == entry.code && now().if_no_worse == entry.if_no_worse && is_sound;
      if (is_same && (now().against == entry.against || now().ruling == Ruling::kKeep))
        return absl::OkStatus();
      if (now().ruling == Ruling::kOpen) {
        ABSL_RETURN_IF_ERROR(Rule(Ruling::kStopped, "it was stopped before a decision"));
      }
    }
    entry.number = std::ssize(tries_) + 1;
    tries_.push_back(std::move(entry));
    if (champion_) {
      ABSL_RETURN_IF_ERROR(WriteDiff(reigning_, now(), options_.out));
    }
    return SaveTry(options_.out, now());
  }

  // Asking again until luck says yes would undo the test.
  const Try* DiscardedTwin() {
    const auto twin = std::ranges::find_if(tries_, [&](const Try& one) {
      return one.ruling == Ruling::kDiscard && one.code == now().code &&
             one.against == now().against && one.if_no_worse == now().if_no_worse;
    });
    return twin == tries_.end() ? nullptr : &*twin;
  }

  absl::Status Rule(Ruling ruling, std::string_view reason) {
    now().ruling = ruling;
    now().reason = Secrets(options_.program).Hide(reason);
    return SaveTry(options_.out, now());
  }

  absl::Status Hear() {
    const std::optional<double> margin =
        champion_ ? champion_->row().task->written->margin : std::nullopt;
    NextStep step = JudgeTry(tries_, margin);
    for (; !step.runs.empty(); step = JudgeTry(tries_, margin)) {
      for (const NextStep::Runs& runs : step.runs) {
        ABSL_RETURN_IF_ERROR(Train(runs));
        if (now().ruling != Ruling::kOpen) return absl::OkStatus();
        ABSL_RETURN_IF_ERROR(SaveTry(options_.out, now()));
      }
    }
    if (step.ruling == Ruling::kOpen) return AboutChampion(step.reason);
    if (step.difference) {
      now().difference = step.difference->value;
      now().interval = {step.difference->Interval95().low, step.difference->Interval95().high};
    }
    const std::string objection = Objection();  // a run may have written to a protected file
    return objection.empty() ? Rule(step.ruling, step.reason) : Rule(Ruling::kInvalid, objection);
  }

  absl::Status Train(const NextStep::Runs& runs) {
    const bool of_champion = runs.into == &Try::champion;
    std::optional<Contender>& side = of_champion ? champion_ : challenger_;
    if (!side) return absl::InternalError("the judge asked for a run of nothing");
    listener_.Say(of_champion ? "The champion:"
                  : champion_ ? "The challenger:"
                              : "The first champion:");
    ABSL_ASSIGN_OR_RETURN(const std::vector<RunRecord> records,
                          side->Train(runs.seeds, of_champion ? reigning_ : now()));
    const PlanTask task = side->row().task->Stored();
    for (const RunRecord& record : records) {
      ++now().runs;
      const int64_t usual = std::max(reigning_.steps, of_champion ? 0 : now().steps);
      std::string fault = record.status == RunStatus::kDiverged && record.message.empty()
                              ? absl::StrCat("diverged at step ", record.steps)
                              : record.message;
      const bool is_short = record.status == RunStatus::kOk &&
                            task.StopsShort(record.steps, usual) &&
                            (now().against == reigning_.code || !of_champion);
      if (is_short) {
        fault = absl::StrCat("a run ended at step ", record.steps, ", and others at ", usual,
                             "; if lengths may differ, give the task `equal_lengths: false`");
        ABSL_RETURN_IF_ERROR(options_.store().RetireRecord(record.id));
      }
      const bool is_sound = record.status == RunStatus::kOk && !is_short;
      if (!is_sound && !of_champion)
        return Rule(record.status == RunStatus::kInvalid ? Ruling::kInvalid : Ruling::kCrash,
                    fault);
      if (!is_sound && (record.status != RunStatus::kDiverged ||
                        std::ranges::count(runs.seeds, record.seed) == 0))
        return AboutChampion(fault);
      (now().*runs.into)[record.seed] = ScoreOf(record, task.metric).value_or(NAN);
      if (of_champion) continue;
      now().steps = std::max(now().steps, record.steps);
      now().peak_bytes = std::max(now().peak_bytes, record.peak_bytes);
    }
    return absl::OkStatus();
  }

  SweepOptions options_;
  std::vector<Try> tries_;
  SweepListener& listener_;
  Try reigning_;
  std::optional<Contender> champion_;
  std::optional<Contender> challenger_;
};

}  // namespace

absl::StatusOr<Ruling> Judge(SweepOptions options, const Claim& claim, SweepListener& listener,
                             absl::FunctionRef<void(std::span<const Try>)> tell) {
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Study> study, PlanStudy(options.suite.Load()));
  ABSL_RETURN_IF_ERROR(CheckProgram(*study, options.program));
  ABSL_RETURN_IF_ERROR(JudgedRow(*study).status());
  if (options.out.empty()) options.out = DefaultFolder(study->suite.name + "-judge");
  const std::string folder = options.out;
  ABSL_RETURN_IF_ERROR(CheckProgressFiles(folder));
  ABSL_RETURN_IF_ERROR(PrepareFolder(folder));
  const FolderLocks locks(folder);
  if (!locks.Claim("judge"))
    return absl::FailedPreconditionError("another judge is at work in " + folder);
  ABSL_ASSIGN_OR_RETURN(std::vector<Try> tries, LoadLedger(folder));
  for (const std::string& glob : study->suite.keys.Texts("protect")) {
    const absl::Status found = ExpandGlob(glob, study->suite.folder, folder).status();
    if (!found.ok() && ChampionOf(tries) == nullptr)
      return study->suite.keys.Error("protect", found.message());
  }
  ABSL_ASSIGN_OR_RETURN(Try entry, TakeChallenger(*study, options));
  entry.message =
      Secrets(options.program).Hide(claim.message.empty() ? entry.message : claim.message);
  entry.if_no_worse = claim.if_no_worse;

  Hearing hearing(std::move(options), std::move(tries), listener);
  ABSL_RETURN_IF_ERROR(hearing.Decide(std::move(entry)));
  ABSL_RETURN_IF_ERROR(TagCode(hearing.tries().back(), folder));
  ABSL_RETURN_IF_ERROR(WriteProgressFiles(hearing.tries(), folder));
  tell(hearing.tries());
  Try& decided = hearing.tries().back();
  decided.told = true;
  SaveTry(folder, decided).IgnoreError();  // at worst the answer is given again
  return decided.ruling;
}

}  // namespace ablate
