#ifndef RESULTS_REPORT_ROW_COLUMNS_H_
#define RESULTS_REPORT_ROW_COLUMNS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "results/report/sections.h"
#include "results/store/fields.h"

namespace ablate {

std::string SeedsNeededText(int64_t seeds);
// A row in each format. One list of columns serves them all.

DocumentTable MainTable(const ReportTable& table, Detail detail);
Json RowJson(const ReportTable& table, const ReportRow& row);
Json RowAsCsv(const ReportTable& table, const ReportRow& row, std::string_view stage);  // an object
std::vector<std::string_view> CsvHeadings();

Json IntervalJson(const std::optional<ConfidenceInterval>& interval);

inline Json OfNotes(const std::vector<Note>& notes, std::string Note::* part) {
  return EachToJson(notes, [part](const Note& note) { return note.*part; });
}

template <typename Field>
Json FieldOfRuns(const std::vector<RunResult>& runs, Field RunResult::* field) {
  return EachToJson(runs, [field](const RunResult& run) { return Encode(run.*field); });
}

}  // namespace ablate

#endif  // RESULTS_REPORT_ROW_COLUMNS_H_
