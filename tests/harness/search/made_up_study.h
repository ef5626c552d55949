#ifndef TESTS_HARNESS_SEARCH_MADE_UP_STUDY_H_
#define TESTS_HARNESS_SEARCH_MADE_UP_STUDY_H_

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "harness/search/policy.h"
#include "results/analysis/report.h"

namespace ablate {

// The real policy on made-up records, with no process and no file. Its tasks are scored by loss.
class MadeUpStudy {
 public:
  using Trainer = std::function<Outcome(const RunRequest&)>;

  // The variants are v1, v2 and so on. `keys` and `task_keys` are more of the suite.
  MadeUpStudy(int variants, std::string_view keys, std::string_view task_keys = "", int tasks = 1);

  Decision Next(const Scope& scope = {}) const;

  // Forgets the records and trains to the end, at most `at_once` runs between decisions, the least
  // urgent first.
  Decision TrainAll(const Trainer& trainer, size_t at_once = SIZE_MAX, const Scope& scope = {});

  Report ReportOf(const Decision& decision) const;
  // Of the variants on the first task, as the report would give them.
  std::vector<Judgement> Verdicts(const Decision& decision) const;

  Study study;
  std::map<std::string, Outcome> records;
};

}  // namespace ablate

#endif  // TESTS_HARNESS_SEARCH_MADE_UP_STUDY_H_
