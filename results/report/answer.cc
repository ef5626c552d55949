// What a report opens with: what helps, by how much, at what cost and how surely.

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "results/document/wording.h"
#include "results/report/outcome.h"
#include "results/report/sections.h"

namespace ablate {
namespace {

using Sentences = std::vector<std::string>;
using Standings = std::span<const Standing>;

constexpr size_t kMaxRunnersUp = 2;

std::string Tasks(const std::vector<RowOutcome>& outcomes) {
  std::vector<std::string> tasks;
  tasks.reserve(outcomes.size());
  for (const RowOutcome& outcome : outcomes) tasks.push_back(outcome.OnTask());
  return ListInProse(tasks);
}

std::string CostClause(const RowOutcome& outcome) {
  if (std::vector<std::string> changes = CostChanges(*outcome.row); !changes.empty()) {
    if (outcome.row->cost.parameters > 1) changes.pop_back();  // which Contender gives
    return changes.empty() ? "" : ", with " + ListInProse(changes);
  }
  if (outcome.table->task.trainer.knows_costs) return ", at about the same cost";
  const double ratio = outcome.row->MeanSeconds() / outcome.table->Baseline()->MeanSeconds();
  return std::isnormal(ratio)
             ? absl::StrCat(", in runs that took ", FormatFixed(ratio, 2), " times as long")
             : "";
}

// Its name and, if it is the larger model, by how much: "wide, with 30% more parameters,"
std::string Contender(const RowOutcome& outcome) {
  const double ratio = outcome.row->cost.parameters.value_or(1);
  return ratio <= 1 ? outcome.row->variant
                    : absl::StrCat(outcome.row->variant, ", with ", FormatChange(ratio).substr(1),
                                   " more parameters,");
}

// "lowers loss on text by 0.047 (95% interval 0.008 to 0.085, 4 seeds), with 16% more time"
std::string Effect(const RowOutcome& outcome) {
  const ReportTable& table = *outcome.table;
  const Judgement& judgement = *outcome.row->judgement;
  const std::string seeds = Counted(judgement.seeds, outcome.confirmation ? "fresh seed" : "seed");
  if (!judgement.delta) {
    return absl::StrCat("trains on ", table.Title(), " where the baseline diverges (", seeds, ")");
  }
  const auto gain = [&](double delta) {
    return FormatFixed(table.Gain(delta) + 0.0, DecimalsOf(table));
  };
  std::string interval;
  if (judgement.interval) {
    const auto [low, high] = *judgement.interval;
    const bool rises = table.task.higher_is_better;
    interval = absl::StrCat("95% interval ", gain(rises ? low : high), " to ",
                            gain(rises ? high : low), ", ");
  }
  return absl::StrCat(table.task.higher_is_better ? "raises " : "lowers ", table.task.metric,
                      " on ", table.Title(), " by ", gain(*judgement.delta), " (", interval, seeds,
                      ")", FixedRate(table, outcome.row), CostClause(outcome));
}

// The first note of that severity on any row, in the order of the standings.
Sentences FirstNote(Standings standings, Severity severity) {
  for (const Standing& standing : standings) {
    for (const RowOutcome& outcome : standing.outcomes) {
      if (outcome.row == nullptr) continue;
      if (const Sentences notes = outcome.Notes(severity); !notes.empty()) return {notes.front()};
    }
  }
  return {};
}

// The leader's largest win, and whatever stands against it.
Sentences OnLeader(const Standing& leader, Sentences& rest) {
  std::vector<RowOutcome> wins = leader.With(Verdict::kBetter);
  const std::vector<RowOutcome> harms = leader.Harms();
  const RowOutcome best = wins.front();
  wins.erase(wins.begin());
  if (!wins.empty()) rest.push_back(absl::StrCat("It is also better on ", Tasks(wins), "."));
  const std::string opening =
      best.Doubtful() ? Contender(best) + " is ahead, with a caveat: it "
      : harms.empty()
          ? Contender(best) + " helps: it "
          : absl::StrCat("No variant helps without a loss elsewhere. ", Contender(best), " ");
  Sentences sentences = {absl::StrCat(opening, Effect(best),
                                      harms.empty() ? "" : ", but hurts on " + Tasks(harms), ".")};
  if (best.Doubtful()) {
    sentences.push_back(best.Notes(Severity::kWarn).front());
  } else if (best.row->worth) {
    sentences.push_back(absl::StrCat("To match it, the baseline needs ",
                                     WorthText(*best.row->worth), " its ", best.table->worth_unit,
                                     "."));
  }
  return sentences;
}

void AddTrend(const Report& report, const std::string& variant, Sentences& sentences) {
  const auto trend = std::ranges::find(report.size_trends, variant, &SizeTrend::variant);
  if (trend == report.size_trends.end()) return;
  const bool settled = trend->Name() != "inconclusive";
  sentences.push_back(absl::StrCat("As the model grows on ", trend->task, ", its gain ",
                                   settled ? trend->Name() : "has no settled trend", "."));
}

void AddRunnersUp(Standings standings, Sentences& rest) {
  const auto helps = [](const Standing& one) { return !one.With(Verdict::kBetter).empty(); };
  const auto count = static_cast<size_t>(std::ranges::count_if(standings, helps));
  for (const Standing& standing : standings.first(std::min(count, kMaxRunnersUp))) {
    const std::vector<RowOutcome> harms = standing.Harms();
    const std::vector<RowOutcome> wins = standing.With(Verdict::kBetter);
    rest.push_back(absl::StrCat(
        Contender(wins.front()), wins.front().Decisive() ? " helps on " : " may help on ",
        Tasks(wins), harms.empty() ? "" : " but hurts on " + Tasks(harms), "."));
  }
}

// With no winner: the open row that leans furthest the right way.
std::string OnNoWinner(const Report& report, Standings standings) {
  std::string baseline = report.baseline;
  std::optional<RowOutcome> nearest;
  bool judged = false;
  bool open = false;
  for (const Standing& standing : standings) {
    for (const RowOutcome& outcome : standing.outcomes) {
      judged |= outcome.row != nullptr && outcome.row->judgement.has_value();
      if (!outcome.Is(Verdict::kInconclusive) && !outcome.Is(Verdict::kBetter)) continue;
      open = true;
      const auto lean = [](const RowOutcome& one) {
        return std::pair(one.Is(Verdict::kBetter), one.Margins());
      };
      if (outcome.row->at_floor ||
          lean(outcome) <= (nearest ? lean(*nearest) : std::pair(false, 0.0)))
        continue;
      nearest = outcome;
    }
  }
  if (!judged) return absl::StrCat("No variant has a verdict against ", baseline, ".");
  for (const ReportTable& table : report.tables) {
    if (FixedRate(table, table.Baseline()).empty()) continue;
    baseline += report.tables.size() == 1 ? FixedRate(table, table.Baseline())
                                          : ", at learning rates that were not tuned";
    break;
  }
  if (!open) return absl::StrCat("No variant is better than ", baseline, ".");
  std::string opening = absl::StrCat("No variant is shown to be better than ", baseline, ".");
  if (!nearest) return opening;
  return absl::StrCat(opening, " The nearest is ", absl::StripSuffix(Contender(*nearest), ","),
                      ", which ", Effect(*nearest),
                      nearest->Is(Verdict::kBetter) ? absl::StrCat("; among ", report.tables.size(),
                                                                   " tables, that may be chance.")
                                                    : "; that may be chance.");
}

// Each variant counts once, under the first of these that holds on some task.
std::string Tally(Standings standings) {
  // In the singular and the plural.
  const std::vector<std::pair<std::string_view, std::string_view>> kinds = {
      {"is better on some task", "are better on some task"},
      {"only hurts", "only hurt"},
      {"is not settled", "are not settled"},
      {"is no better or worse", "are no better or worse"},
      {"has no verdict", "have no verdict"}};
  std::vector<int64_t> counts(kinds.size());
  for (const Standing& one : standings) {
    ++counts[!one.With(Verdict::kBetter).empty()         ? 0
             : !one.Harms().empty()                      ? 1
             : !one.With(Verdict::kInconclusive).empty() ? 2
             : !one.With(Verdict::kEquivalent).empty()   ? 3
                                                         : 4];
  }
  Sentences parts;
  for (size_t i = 0; i < kinds.size(); ++i) {
    if (counts[i] > 0)
      parts.push_back(
          absl::StrCat(counts[i], " ", counts[i] == 1 ? kinds[i].first : kinds[i].second));
  }
  return absl::StrCat("Of ", standings.size(), " variants, ", ListInProse(parts), ".");
}

std::string OnBaselineAlone(const Standing& baseline) {
  Sentences scores;
  for (const auto& [table, row, confirmation] : baseline.outcomes) {
    if (row == nullptr || !row->mean) continue;
    scores.push_back(absl::StrCat(table->task.metric, " ",
                                  FormatFixed(*row->mean, DecimalsOf(*table)), " on ",
                                  table->Title()));
  }
  return absl::StrCat("There is no variant to compare; ", baseline.variant,
                      scores.empty() ? " has no score" : " reaches " + ListInProse(scores), ".");
}

}  // namespace

std::vector<std::string> AnswerOf(const Report& report) {
  const std::vector<Standing> all = StandingsOf(report);
  if (all.empty()) return {"There are no results."};
  const Standings variants = Standings(all).subspan(all.front().variant == report.baseline ? 1 : 0);
  std::vector<std::string> unlearned;
  int64_t pending = 0;
  for (const ReportTable& table : report.tables) {
    if (table.NothingLearned()) unlearned.push_back(table.Title());
    pending += std::ranges::count(table.rows, RowStatus::kPending, &ReportRow::status);
  }
  Sentences first;
  Sentences rest;
  const bool learned = unlearned.size() < report.tables.size();
  bool warned = false;
  if (learned && variants.empty()) {
    first = {OnBaselineAlone(all.front())};
  } else if (learned &&
             std::ranges::none_of(variants.front().With(Verdict::kBetter), &RowOutcome::Decisive)) {
    first = {OnNoWinner(report, variants)};
  } else if (learned) {
    first = OnLeader(variants.front(), rest);
    warned = variants.front().With(Verdict::kBetter).front().Doubtful();
    AddTrend(report, variants.front().variant, first);
    AddRunnersUp(variants.subspan(1), rest);
  }
  if (learned && variants.size() > 1) rest.push_back(Tally(variants));
  if (!unlearned.empty()) {
    (learned ? rest : first)
        .push_back(absl::StrCat("Nothing learned ", ListInProse(unlearned),
                                ": every score, the baseline's included, is at the floor, so the "
                                "variants cannot be compared there."));
  }
  for (const Severity severity : {Severity::kWithhold, Severity::kWarn}) {
    if (!learned || (severity == Severity::kWarn && warned)) continue;
    for (const std::string& note : FirstNote(all, severity)) first.push_back(note);
  }
  if (pending > 0) {
    first.push_back(
        absl::StrCat(Counted(pending, "row"), pending == 1 ? " is" : " are", " not finished."));
  }
  Sentences paragraphs = {absl::StrJoin(first, " ")};
  if (!rest.empty()) paragraphs.push_back(absl::StrJoin(rest, " "));
  if (!report.outlook.empty()) paragraphs.insert(paragraphs.begin(), OutlookSentence(report));
  return paragraphs;
}

}  // namespace ablate
