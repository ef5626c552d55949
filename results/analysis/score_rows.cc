#include "results/analysis/score_rows.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/names.h"
#include "base/text/delimited.h"
#include "base/text/unicode.h"
#include "base/text_encoding.h"
#include "results/analysis/score_columns.h"
#include "results/analysis/typed_numbers.h"

namespace ablate {
namespace {

constexpr size_t kMaxFileBytes = 64 << 20;

absl::StatusOr<std::string> ReadTableText(const std::string& path, std::string_view encoding) {
  if (std::error_code error; std::filesystem::file_size(path, error) > kMaxFileBytes && !error) {
    return absl::InvalidArgumentError(
        absl::StrCat(path, ": a table of scores can be at most ", kMaxFileBytes >> 20, " MiB"));
  }
  ABSL_ASSIGN_OR_RETURN(std::string bytes, ReadFile(path));
  return DecodeText(std::move(bytes), path, encoding,
                    "save it as UTF-8, or name its encoding, as in --encoding windows-1252");
}

// As "Test" and "test" are, or 200 and 200.0.
bool SameCell(std::string_view a, std::string_view b) {
  if (a == b) return true;
  if (double x = 0, y = 0; absl::SimpleAtod(a, &x) && absl::SimpleAtod(b, &y)) return x == y;
  return LowerCase(a) == LowerCase(b);
}

// pandas writes a missing value as either.
bool IsBlank(std::string_view cell) { return cell.empty() || cell == "nan"; }

class ScoreReader {
 public:
  ScoreReader(const std::string& path, const ScoresRequest& request)
      : path_(path), request_(request) {}

  absl::StatusOr<ScoreRows> Read() {
    ABSL_RETURN_IF_ERROR(ReadCells());
    ScoreRows scores;
    for (const DataRow& row : rows_) {
      ABSL_ASSIGN_OR_RETURN(scores.rows.emplace_back(), ReadRun(row));
    }
    ABSL_RETURN_IF_ERROR(ReadSeedsAndValues(scores.rows));
    for (const std::string& column : columns_.conditions)
      ABSL_RETURN_IF_ERROR(RequireSame(column, /*in_each_task=*/true));
    for (const std::string& column : {columns_.metric, columns_.direction})
      ABSL_RETURN_IF_ERROR(RequireSame(column, /*in_each_task=*/false));
    scores.metric = NameMetric();
    ABSL_ASSIGN_OR_RETURN(scores.higher_is_better, FindDirection(scores.metric));
    return scores;
  }

 private:
  size_t Place(const std::string& column) const {
    return std::ranges::find(names_, column) - names_.begin();
  }

  // Empty if `column` is.
  std::string_view Cell(const DataRow& row, const std::string& column) const {
    return column.empty() ? std::string_view() : row.cells[Place(column)].front();
  }

  absl::Status ReadCells() {
    ABSL_ASSIGN_OR_RETURN(const std::string text, ReadTableText(path_, request_.encoding));
    ABSL_ASSIGN_OR_RETURN(columns_,
                          ScoreColumns::Find(text, path_, request_.columns, request_.metric));
    std::vector<std::pair<std::string, std::string>> filters;
    for (const std::string& filter : request_.where) {
      const size_t equals = filter.find('=');
      if (equals == 0 || equals == std::string::npos) {
        return absl::InvalidArgumentError(absl::StrCat(
            "--where: expected COLUMN=VALUE, as in split=test, and not '", filter, "'"));
      }
      filters.emplace_back(filter.substr(0, equals), CleanValue(filter.substr(equals + 1)));
    }
    if (!columns_.metric.empty() && !request_.metric.empty())
      filters.emplace_back(columns_.metric, request_.metric);

    names_ = {columns_.variant, columns_.seed,   columns_.value,
              columns_.task,    columns_.metric, columns_.direction};
    for (const auto* more : {&columns_.fates, &columns_.conditions})
      names_.insert(names_.end(), more->begin(), more->end());
    for (const auto& [column, wanted] : filters) names_.push_back(column);
    std::erase(names_, "");
    ABSL_ASSIGN_OR_RETURN(rows_, ReadDelimited(text, path_, names_));
    if (rows_.empty()) return absl::InvalidArgumentError(absl::StrCat(path_, " holds no scores"));
    for (DataRow& row : rows_) {
      for (std::vector<std::string>& cell : row.cells) cell.front() = CleanValue(cell.front());
    }
    for (const auto& [column, wanted] : filters) {
      const std::string example(Cell(rows_.front(), column));
      std::erase_if(rows_,
                    [&](const DataRow& row) { return !SameCell(Cell(row, column), wanted); });
      if (!rows_.empty()) continue;
      return absl::InvalidArgumentError(absl::StrCat(path_, ": no row has the ", column, " '",
                                                     wanted, "'; the first has '", example, "'"));
    }
    return absl::OkStatus();
  }

