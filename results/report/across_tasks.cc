// The tables across tasks.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "results/document/columns.h"
#include "results/document/wording.h"
#include "results/report/sections.h"

namespace ablate {

DocumentSection SummarySection(const Report& report) {
  using Row = const VariantSummary&;
  std::vector<Column<VariantSummary>> columns = {
      SubjectColumn("variant", &VariantSummary::variant),
      {{"mean rank"},
       [](Row row) { return TableCell{FormatFixed(row.mean_rank, 1), row.mean_rank}; }},
      {{"tables"}, [](Row row) { return CountCell(row.tables); }}};
  for (const Verdict verdict :
       {Verdict::kBetter, Verdict::kWorse, Verdict::kEquivalent, Verdict::kInconclusive}) {
    columns.push_back({{std::string(VerdictName(verdict))}, [&report, verdict](Row row) {
                         if (row.variant == report.baseline) return TableCell();
                         return CountCell(row.verdicts.contains(verdict) ? row.verdicts.at(verdict)
                                                                         : 0);
                       }});
  }
  columns.insert(
      columns.end(),
      {{{"time"},
        [](Row row) {
          return TableCell{row.relative_time ? FormatFixed(*row.relative_time, 2) + "×" : "",
                           row.relative_time};
        }},
       {{"Pareto", false}, [](Row row) { return TableCell{row.on_pareto_front ? "front" : ""}; }}});
  return {.title = "Across tasks",
          .paragraphs = {absl::StrCat(
              "Verdicts are counted over the tables.",
              report.timing_machine.empty()
                  ? ""
                  : " Time is step time against the baseline's. A variant on the "
                    "Pareto front is faster, by more than the noise, than all that rank better.")},
          .table = Tabulate(report.summary, columns)};
}

DocumentSection CorrelationSection(const Report& report) {
  using Row = const TaskCorrelation&;
  return {.title = "Does the ranking transfer?",
          .minor = true,
          .paragraphs = {"Spearman's correlation between the rankings of two tasks: 1 is the same "
                         "order, 0 no relation. With few variants it is a rough guide."},
          .table = Tabulate<TaskCorrelation>(
              report.correlations,
              {TextColumn("task", &TaskCorrelation::first),
               TextColumn("other task", &TaskCorrelation::second),
               {{"variants"}, [](Row pair) { return CountCell(pair.variants); }},
               {{"correlation [95%]"}, [](Row pair) {
                  return EstimateCell(CorrelationText(pair), pair.rho, pair.interval);
                }}})};
}

}  // namespace ablate
