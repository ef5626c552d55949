// Every variant against every task: one grid, as a chart or as a table.

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "results/document/wording.h"
#include "results/report/outcome.h"
#include "results/report/sections.h"

namespace ablate {
namespace {

using chart::Grid;

constexpr size_t kMaxTextColumns = 7;
constexpr double kFullTintMargins = 20;

Grid::Cell CellOf(const RowOutcome& outcome) {
  if (outcome.row == nullptr) return {};
  const ReportRow& row = *outcome.row;
  const std::string marks = absl::StrCat(row.at_floor ? "†" : "", HasWarning(row) ? "§" : "");
  const std::string symbol = outcome.Symbol();
  Grid::Cell cell = {
      .tone = outcome.tone(), .strength = 0.2, .tip = outcome.Tip(), .scope = outcome.Scope()};
  if (row.is_baseline && row.mean) {
    const std::string mean = FormatFixed(*row.mean, DecimalsOf(*outcome.table)) + marks;
    cell.text = {"baseline: " + mean, mean, "·"};
  } else if (outcome.delta()) {
    cell.text = {absl::StrCat(symbol, " ", outcome.Difference(), marks),
                 absl::StrCat(symbol, " ", outcome.Delta(), marks), outcome.Delta(), symbol};
  } else {
    cell.text = {absl::StrCat(symbol, " ", outcome.Word()),
                 absl::StrCat(symbol, " ", outcome.Word()), symbol};
  }
  if (outcome.Is(Verdict::kBetter) || outcome.Is(Verdict::kWorse)) {
    cell.strength = std::min(
        1.0, 0.3 + 0.7 * std::log1p(std::abs(outcome.Margins())) / std::log1p(kFullTintMargins));
  }
  return cell;
}

// The geometric mean over the tables of a whole run's time against the baseline's.
Grid::Cell TimeCell(const Standing& standing) {
  double logs = 0;
  double count = 0;
  for (const auto& [table, row, confirmation] : standing.outcomes) {
    const ReportRow* baseline = row != nullptr ? table->Baseline() : nullptr;
    if (baseline == nullptr || !row->step_ms || !baseline->step_ms) continue;
    const double ratio = *row->step_ms * static_cast<double>(row->steps) /
                         (*baseline->step_ms * static_cast<double>(baseline->steps));
    if (!std::isnormal(ratio)) continue;
    logs += std::log(ratio);
    ++count;
  }
  if (count == 0) return {};
  const std::string text = FormatFixed(std::exp(logs / count), 2) + "×";
  return {.text = {text, text},
          .tip = {standing.variant, "time of a run over the baseline's: " + text}};
}

Grid GridOf(const Report& report) {
  Grid grid = {.key = OutcomeKey(report)};
  bool floored = false;
  bool warned = false;
  for (const ReportTable& table : report.tables) {
    grid.columns.push_back(
        {table.Title(),
         absl::StrCat(table.task.metric, ", ", table.task.higher_is_better ? "higher" : "lower",
                      " is better")});
    for (const ReportRow& row : table.rows) {
      floored |= row.at_floor;
      warned |= HasWarning(row);
    }
  }
  if (floored) grid.key.push_back({"† at the floor"});
  if (warned) grid.key.push_back({"§ see its note"});
  const bool timed = !report.timing_machine.empty();
  if (timed) grid.columns.push_back({"time", "per run, over the baseline's"});
  for (const Standing& standing : StandingsOf(report)) {
    Grid::Row& row = grid.rows.emplace_back(Grid::Row{standing.variant});
    for (const RowOutcome& outcome : standing.outcomes) row.cells.push_back(CellOf(outcome));
    if (timed) row.cells.push_back(TimeCell(standing));
  }
  return grid;
}

// With many tasks, a row's symbols share one column.
DocumentTable TableOf(const Grid& grid, size_t tasks) {
  const size_t packed = tasks > kMaxTextColumns ? tasks : 0;
  DocumentTable table = {{{"variant", false}}};
  if (packed > 0) table.columns.push_back({"each task, in the order of the tables", false});
  for (size_t i = packed; i < grid.columns.size(); ++i)
    table.columns.push_back({grid.columns[i].title});
  for (const Grid::Row& row : grid.rows) {
    std::vector<TableCell>& cells = table.rows.emplace_back(packed > 0 ? 2 : 1);
    cells.front().text = row.subject;
    for (size_t i = 0; i < row.cells.size(); ++i) {
      const chart::Forms& forms = row.cells[i].text;
      if (i < packed) {
        cells.back().text += forms.empty() ? "·" : forms.back();
      } else {
        cells.push_back({forms.empty() ? "" : forms[1], {}, row.cells[i].tone});
      }
    }
  }
  return table;
}

}  // namespace

DocumentSection OverviewSection(const Report& report, bool as_chart) {
  const Grid grid = GridOf(report);
  const std::string what =
      absl::StrCat("Differences from ", report.baseline, ", whose own scores stand in its row.");
  DocumentSection section = {.title = "Overview"};
  if (as_chart) {
    section.summary = "Click a cell for its seeds, curves and settings.";
    section.charts = {
        {"Variants against tasks", what + " Brackets hold corrected 95% intervals.", "grid", grid}};
    return section;
  }
  const auto text = [](std::string* out, const chart::KeyEntry& entry) { *out += entry.text; };
  section.paragraphs = {what};
  section.table = TableOf(grid, report.tables.size());
  if (!grid.key.empty()) section.notes = {absl::StrJoin(grid.key, ", ", text) + "."};
  return section;
}

}  // namespace ablate