  // All but its numbers.
  absl::StatusOr<ScoreRow> ReadRun(const DataRow& row) const {
    ScoreRow run = {row.line, std::string(Cell(row, columns_.task)),
                    std::string(Cell(row, columns_.variant))};
    for (const std::string& column : columns_.fates) {
      const std::optional<RowStatus> fate = ReadFate(column, Cell(row, column));
      if (!fate) {
        return LineError(
            path_, row.line,
            absl::StrCat("it is not known whether a run with the ", column, " '", Cell(row, column),
                         "' has a score; write finished or failed, or if the column is no status "
                         "pass --columns ",
                         ShellWord("ignore=" + column)));
      }
      if (fate == RowStatus::kOk || run.status == RowStatus::kFailed) continue;
      run.status = *fate;
      run.detail = absl::StrCat("has ", column, " '", Cell(row, column), "'");
    }
    if (run.status != RowStatus::kOk) {
      if (IsBlank(run.variant) || (!columns_.task.empty() && IsBlank(run.task)))
        run.variant.clear();
      return run;
    }
    for (const std::string& column :
         {columns_.variant, columns_.seed, columns_.value, columns_.task}) {
      if (column.empty() || !Cell(row, column).empty()) continue;
      return LineError(
          path_, row.line,
          absl::StrCat("the ", column, " is missing",
                       column == columns_.value
                           ? "; write nan for a run that diverged, or give it the status failed"
                           : ""));
    }
    return run;
  }

  // Each column as a whole settles its decimal mark. Placeholders have no say in that.
  absl::Status ReadSeedsAndValues(std::vector<ScoreRow>& runs) {
    for (size_t i = 0; i < runs.size(); ++i) {
      if (runs[i].status == RowStatus::kOk) continue;
      rows_[i].cells[Place(columns_.value)] = {"nan"};
      if (Cell(rows_[i], columns_.seed).empty()) rows_[i].cells[Place(columns_.seed)] = {"nan"};
    }
    ABSL_ASSIGN_OR_RETURN(const std::vector<double> seeds,
                          ReadNumbers(rows_, Place(columns_.seed), path_));
    ABSL_ASSIGN_OR_RETURN(const std::vector<double> values,
                          ReadNumbers(rows_, Place(columns_.value), path_));
    for (size_t i = 0; i < runs.size(); ++i) {
      ScoreRow& run = runs[i];
      if (seeds[i] == std::floor(seeds[i]) && std::abs(seeds[i]) < 0x1p53) {
        run.seed = static_cast<int64_t>(seeds[i]);
      } else if (run.status == RowStatus::kOk) {
        return LineError(path_, run.line,
                         absl::StrCat("a seed must be a whole number of up to 15 digits, not '",
                                      Cell(rows_[i], columns_.seed), "'"));
      }
      run.value = values[i];
      if (std::isfinite(run.value)) scored_.push_back(&rows_[i]);
      if (std::isfinite(run.value) || run.status != RowStatus::kOk) continue;
      run.status = RowStatus::kDiverged;
      run.detail = "has no finite score";
    }
    return absl::OkStatus();
  }

  absl::Status RequireSame(const std::string& column, bool in_each_task) const {
    if (column.empty()) return absl::OkStatus();
    std::map<std::string, const DataRow*> firsts;
    for (const DataRow* row : scored_) {
      const DataRow& first =
          *firsts.try_emplace(in_each_task ? LowerCase(Cell(*row, columns_.task)) : "", row)
               .first->second;
      if (SameCell(Cell(*row, column), Cell(first, column))) continue;
      std::string remedy = absl::StrCat("choose one, as in --where ",
                                        ShellWord(absl::StrCat(column, "=", Cell(*row, column))));
      if (column == columns_.metric)
        remedy = absl::StrCat("choose one, as in --metric ", ShellWord(Cell(*row, column)));
      if (in_each_task && columns_.task.empty())
        absl::StrAppend(&remedy, ", or give each its table with --columns ",
                        ShellWord("task=" + column));
      if (in_each_task)
        absl::StrAppend(&remedy, ". If they are meant to differ, pass --columns ",
                        ShellWord("ignore=" + column));
      return LineError(path_, row->line,
                       absl::StrCat("the ", column, " is '", Cell(*row, column), "' here and '",
                                    Cell(first, column), "' on line ", first.line,
                                    ", so the scores do not compare; ", remedy));
    }
    return absl::OkStatus();
  }

  std::string NameMetric() const {
    if (!request_.metric.empty()) return request_.metric;
    if (!scored_.empty() && !Cell(*scored_[0], columns_.metric).empty())
      return std::string(Cell(*scored_[0], columns_.metric));
    return SameCell(CleanValue(columns_.value), "value") ? "value" : CleanValue(columns_.value);
  }

  absl::StatusOr<bool> FindDirection(const std::string& metric) const {
    if (!scored_.empty() && !IsBlank(Cell(*scored_[0], columns_.direction))) {
      const std::string_view cell = Cell(*scored_[0], columns_.direction);
      const std::optional<bool> higher = ReadDirection(columns_.direction, cell);
      if (higher && higher == request_.higher_is_better.value_or(*higher)) return *higher;
      return LineError(
          path_, scored_[0]->line,
          absl::StrCat("the ", columns_.direction, " '", cell, "' ",
                       higher ? "contradicts --better" : "is neither minimize nor maximize",
                       "; to pass over that column, use --columns ",
                       ShellWord("ignore=" + columns_.direction)));
    }
    if (request_.higher_is_better) return *request_.higher_is_better;
    if (metric == "value" || (absl::StrContainsIgnoreCase(metric, "loss") &&
                              !absl::StrContainsIgnoreCase(metric, "neg")))
      return false;
    return absl::InvalidArgumentError(absl::StrCat(
        "say which values of '", metric, "' are better, with --better lower or --better higher"));
  }

  const std::string& path_;
  const ScoresRequest& request_;
  ScoreColumns columns_;
  std::vector<std::string> names_;  // of the cells in a row
  std::vector<DataRow> rows_;
  std::vector<const DataRow*> scored_;
};

}  // namespace

absl::StatusOr<ScoreRows> ReadScoreRows(const std::string& path, const ScoresRequest& request) {
  return ScoreReader(path, request).Read();
}

}  // namespace ablate
