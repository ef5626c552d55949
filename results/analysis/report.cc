#include "results/analysis/report.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>
#include <tuple>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/secrets/secrets.h"
#include "results/analysis/across_tables.h"
#include "results/analysis/earlier_rows.h"
#include "results/analysis/outlook.h"
#include "results/analysis/row_loader.h"
#include "results/analysis/within_table.h"
#include "results/analysis/worth.h"
#include "results/store/store.h"

namespace ablate {
namespace {

absl::StatusOr<StoredPlan> LoadPlanOf(const std::string& folder) {
  absl::StatusOr<StoredPlan> plan = ResultStore(folder).LoadPlan();
  if (plan.ok()) return plan;
  return absl::InvalidArgumentError(
      absl::StrCat(folder, " holds no readable results (", plan.status().message(),
                   "); `ablate run SUITE --out FOLDER` writes them, and reuses stored runs"));
}

absl::StatusOr<StoredPlan> LoadMergedPlan(std::span<const std::string> folders) {
  if (folders.empty()) return absl::InvalidArgumentError("no results folder was named");
  ABSL_ASSIGN_OR_RETURN(StoredPlan plan, LoadPlanOf(folders.front()));
  for (const std::string& folder : folders.subspan(1)) {
    ABSL_ASSIGN_OR_RETURN(const StoredPlan other, LoadPlanOf(folder));
    absl::StatusOr<StoredPlan> merged = MergePlans(std::move(plan), other);
    if (!merged.ok()) {
      return absl::InvalidArgumentError(absl::StrCat(
          "cannot merge ", folder, " with the folders before it: ", merged.status().message()));
    }
    plan = *std::move(merged);
  }
  return plan;
}

void AddTables(const StoredPlan& plan, RowLoader& loader, Report& report) {
  std::map<std::pair<std::string_view, std::string_view>, std::vector<const PlanRow*>> groups;
  for (const PlanRow& planned : plan.rows) groups[{planned.task, planned.size}].push_back(&planned);
  std::vector<std::string> sizes = plan.sizes;
  sizes.emplace_back();

  for (const PlanTask& task : plan.tasks) {
    for (const std::string& size : sizes) {
      ReportTable screen{.task = task, .size = size, .design = plan.design};
      screen.rule.rounds = plan.rounds;
      ReportTable confirmation{.task = task, .size = size};
      std::string baseline;
      for (const PlanRow* planned : std::exchange(groups[{task.name, size}], {})) {
        screen.rows.push_back(loader.Screened(*planned, task));
        if (!planned->confirmation.empty())
          confirmation.rows.push_back(loader.Confirmed(*planned, task));
        if (planned->variant == plan.baseline) baseline = planned->Identity();
      }
      // A variant that the latest command left out stays in its confirmation's family.
      for (const PlanRow& planned : plan.earlier_confirmations | std::views::reverse) {
        if (planned.task == task.name && planned.size == size &&
            planned.confirmed_against == baseline &&
            std::ranges::count(screen.rows, planned.variant, &ReportRow::variant) == 0 &&
            std::ranges::count(confirmation.rows, planned.variant, &ReportRow::variant) == 0) {
          confirmation.rows.push_back(loader.Confirmed(planned, task));
        }
      }
      FailShortRuns(screen);
      FailShortRuns(confirmation);
      if (!screen.rows.empty()) report.tables.push_back(std::move(screen));
      if (confirmation.rows.size() > 1) report.confirmations.push_back(std::move(confirmation));
    }
  }
}

// Earlier releases stored commands as they were typed.
void HideSecrets(Report& report) {
  const Secrets secrets(std::span(&report.command, 1));
  if (secrets.Hide(report.command) == report.command) return;
  report.command = secrets.Hide(report.command);
  for (auto* tables : {&report.tables, &report.confirmations}) {
    for (ReportTable& table : *tables) {
      for (ReportRow& row : table.rows) {
        row.detail = secrets.Hide(row.detail);
        row.configuration = Json::Parse(secrets.Hide(row.configuration.Compact())).value_or(Json());
        for (auto* runs : {&row.runs, &row.tuning.runs}) {
          for (RunResult& run : *runs) run.detail = secrets.Hide(run.detail);
        }
      }
    }
  }
}

}  // namespace

std::string_view RowStatusName(RowStatus status) {
  constexpr std::array<std::string_view, 6> kNames = {"ok",      "diverged", "failed",
                                                      "pending", "invalid",  "n/a"};
  return kNames[static_cast<size_t>(status)];
}

const RunResult* ReportRow::RunOfSeed(int64_t seed) const {
  const auto found = std::ranges::lower_bound(runs, seed, {}, &RunResult::seed);
  return found == runs.end() || found->seed != seed ? nullptr : &*found;
}

double ReportRow::MeanSeconds() const {
  double seconds = 0;
  for (const RunResult& run : runs) seconds += run.seconds / static_cast<double>(runs.size());
  return seconds;
}

std::map<int64_t, std::vector<double>> ReportRow::ScoresByLength() const {
  std::map<int64_t, std::vector<double>> scores;
  for (const RunResult& run : runs) {
    for (const auto& [length, score] : run.scores.by_length) scores[length].push_back(score);
  }
  return scores;
}

std::string ReportTable::AtThisSize(const std::string& name) const {
  return size.empty() ? name : absl::StrCat(name, " (", size, ")");
}

const ReportRow* ReportTable::Baseline() const {
  const auto found = std::ranges::find(rows, true, &ReportRow::is_baseline);
  return found == rows.end() ? nullptr : &*found;
}

std::vector<std::pair<std::string, const Note*>> ReportTable::NotesOn(const ReportRow& row,
                                                                      Severity severity) const {
  std::vector<std::pair<std::string, const Note*>> found;
  const auto add = [&](const std::string& owner, const std::vector<Note>& list, bool all) {
    for (const Note& note : list) {
      if (note.severity == severity && (all || note.scope == NoteScope::kTable))
        found.emplace_back(owner, &note);
    }
  };
  add(row.variant, row.notes, true);
  for (const ReportRow& other : rows) {
    if (&other != &row)
      add(other.variant, other.notes, other.is_baseline && severity != Severity::kInform);
  }
  for (const auto* list : {&notes, &task.notes}) add("", *list, true);
  return found;
}

std::vector<const ReportRow*> ReportTable::Ranked() const {
  std::vector<const ReportRow*> ranked;
  ranked.reserve(rows.size());
  for (const ReportRow& row : rows) ranked.push_back(&row);
  std::ranges::sort(ranked, {}, [](const ReportRow* row) {
    return std::tuple(row->status, row->rank.value_or(0), row);
  });
  return ranked;
}

bool ReportTable::NothingLearned() const {
  return Baseline() != nullptr && Baseline()->at_floor &&
         std::ranges::all_of(rows, [](const ReportRow& row) { return row.at_floor || !row.mean; });
}

std::string_view SizeTrend::Name() const {
  constexpr std::array<std::string_view, 4> kNames = {"grows", "fades", "holds", "inconclusive"};
  return reverses ? "reverses" : kNames[static_cast<size_t>(change.verdict)];
}

void Analyse(Report& report) {
  for (auto* tables : {&report.tables, &report.confirmations}) {
    for (ReportTable& table : *tables) {
      table.rule.tables = std::ssize(*tables);
      AnalyseTable(table);
    }
  }
  AnalyseAcrossTables(report);
  AddWorth(report);
  if (report.track_record) report.outlook = OutlookOf(report);
}

absl::StatusOr<Report> LoadReport(std::span<const std::string> folders, bool with_earlier_rows) {
  ABSL_ASSIGN_OR_RETURN(StoredPlan plan, LoadMergedPlan(folders));
  std::vector<std::string> warnings;
  for (const std::string& folder : folders.first(with_earlier_rows ? folders.size() : 0))
    std::ranges::move(AddEarlierRows(ResultStore(folder), plan), std::back_inserter(warnings));
  Report report{.suite = plan.suite,
                .command = plan.command,
                .baseline = plan.baseline,
                .budget = plan.budget,
                .match_parameters = plan.match_parameters,
                .sizes = plan.sizes,
                .resolved_suite = plan.resolved_suite,
                .variants = plan.variants,
                .track_record = plan.outlook};
  report.warnings = std::move(warnings);
  RowLoader loader(folders, plan, report);
  AddTables(plan, loader, report);
  HideSecrets(report);
  Analyse(report);
  SuggestConfirmation(folders.front(), report);
  return report;
}

}  // namespace ablate
