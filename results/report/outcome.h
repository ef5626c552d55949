#ifndef RESULTS_REPORT_OUTCOME_H_
#define RESULTS_REPORT_OUTCOME_H_

#include <string>
#include <string_view>
#include <vector>

#include "results/analysis/report.h"
#include "results/document/document.h"

namespace ablate {

// A row in its table, in the words and colours that every part of the report uses for it.
struct RowOutcome {
  const ReportTable* table = nullptr;
  const ReportRow* row = nullptr;
  bool confirmation = false;  // whether the table is one of fresh seeds

  bool Is(Verdict verdict) const;  // never where nothing learned the task
  bool Decisive() const { return row->judgement->decisive; }
  // It diverges or stays at the floor where the baseline learns, whatever its verdict is so far.
  bool FailsAlone() const;
  std::optional<double> delta() const;
  double Margins() const;  // its gain over the baseline, in margins
  // A sentence for each note of that severity which bears on its verdict.
  std::vector<std::string> Notes(Severity severity) const;
  bool Doubtful() const { return !Notes(Severity::kWarn).empty(); }

  std::string Scope() const;  // of its subject on the page
  // Its verdict, or "baseline",  "no verdict", or a status such as "diverged".
  std::string Word() const;
  std::string Symbol() const;
  Tone tone() const;
  std::string Delta() const;       // "-0.047", or empty
  std::string Difference() const;  // the same with its interval
  std::string OnTask() const;      // "recall (-0.047)"
  chart::Tip Tip() const;
};

// Every word for an outcome but "baseline".
std::vector<chart::KeyEntry> OutcomeWords();
// The symbols and their meanings, for the outcomes that occur in `report`.
std::vector<chart::KeyEntry> OutcomeKey(const Report& report);

// A variant over all the tables. A verdict on fresh seeds replaces the screen's.
struct Standing {
  std::string variant;
  std::vector<RowOutcome> outcomes;  // one for each table; with no row where it has none

  std::vector<RowOutcome> With(Verdict verdict) const;  // the largest difference first
  std::vector<RowOutcome> Harms() const;                // where it is worse or diverged
};

// The baseline, then those that help and never hurt, and so on down.
std::vector<Standing> StandingsOf(const Report& report);

// Its flagged costs against the baseline's: "16% more time", "10% fewer parameters".
std::vector<std::string> CostChanges(const ReportRow& row);

}  // namespace ablate

#endif  // RESULTS_REPORT_OUTCOME_H_
