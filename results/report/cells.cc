// How numbers and verdicts read, in every table and sentence.

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "results/document/wording.h"
#include "results/report/sections.h"

namespace ablate {
namespace {

constexpr int64_t kMinSeedsToSettle = 5;

}  // namespace

int DecimalsOf(const ReportTable& table) {
  if (table.rule.margin <= 0) return 3;
  const auto leading_zeros = [](double value) { return -std::floor(std::log10(value)); };
  double largest = table.rule.margin;
  for (const ReportRow& row : table.rows)
    largest = std::max(largest, std::abs(row.mean.value_or(0)));
  return static_cast<int>(std::clamp(1 + leading_zeros(table.rule.margin), 2.0,
                                     std::clamp(3 + leading_zeros(largest), 5.0, 15.0)));
}

std::string DifferenceText(std::optional<double> delta, std::optional<ConfidenceInterval> interval,
                           int decimals) {
  if (!delta) return "";
  if (!interval) return FormatSigned(*delta, decimals);
  return absl::StrCat(FormatSigned(*delta, decimals), " [", FormatSigned(interval->low, decimals),
                      ", ", FormatSigned(interval->high, decimals), "]");
}

TableCell DifferenceCell(const Judgement& judgement, int decimals) {
  return EstimateCell(DifferenceText(judgement.delta, judgement.interval, decimals),
                      judgement.delta, judgement.interval);
}

TableCell EstimateCell(std::string text, std::optional<double> value,
                       std::optional<ConfidenceInterval> interval) {
  TableCell cell = {std::move(text), value};
  if (value && interval) cell.interval = {interval->low, interval->high};
  return cell;
}

int64_t JudgedSeeds(const ReportRow& row) {
  return row.judgement ? row.judgement->seeds : std::ssize(row.runs);
}

std::string_view VerdictOf(const ReportRow& row) {
  if (row.is_baseline) return "baseline";
  return row.judgement ? VerdictName(row.judgement->verdict) : "";
}

bool HasWarning(const ReportRow& row) {
  return std::ranges::count(row.notes, Severity::kWarn, &Note::severity) > 0;
}

std::string FixedRate(const ReportTable& table, const ReportRow* row) {
  if (!table.task.trainer.knows_schedule || row == nullptr || !row->learning_rate ||
      row->tuning.rate_was_tuned)
    return "";
  return absl::StrFormat(" at a learning rate of %.3g that was not tuned", *row->learning_rate);
}

std::string SeedText(const RunResult& run, int decimals) {
  return run.score ? FormatFixed(*run.score, decimals) : std::string(RowStatusName(run.status));
}

bool IsScreen(const ReportTable& table) {
  return table.rule.rounds.empty() && table.family_size > 1 && table.seeds < kMinSeedsToSettle;
}

}  // namespace ablate
