#include "tests/harness/search/made_up_study.h"

#include <span>

#include "absl/strings/str_cat.h"
#include "harness/trainer/external/language.h"
#include "results/analysis/table_judge.h"

namespace ablate {
namespace {

ResolvedSuite SuiteWith(int variants, std::string_view keys, std::string_view task_keys) {
  std::string text =
      absl::StrCat(keys, "\ntasks: [{kind: external, ", task_keys, "}]\nvariants:\n");
  for (int i = 1; i <= variants; ++i)
    absl::StrAppend(&text, "  - {name: v", i, ", settings: {v", i, ": 1}}\n");
  return ResolveExternalSuite(ParseSuite(text, "made_up.yaml").value()).value();
}

}  // namespace

MadeUpStudy::MadeUpStudy(int variants, std::string_view keys, std::string_view task_keys)
    : study(SuiteWith(variants, keys, task_keys), Capabilities()) {
  study.tasks[0].info.metric = "loss";
  for (Row& row : study.rows) {
    for (Candidate& candidate : row.candidates)
      candidate.run_key = SettingsToJson(candidate.config->settings).Compact();
  }
}

Decision MadeUpStudy::Next(const Scope& scope) const {
  return Policy(study, scope).Next([this](const RunRequest& run) {
    const auto record = records.find(run.id);
    return record == records.end() ? std::nullopt : std::optional(record->second);
  });
}

Decision MadeUpStudy::TrainAll(const Trainer& trainer, size_t at_once, const Scope& scope) {
  for (records.clear();;) {
    Decision decision = Next(scope);
    if (decision.next.empty()) return decision;
    for (const RunRequest& run :
         std::span(decision.next).last(std::min(at_once, decision.next.size())))
      records[run.id] = trainer(run);
  }
}

std::vector<Judgement> MadeUpStudy::Verdicts(const Decision& decision) const {
  TableScores scores;
  std::vector<std::string> variants;
  for (const Row& row : study.rows) {
    scores[row.variant->name] = decision.rows[row.index].scores;
    if (!row.is_baseline()) variants.push_back(row.variant->name);
  }
  const PlanTask task = study.tasks[0].Stored();
  TableJudge judge(task, study.Rounds(), study.suite.design, study.suite.variants[0].name,
                   variants);
  judge.LookAtAll(scores);
  return judge.variants().family.judgements();
}

}  // namespace ablate
