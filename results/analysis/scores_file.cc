#include "results/analysis/scores_file.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/names.h"
#include "base/text/rows.h"
#include "base/text/unicode.h"

namespace ablate {
namespace {

constexpr size_t kMaxVariants = 5000;
constexpr size_t kMaxTasks = 2000;

using SeedRuns = std::map<int64_t, const ScoreRow*>;

struct VariantRuns {
  SeedRuns by_seed;
  const ScoreRow* seedless = nullptr;  // one that ended before its seed was written down
};

// Names in the order of their first line. Letter case does not tell two apart.
class Names {
 public:
  size_t Add(const std::string& name) {
    const size_t index = indices_.try_emplace(LowerCase(name), names_.size()).first->second;
    if (index == names_.size()) names_.push_back(name);
    return index;
  }
  std::optional<size_t> Find(const std::string& name) const {
    const auto found = indices_.find(LowerCase(CleanValue(name)));
    return found == indices_.end() ? std::nullopt : std::optional(found->second);
  }
  const std::vector<std::string>& all() const { return names_; }

 private:
  std::map<std::string, size_t> indices_;
  std::vector<std::string> names_;
};

struct ScoreTable {
  Names tasks;
  Names variants;
  std::map<size_t, std::map<size_t, VariantRuns>> runs;  // by task and variant
};

absl::StatusOr<ScoreTable> GroupRuns(std::span<const ScoreRow> rows, const std::string& only_task,
                                     const std::string& path) {
  ScoreTable table;
  for (const ScoreRow& row : rows) {
    if (row.variant.empty()) continue;
    const size_t task = table.tasks.Add(row.task.empty() ? only_task : row.task);
    const size_t variant = table.variants.Add(row.variant);
    if (task >= kMaxTasks || variant >= kMaxVariants) {
      return LineError(
          path, row.line,
          absl::StrCat("more than ", kMaxTasks, " tasks or ", kMaxVariants, " variants"));
    }
    VariantRuns& runs = table.runs[task][variant];
    if (!row.seed) {
      runs.seedless = &row;
    } else if (const auto [first, is_new] = runs.by_seed.try_emplace(*row.seed, &row); !is_new) {
      return LineError(path, row.line,
                       absl::StrCat("seed ", *row.seed, " of '", row.variant,
                                    "' is repeated from line ", first->second->line,
                                    "; give one score for each task, variant and seed, or choose "
                                    "rows with --where COLUMN=VALUE"));
    }
  }
  return table;
}

// A failure outweighs a run that is not over, and that one which diverged.
void Mar(RowStatus status, std::string_view detail, ReportRow& row) {
  if (row.status != RowStatus::kFailed &&
      (row.status != RowStatus::kPending || status == RowStatus::kFailed))
    row.status = status;
  absl::StrAppend(&row.detail, row.detail.empty() ? "" : ", ", detail);
}

ReportRow RowOf(const std::string& variant, const VariantRuns& runs, const PlanTask& task) {
  ReportRow row = {.variant = variant, .status = RowStatus::kOk};
  for (const auto& [seed, given] : runs.by_seed) {
    RunResult& run = row.runs.emplace_back(RunResult{.seed = seed, .status = given->status});
    if (run.status == RowStatus::kOk) {
      run.score = run.scores.metrics[task.metric] = given->value;
    } else {
      Mar(run.status, absl::StrCat("seed ", seed, " ", given->detail), row);
    }
  }
  if (runs.seedless != nullptr) {
    Mar(runs.seedless->status == RowStatus::kPending ? RowStatus::kPending : RowStatus::kFailed,
        absl::StrCat("the run on line ", runs.seedless->line, " ", runs.seedless->detail), row);
  }
  return row;
}

// "2, 5 and 7 more"; empty if `other` has them all.
std::string SeedsNotIn(const SeedRuns& scores, const SeedRuns& other) {
  constexpr size_t kMaxNamed = 5;
  std::vector<int64_t> seeds;
  for (const auto& [seed, score] : scores) {
    if (!other.contains(seed)) seeds.push_back(seed);
  }
  const size_t named = std::min(seeds.size(), kMaxNamed);
  return absl::StrCat(
      absl::StrJoin(seeds.begin(), seeds.begin() + named, ", "),
      named < seeds.size() ? absl::StrCat(" and ", seeds.size() - named, " more") : "");
}

// Seeds that have no row may be those that went badly, so the rest are no fair sample.
void RequireSameSeeds(const SeedRuns& own, const SeedRuns& base, ReportRow& row) {
  constexpr std::string_view kRemedy =
      "; add those runs, as nan if they diverged, or remove those seeds from every variant";
  if (const std::string seeds = SeedsNotIn(base, own); !seeds.empty() && row.finished()) {
    Mar(RowStatus::kFailed, absl::StrCat("it lacks the baseline's seed ", seeds, kRemedy), row);
  }
  if (const std::string seeds = SeedsNotIn(own, base); !seeds.empty()) {
    row.notes.push_back(
        Note::Withhold("missing_seeds", absl::StrCat("the baseline lacks seed ", seeds, kRemedy)));
  }
}

absl::Status AddTable(const ScoreTable& all, size_t index, size_t baseline, PlanTask task,
                      const std::string& path, Report& report) {
  task.name = all.tasks.all()[index];
  const auto& by_variant = all.runs.at(index);
  if (!by_variant.contains(baseline)) {
    return absl::InvalidArgumentError(absl::StrCat(
        path, ": task '", task.name, "' has no score of the baseline, '", report.baseline, "'"));
  }
  const SeedRuns& base = by_variant.at(baseline).by_seed;
  ReportTable& table = report.tables.emplace_back(ReportTable{.task = task});
  for (const auto& [variant, runs] : by_variant) {
    ReportRow& row = table.rows.emplace_back(RowOf(all.variants.all()[variant], runs, task));
    row.is_baseline = variant == baseline;
    if (row.finished() && !base.empty() && std::ranges::none_of(runs.by_seed, [&](const auto& run) {
          return base.contains(run.first);
        })) {
      return LineError(
          path, runs.by_seed.begin()->second->line,
          absl::StrCat("'", row.variant,
                       "' shares no seed with the baseline, and scores are compared seed by seed"));
    }
    RequireSameSeeds(runs.by_seed, base, row);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Report> LoadScoresFile(const std::string& path, const std::string& baseline,
                                      PlanTask task, const ScoresRequest& request) {
  ABSL_ASSIGN_OR_RETURN(const ScoreRows scores, ReadScoreRows(path, request));
  task.metric = scores.metric;
  task.higher_is_better = scores.higher_is_better;
  ABSL_ASSIGN_OR_RETURN(const ScoreTable all, GroupRuns(scores.rows, task.name, path));
  const std::optional<size_t> base = all.variants.Find(baseline);
  if (!base)
    return absl::InvalidArgumentError(
        absl::StrCat(path, ": ", UnknownName("baseline", baseline, all.variants.all())));
  Report report = {.suite = std::filesystem::path(path).stem(),
                   .baseline = all.variants.all()[*base]};
  for (size_t index = 0; index < all.tasks.all().size(); ++index) {
    ABSL_RETURN_IF_ERROR(AddTable(all, index, *base, task, path, report));
  }
  if (const auto stray = std::ranges::find(scores.rows, "", &ScoreRow::variant);
      stray != scores.rows.end()) {
    report.warnings.push_back(absl::StrCat(
        "runs with no score that name no variant or task are left out, such as that on line ",
        stray->line, ", which ", stray->detail));
  }
  Analyse(report);
  return report;
}

}  // namespace ablate
