// What a report shows, in plain sentences.

#include <algorithm>
#include <functional>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "results/document/wording.h"
#include "results/report/outcome.h"
#include "results/report/sections.h"

namespace ablate {
namespace {

using Sentences = std::vector<std::string>;
using RowTest = std::function<bool(const ReportRow&)>;

// "a is <singular>" or "a and b are <plural>"; nothing if there are no names.
void AddClause(const std::vector<std::string>& names, std::string_view singular,
               std::string_view plural, Sentences& clauses) {
  if (names.empty()) return;
  clauses.push_back(absl::StrCat(ListInProse(names), " ", names.size() == 1 ? singular : plural));
}

std::vector<std::string> NamesWhere(const ReportTable& table, const RowTest& test) {
  std::vector<std::string> names;
  for (const ReportRow* row : table.Ranked()) {
    if (test(*row)) names.push_back(row->variant);
  }
  return names;
}

// The largest differences come first, each with its size.
std::vector<std::string> NamesWithSizes(const ReportTable& table, Verdict verdict) {
  std::vector<std::string> names;
  for (const ReportRow* row : table.Ranked()) {
    if (!row->judgement || row->judgement->verdict != verdict) continue;
    if (verdict == Verdict::kInconclusive && !row->mean) continue;
    const std::optional<double> delta = row->judgement->delta;
    names.push_back(
        delta ? absl::StrCat(row->variant, " (", FormatSigned(*delta, DecimalsOf(table)), ")")
              : row->variant);
  }
  if (verdict == Verdict::kWorse) std::ranges::reverse(names);
  return names;
}

Sentences VerdictClauses(const ReportTable& table, const std::string& baseline) {
  const auto with = [&](Verdict verdict, std::optional<Evidence> evidence = {}) {
    return NamesWhere(table, [&](const ReportRow& row) {
      return row.mean && row.judgement && row.judgement->verdict == verdict &&
             (!evidence || row.judgement->evidence == evidence);
    });
  };
  Sentences clauses;
  AddClause(NamesWithSizes(table, Verdict::kBetter), "is better than " + baseline,
            "are better than " + baseline, clauses);
  AddClause(NamesWithSizes(table, Verdict::kWorse), "is worse than " + baseline,
            "are worse than " + baseline, clauses);
  AddClause(with(Verdict::kEquivalent, Evidence::kTTest), "is equivalent to " + baseline,
            "are equivalent to " + baseline, clauses);
  if (const std::vector<std::string> tied = with(Verdict::kEquivalent, Evidence::kIdentical);
      !tied.empty()) {
    clauses.push_back(absl::StrCat("the task cannot tell ", ListInProse(tied), " from ", baseline));
  }
  if (const std::vector<std::string> open = with(Verdict::kInconclusive); !open.empty()) {
    const bool goes_on = std::ranges::any_of(table.rows, &ReportRow::mid_round);
    const std::vector<std::string> sized = NamesWithSizes(table, Verdict::kInconclusive);
    clauses.push_back(absl::StrCat(
        goes_on ? "more seeds are due for " : Counted(table.seeds, "seed") + " cannot settle ",
        open.size() > 3 ? absl::StrCat(open.size(), " variants, led by ", sized.front())
                        : ListInProse(sized)));
  }
  const bool judged = table.Baseline() != nullptr && table.Baseline()->mean;
  AddClause(NamesWhere(table,
                       [&](const ReportRow& row) {
                         return judged && row.mean && !row.is_baseline && !row.judgement;
                       }),
            "has no verdict, for the reason under its table",
            "have no verdict, for the reasons under their table", clauses);
  return clauses;
}

Sentences TroubleClauses(const ReportTable& table) {
  const auto with = [&](RowStatus status) {
    return NamesWhere(table, [&](const ReportRow& row) { return row.status == status; });
  };
  Sentences clauses;
  if (table.NothingLearned()) {
    clauses.emplace_back(
        "nothing learned the task: every score, the baseline's included, is at the floor");
  } else {
    AddClause(NamesWhere(table, &ReportRow::at_floor), "does not clear the floor",
              "do not clear the floor", clauses);
  }
  AddClause(NamesWhere(table, [](const ReportRow& row) { return row.overfit.has_value(); }),
            "is scored long after its best step", "are scored long after their best steps",
            clauses);
  AddClause(with(RowStatus::kDiverged), "diverged", "diverged", clauses);
  AddClause(with(RowStatus::kFailed), "failed", "failed", clauses);
  AddClause(with(RowStatus::kInvalid), "is invalid", "are invalid", clauses);
  AddClause(with(RowStatus::kPending), "is not finished", "are not finished", clauses);
  return clauses;
}

Sentences SolvedClauses(const ReportTable& table) {
  const auto always =
      NamesWhere(table, [](const ReportRow& row) { return row.solved == std::ssize(row.runs); });
  const auto never = NamesWhere(table, [](const ReportRow& row) { return row.solved == 0; });
  Sentences clauses;
  AddClause(always, "solves it on every seed", "solve it on every seed", clauses);
  AddClause(never, "never solves it", "never solve it", clauses);
  return clauses;
}

Sentences DesignClauses(const ReportTable& table) {
  Sentences clauses;
  for (const DesignEffect& effect : table.effects) {
    const Judgement& judgement = effect.judgement;
    if (judgement.verdict == Verdict::kInconclusive || !judgement.delta) continue;
    const std::string size =
        absl::StrCat(" (", FormatSigned(*judgement.delta, DecimalsOf(table)), ")");
    if (!effect.is_interaction) {
      clauses.push_back(absl::StrCat(clauses.empty() ? "as a part of the whole, " : "", effect.name,
                                     " ", VerdictOf(effect), size));
    } else if (judgement.verdict != Verdict::kEquivalent) {
      const bool of_all = table.design.kind == DesignKind::kLeaveOneOut;
      clauses.push_back(
          absl::StrCat(of_all ? "the whole" : effect.name, " is ", VerdictOf(effect), size));
    }
  }
  return clauses;
}

Sentences AdditivityClauses(const ReportTable& table) {
  std::map<Verdict, std::vector<std::string>> names;
  for (const Additivity& sum : table.additivity)
    names[sum.interaction.verdict].push_back(sum.variant);
  Sentences clauses;
  AddClause(names[Verdict::kBetter], "beats the sum of its parts", "beat the sums of their parts",
            clauses);
  AddClause(names[Verdict::kWorse], "falls short of the sum of its parts",
            "fall short of the sums of their parts", clauses);
  AddClause(names[Verdict::kEquivalent], "equals the sum of its parts",
            "equal the sums of their parts", clauses);
  return clauses;
}

void AddSentence(std::string_view opening, const Sentences& clauses, Sentences& findings) {
  if (!clauses.empty())
    findings.push_back(absl::StrCat(opening, absl::StrJoin(clauses, "; "), "."));
}

void AddTableFindings(const ReportTable& table, const std::string& opening,
                      const std::string& baseline, Sentences& findings) {
  if (table.NothingLearned()) {
    AddSentence(opening, TroubleClauses(table), findings);
    return;
  }
  const ReportRow* base = table.Baseline();
  if (table.family_size == 0 && base != nullptr && base->mean) {
    findings.push_back(absl::StrCat(opening, baseline, " reaches a test ", table.task.metric,
                                    " of ", FormatFixed(*base->mean, DecimalsOf(table)), "."));
  }
  const std::string rate = FixedRate(table, base);
  AddSentence(rate.empty() ? opening : absl::StrCat(opening, rate.substr(1), ", "),
              VerdictClauses(table, baseline), findings);
  AddSentence(opening, SolvedClauses(table), findings);
  AddSentence(opening, TroubleClauses(table), findings);
  AddSentence(opening, table.effects.empty() ? AdditivityClauses(table) : DesignClauses(table),
              findings);
  if (table.agreement) {
    findings.push_back(absl::StrCat(opening, "the ranking correlates with the published one at ",
                                    CorrelationText(*table.agreement), "."));
  }
}

void AddCrossTaskFindings(const Report& report, Sentences& findings) {
  if (report.summary.size() < 2 || std::ranges::all_of(report.tables, &ReportTable::NothingLearned))
    return;
  std::vector<std::string> first;
  std::vector<std::string> front;
  for (const VariantSummary& variant : report.summary) {
    if (variant.mean_rank == report.summary.front().mean_rank) first.push_back(variant.variant);
    if (variant.on_pareto_front) front.push_back(variant.variant);
  }
  Sentences clauses;
  AddClause(first, "has the best mean rank", "share the best mean rank", clauses);
  AddClause(front, "is the Pareto front of rank against step time",
            "form the Pareto front of rank against step time", clauses);
  AddSentence("Across tasks, ", clauses, findings);

  if (report.correlations.empty()) return;
  const auto [low, high] = std::ranges::minmax(report.correlations, {}, &TaskCorrelation::rho);
  findings.push_back(report.correlations.size() == 1
                         ? absl::StrCat("The rankings on ", low.first, " and ", low.second,
                                        " correlate at ", CorrelationText(low), ".")
                         : absl::StrCat("The rankings agree most between ", high.first, " and ",
                                        high.second, " (", CorrelationText(high),
                                        "), and least between ", low.first, " and ", low.second,
                                        " (", CorrelationText(low), ")."));
}

void AddSizeFindings(const Report& report, Sentences& findings) {
  std::map<std::string, std::map<std::string_view, std::vector<std::string>>> by_task;
  for (const SizeTrend& trend : report.size_trends) {
    by_task[trend.task][trend.Name()].push_back(trend.variant);
  }
  for (auto& [task, names] : by_task) {
    Sentences clauses;
    AddClause(names["reverses"], "changes sides", "change sides", clauses);
    AddClause(names["grows"], "gains on the baseline", "gain on the baseline", clauses);
    AddClause(names["fades"], "loses ground", "lose ground", clauses);
    AddClause(names["holds"], "holds its place", "hold their places", clauses);
    if (clauses.empty()) clauses.emplace_back("no variant's trend is settled");
    AddSentence(absl::StrCat("As the model grows on ", task, ", "), clauses, findings);
  }
}

// "rope on text (-0.02), though it is worse on recall (-0.7)"
std::string Promise(const Report& report, const Standing& standing) {
  std::vector<std::string> promising;
  std::vector<std::string> harms;
  for (const ReportTable& table : report.tables) {
    const auto row = std::ranges::find(table.rows, standing.variant, &ReportRow::variant);
    if (row != table.rows.end() && row->promising)
      promising.push_back(RowOutcome{&table, &*row}.OnTask());
  }
  for (const RowOutcome& harm : standing.Harms()) harms.push_back(harm.OnTask());
  return absl::StrCat(standing.variant, " on ", ListInProse(promising),
                      harms.empty() ? "" : ", though it hurts on " + ListInProse(harms));
}

}  // namespace

std::vector<std::string> FindingsOf(const Report& report) {
  Sentences findings;
  for (const ReportTable& table : report.tables) {
    AddTableFindings(table, absl::StrCat("On ", table.Title(), ", "), report.baseline, findings);
  }
  for (const ReportTable& table : report.confirmations) {
    AddTableFindings(table, absl::StrCat("With fresh seeds on ", table.Title(), ", "),
                     report.baseline, findings);
  }
  AddCrossTaskFindings(report, findings);
  AddSizeFindings(report, findings);
  if (std::ranges::any_of(report.tables, IsScreen)) {
    findings.emplace_back(
        "Few seeds make this a screen: it ranks the variants and settles only large differences. "
        "Inconclusive does not mean equal.");
  }
  if (!report.promising.empty()) {
    const std::vector<Standing> standings = StandingsOf(report);
    Sentences promises;
    for (const std::string& variant : report.promising) {
      promises.push_back(
          Promise(report, *std::ranges::find(standings, variant, &Standing::variant)));
    }
    findings.push_back(absl::StrCat("Promising but not settled: ", absl::StrJoin(promises, "; "),
                                    ". To test on fresh seeds:"));
  }
  return findings;
}

}  // namespace ablate
