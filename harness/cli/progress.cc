#include "harness/cli/progress.h"

#include <algorithm>
#include <cmath>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/amounts.h"
#include "harness/execute/scheduler.h"
#include "results/document/wording.h"

namespace ablate {
namespace {

constexpr double kRedrawSeconds = 0.2;
constexpr double kQuietLogSeconds = 60;

std::string NameOf(const RunRequest& run) {
  std::string name = run.row().Name();
  if (run.lender != nullptr)
    absl::StrAppend(&name, ", at the setting of ", run.lender->variant->name);
  if (run.purpose != Purpose::kTuning)
    return absl::StrCat(name, ", seed ", run.seed, run.repeats ? " again, as a check" : "");
  name += ", tuning at";
  if (run.setting.learning_rate > 0) absl::StrAppend(&name, " ", run.setting.learning_rate);
  for (const auto& [key, value] : run.setting.candidate->config->tuned)
    absl::StrAppend(&name, " ", key, "=", value);
  return name;
}

std::string OutcomeText(const RunRecord& record, const std::string& metric) {
  if (record.status == RunStatus::kDiverged)
    return record.message.empty() ? absl::StrCat("diverged at step ", record.steps)
                                  : record.message;
  if (record.status != RunStatus::kOk)
    return absl::StrCat(kRunStatusNames[static_cast<size_t>(record.status)], ": ", record.message);
  return absl::StrFormat("%s%s %.4g (%s)", record.test.metrics.empty() ? "validation " : "", metric,
                         ScoreOf(record, metric).value_or(0),
                         FormatSeconds(record.training_seconds + record.evaluation_seconds));
}

}  // namespace

void Progress::Say(std::string_view line) {
  area_.Show({});
  std::cerr << absl::StrCat(line, "\n");
}

void Progress::OnStage(std::string_view stage, int64_t done, int64_t jobs) {
  if (done == jobs) return area_.Show({});
  area_.Show(
      {absl::StrCat(stage, " ", area_.Bar(static_cast<double>(done) / static_cast<double>(jobs)),
                    "  ", done, "/", jobs)});
}

void Progress::OnDecision(const Study& study, const Decision& decision, int workers) {
  study_ = &study;
  decision_.rows = decision.rows;
  workers_ = workers;
}

void Progress::OnProgress(const RunRequest& run, double share, std::optional<double> loss) {
  Running& running = running_.try_emplace(run.id, run).first->second;
  running.share = share;
  running.loss = loss;
  Draw();
}

void Progress::OnRecord(const RunRequest& run, const RunRecord& record) {
  running_.erase(run.id);
  ++finished_;
  RowState& state = decision_.rows[run.row().index];
  state.remaining = std::max<int64_t>(0, state.remaining - 1);
  ++state.done;
  state.seconds += record.training_seconds + record.evaluation_seconds;
  const std::string& metric = run.row().task->info.metric;
  if (const std::optional<double> score = ScoreOf(record, metric);
      score && run.purpose != Purpose::kTuning && run.lender == nullptr && !run.repeats)
    state.scores[run.seed] = *score;
  if (area_.on_terminal() && record.status != RunStatus::kFailed) return Draw();
  Say(Printable(absl::StrCat("[", Count(), "] ", NameOf(run), ": ", OutcomeText(record, metric))));
  since_shown_ = {};
}

void Progress::OnStop(bool out_of_time) {
  area_.Show({});
  const int64_t remaining = decision_.Total(&RowState::remaining);
  if (!out_of_time || remaining == 0) return;
  const int64_t later = decision_.Total(&RowState::likely_more);
  const std::optional<double> seconds = SecondsLeft();
  Say(absl::StrCat("The time is up, with ", Counted(remaining, "run"), " remaining",
                   later > 0 ? absl::StrCat(" and perhaps ", later, " more in later rounds") : "",
                   seconds ? absl::StrCat(": about ", FormatSeconds(*seconds))
                           : ", and none far enough to tell how long they take",
                   ". The same command goes on from here."));
}

std::string Progress::Count() const {
  return absl::StrCat(finished_, "/", finished_ + decision_.Total(&RowState::remaining));
}

// A row's runs take as long as its earlier ones did, or else as long as others did for their work.
std::optional<double> Progress::SecondsLeft() const {
  double seconds = 0;
  double work = 0;
  double under_way = 0;
  for (const auto& [id, running] : running_) {
    under_way += running.stopwatch.seconds();
    seconds += running.share > 0 ? running.stopwatch.seconds() : 0;
    work += running.share * running.run.setting.candidate->Work();
  }
  for (const Row& row : study_->rows) {
    const RowState& state = decision_.rows[row.index];
    seconds += state.seconds;
    work += static_cast<double>(state.done - state.failed) * state.Shown(row).Work();
  }
  if (seconds <= 0 || work <= 0) return std::nullopt;
  double left = 0;
  for (const Row& row : study_->rows) {
    const RowState& state = decision_.rows[row.index];
    const double each = state.seconds > 0 ? state.seconds / static_cast<double>(state.done)
                                          : state.Shown(row).Work() * seconds / work;
    left += each * static_cast<double>(state.remaining + state.likely_more);
  }
  return std::max(left - under_way, left / 10) / workers_;
}

std::string Progress::RowOf(const Row& row) const {
  const RowState& state = decision_.rows[row.index];
  if (row.status != PlanStatus::kPlanned)
    return std::string(kPlanStatusNames[static_cast<size_t>(row.status)]);
  if (state.invalid) return "invalid";
  if (state.scores.empty()) return state.chosen ? "" : "tuning";
  const std::map<int64_t, double>& baseline = decision_.rows[row.baseline->index].scores;
  double sum = 0;
  double differences = 0;
  int pairs = 0;
  for (const auto& [seed, score] : state.scores) {
    sum += score;
    if (row.is_baseline() || !baseline.contains(seed)) continue;
    differences += score - baseline.at(seed);
    ++pairs;
  }
  if (!std::isfinite(sum)) return "diverged";
  const bool settled = state.judgement && !state.judgement->open();
  return absl::StrFormat(
      "%-8s %9s %9s  %s", Counted(std::ssize(state.scores), "seed"),
      FormatFixed(sum / static_cast<double>(state.scores.size()), 4),
      pairs > 0 && std::isfinite(differences) ? FormatSigned(differences / pairs, 4) : "",
      settled ? VerdictName(state.judgement->verdict) : "");
}

void Progress::Draw() {
  if (since_shown_.seconds() < (area_.on_terminal() ? kRedrawSeconds : kQuietLogSeconds)) return;
  since_shown_ = {};
  const std::optional<double> seconds = SecondsLeft();
  const std::string left =
      seconds ? absl::StrCat(", about ", FormatSeconds(*seconds), " left") : "";
  if (!area_.on_terminal()) return Say(absl::StrCat("[", Count(), "] training", left));

  // A table that is too long for the terminal shows the rows with runs to come first.
  const int64_t runs_shown = std::min<int64_t>(std::ssize(running_), area_.height() / 2);
  const int64_t room = std::max<int64_t>(0, area_.height() - runs_shown - 2);
  std::vector<const Row*> listed;
  listed.reserve(study_->rows.size());
  for (const Row& row : study_->rows) listed.push_back(&row);
  std::ranges::stable_partition(
      listed, [&](const Row* row) { return decision_.rows[row->index].remaining > 0; });
  listed.resize(std::min(room, std::ssize(listed)));
  std::ranges::sort(listed);
  int64_t width = 0;
  for (const Row* row : listed) width = std::max(width, DisplayWidth(row->Name()));
  std::vector<std::string> lines;
  lines.reserve(area_.height());
  for (const Row* row : listed)
    lines.push_back(absl::StrCat(
        row->Name(), std::string(width + 2 - DisplayWidth(row->Name()), ' '), RowOf(*row)));
  lines.emplace_back();

  auto done = static_cast<double>(finished_);
  for (int64_t shown = 0; const auto& [id, running] : running_) {
    done += running.share;
    if (shown++ >= runs_shown) continue;
    lines.push_back(absl::StrCat(
        NameOf(running.run), ": ",
        running.share > 0 ? absl::StrFormat("%.0f%%", 100 * running.share)
                          : FormatSeconds(running.stopwatch.seconds()),
        running.loss
            ? absl::StrFormat(
                  ", %s %.4g",
                  study_->trainer.curve_is_loss ? "loss" : running.run.row().task->info.metric,
                  *running.loss)
            : ""));
  }
  const int64_t total = std::max<int64_t>(1, finished_ + decision_.Total(&RowState::remaining));
  lines.push_back(
      absl::StrCat("training ", area_.Bar(done / static_cast<double>(total)), "  ", Count(), left));
  area_.Show(lines);
}

}  // namespace ablate
