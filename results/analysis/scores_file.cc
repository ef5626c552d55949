#include "results/analysis/scores_file.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/files.h"
#include "base/names.h"
#include "base/text/delimited.h"
#include "base/text/unicode.h"
#include "base/text_encoding.h"
#include "results/analysis/typed_numbers.h"

namespace ablate {
namespace {

constexpr size_t kMaxFileBytes = 64 << 20;
constexpr size_t kMaxVariants = 5000;
constexpr size_t kMaxTasks = 2000;

enum Column : uint8_t { kVariant, kSeed, kValue, kTask };

struct Score {
  int64_t line = 0;
  double value = 0;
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
  std::map<size_t, std::map<size_t, std::map<int64_t, Score>>> scores;  // by task, variant and seed
};

absl::StatusOr<std::vector<DataRow>> ReadRows(const std::string& path, std::string_view encoding) {
  if (std::error_code error; std::filesystem::file_size(path, error) > kMaxFileBytes && !error) {
    return absl::InvalidArgumentError(
        absl::StrCat(path, ": a table of scores can be at most ", kMaxFileBytes >> 20, " MiB"));
  }
  ABSL_ASSIGN_OR_RETURN(std::string bytes, ReadFile(path));
  ABSL_ASSIGN_OR_RETURN(
      const std::string decoded,
      DecodeText(std::move(bytes), path, encoding,
                 "save it as UTF-8, or name its encoding, as in --encoding windows-1252"));
  std::vector<std::string> columns = {"variant", "seed", "value", "task"};
  if (!HasDelimitedHeader(decoded, columns)) columns.pop_back();
  ABSL_ASSIGN_OR_RETURN(std::vector<DataRow> rows, ReadDelimited(decoded, path, columns));
  if (rows.empty()) return absl::InvalidArgumentError(absl::StrCat(path, " holds no scores"));
  for (DataRow& row : rows) {
    for (size_t column = 0; column < columns.size(); ++column) {
      std::string& cell = row.cells[column].front() = CleanValue(row.cells[column].front());
      if (!cell.empty()) continue;
      return LineError(
          path, row.line,
          absl::StrCat(
              "the ", columns[column], " is missing",
              column == kValue ? "; write nan for a run that diverged, or leave its row out" : ""));
    }
  }
  return rows;
}

absl::StatusOr<ScoreTable> ReadScores(const std::string& path, const std::string& only_task,
                                      std::string_view encoding) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<DataRow> rows, ReadRows(path, encoding));
  ABSL_ASSIGN_OR_RETURN(const std::vector<double> seeds, ReadNumbers(rows, kSeed, path));
  ABSL_ASSIGN_OR_RETURN(const std::vector<double> values, ReadNumbers(rows, kValue, path));
  ScoreTable table;
  for (size_t i = 0; i < rows.size(); ++i) {
    const auto& [line, cells] = rows[i];
    if (seeds[i] != std::floor(seeds[i]) || std::abs(seeds[i]) >= 0x1p53) {
      return LineError(path, line,
                       absl::StrCat("a seed must be a whole number of up to 15 digits, not '",
                                    cells[kSeed].front(), "'"));
    }
    const size_t task = table.tasks.Add(cells.size() > kTask ? cells[kTask].front() : only_task);
    const size_t variant = table.variants.Add(cells[kVariant].front());
    if (task >= kMaxTasks || variant >= kMaxVariants) {
      return LineError(
          path, line,
          absl::StrCat("more than ", kMaxTasks, " tasks or ", kMaxVariants, " variants"));
    }
    const auto [first, is_new] =
        table.scores[task][variant].try_emplace(static_cast<int64_t>(seeds[i]), line, values[i]);
    if (is_new) continue;
    return LineError(path, line,
                     absl::StrCat("seed ", first->first, " of '", cells[kVariant].front(),
                                  "' is repeated from line ", first->second.line,
                                  "; give one score for each task, variant and seed"));
  }
  return table;
}

ReportRow RowOf(const std::string& variant, const std::map<int64_t, Score>& scores,
                const PlanTask& task) {
  ReportRow row = {.variant = variant, .status = RowStatus::kOk};
  for (const auto& [seed, score] : scores) {
    RunResult& run = row.runs.emplace_back(RunResult{.seed = seed, .status = RowStatus::kOk});
    if (std::isfinite(score.value)) {
      run.score = run.scores.metrics[task.metric] = score.value;
    } else {
      row.status = run.status = RowStatus::kDiverged;
      absl::StrAppend(&row.detail, row.detail.empty() ? "" : ", ", "seed ", seed,
                      " has no finite score");
    }
  }
  return row;
}

// "2, 5 and 7 more"; empty if `other` has them all.
std::string SeedsNotIn(const std::map<int64_t, Score>& scores,
                       const std::map<int64_t, Score>& other) {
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

absl::Status AddTable(const ScoreTable& all, size_t index, size_t baseline, PlanTask task,
                      const std::string& path, Report& report) {
  task.name = all.tasks.all()[index];
  const auto& by_variant = all.scores.at(index);
  if (!by_variant.contains(baseline)) {
    return absl::InvalidArgumentError(absl::StrCat(
        path, ": task '", task.name, "' has no score of the baseline, '", report.baseline, "'"));
  }
  const std::map<int64_t, Score>& base = by_variant.at(baseline);
  ReportTable& table = report.tables.emplace_back(ReportTable{.task = task});
  for (const auto& [variant, scores] : by_variant) {
    ReportRow& row = table.rows.emplace_back(RowOf(all.variants.all()[variant], scores, task));
    row.is_baseline = variant == baseline;
    if (std::ranges::none_of(scores,
                             [&](const auto& score) { return base.contains(score.first); })) {
      return LineError(
          path, scores.begin()->second.line,
          absl::StrCat("'", row.variant,
                       "' shares no seed with the baseline, and scores are compared seed by seed"));
    }
    for (const auto& [who, seeds] : {std::pair("it", SeedsNotIn(base, scores)),
                                     std::pair("the baseline", SeedsNotIn(scores, base))}) {
      if (seeds.empty()) continue;
      row.notes.push_back(Note::Inform(
          "missing_seeds",
          absl::StrCat(who, " lacks seed ", seeds, ", which the difference leaves out")));
      report.warnings.push_back(
          absl::StrCat(row.variant, " on ", task.name, ": ", row.notes.back().text));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Report> LoadScoresFile(const std::string& path, const std::string& baseline,
                                      const PlanTask& task, std::string_view encoding) {
  ABSL_ASSIGN_OR_RETURN(const ScoreTable all, ReadScores(path, task.name, encoding));
  const std::optional<size_t> base = all.variants.Find(baseline);
  if (!base)
    return absl::InvalidArgumentError(
        absl::StrCat(path, ": ", UnknownName("baseline", baseline, all.variants.all())));
  Report report = {.suite = std::filesystem::path(path).stem(),
                   .baseline = all.variants.all()[*base]};
  for (size_t index = 0; index < all.tasks.all().size(); ++index) {
    ABSL_RETURN_IF_ERROR(AddTable(all, index, *base, task, path, report));
  }
  Analyse(report);
  return report;
}

}  // namespace ablate
