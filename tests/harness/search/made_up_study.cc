#include "tests/harness/search/made_up_study.h"

#include <span>

#include "absl/strings/str_cat.h"
#include "harness/trainer/external/language.h"
#include "results/analysis/table_judge.h"

namespace ablate {
namespace {

ResolvedSuite SuiteWith(int variants, std::string_view keys, std::string_view task_keys,
                        int tasks) {
  std::string text = absl::StrCat(keys, "\ntasks:\n");
  for (int i = 0; i < tasks; ++i)
    absl::StrAppend(&text, "  - {kind: external, name: t", i, ", ", task_keys, "}\n");
  text += "variants:\n";
  for (int i = 1; i <= variants; ++i)
    absl::StrAppend(&text, "  - {name: v", i, ", settings: {v", i, ": 1}}\n");
  return ResolveExternalSuite(ParseSuite(text, "made_up.yaml").value()).value();
}

}  // namespace

MadeUpStudy::MadeUpStudy(int variants, std::string_view keys, std::string_view task_keys, int tasks)
    : study(SuiteWith(variants, keys, task_keys, tasks), Capabilities()) {
  for (StudyTask& task : study.tasks) task.info.metric = "loss";
  for (Row& row : study.rows) {
    for (Candidate& candidate : row.candidates)
      candidate.run_key =
          row.task->written->name + SettingsToJson(candidate.config->settings).Compact();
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

Report MadeUpStudy::ReportOf(const Decision& decision) const {
  Report report = {.baseline = study.suite.variants[0].name};
  for (const Row& row : study.rows) {
    if (row.is_baseline())
      report.tables.push_back({.task = row.task->Stored(),
                               .rule = {.rounds = study.Rounds()},
                               .design = study.suite.design});
    const RowState& state = decision.rows[row.index];
    ReportRow& shown = report.tables.back().rows.emplace_back(
        ReportRow{.variant = row.variant->name,
                  .is_baseline = row.is_baseline(),
                  .status = state.failed > 0 ? RowStatus::kFailed : RowStatus::kOk,
                  .attempt = row.attempt});
    for (const auto& [seed, score] : state.scores)
      shown.runs.push_back({.seed = seed, .status = RowStatus::kOk, .score = score});
    for (const auto& [lender, loan] : state.borrowed) shown.borrowed[lender] = loan.scores;
  }
  Analyse(report);
  return report;
}

std::vector<Judgement> MadeUpStudy::Verdicts(const Decision& decision) const {
  TableScores scores;
  BorrowedScores borrowed;
  std::vector<std::string> variants;
  for (const Row& row : study.TableOf(study.rows[0])) {
    scores[row.variant->name] = decision.rows[row.index].scores;
    for (const auto& [lender, loan] : decision.rows[row.index].borrowed)
      borrowed[{row.variant->name, lender}] = loan.scores;
    if (!row.is_baseline()) variants.push_back(row.variant->name);
  }
  const PlanTask task = study.tasks[0].Stored();
  TableJudge judge(task, study.Rounds(), study.suite.design, study.suite.variants[0].name,
                   variants);
  for (const std::string& variant : variants) judge.SetAttempt(variant, study.rows[0].attempt);
  judge.LookAtAll(scores, borrowed);
  return judge.variants().family.judgements();
}

}  // namespace ablate
