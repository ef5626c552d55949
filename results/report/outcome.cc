#include "results/report/outcome.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "results/document/wording.h"
#include "results/report/sections.h"

namespace ablate {
namespace {

struct Look {
  std::string_view word;
  std::string_view symbol;
  Tone tone;
};

constexpr auto kLooks = std::to_array<Look>({{"better", "▲", Tone::kGood},
                                             {"worse", "▼", Tone::kBad},
                                             {"equivalent", "≈", Tone::kNeutral},

                                             {"inconclusive", "?", Tone::kMuted},
                                             {"diverged", "×", Tone::kBad},
                                             {"failed", "×", Tone::kBad},
                                             {"invalid", "×", Tone::kBad},
                                             {"no verdict", "·", Tone::kMuted},
                                             {"pending", "·", Tone::kMuted},
                                             {"n/a", "·", Tone::kMuted}});

Look LookOf(const RowOutcome& outcome) {
  const auto* look = std::ranges::find(kLooks, outcome.Word(), &Look::word);
  return look != kLooks.end() ? *look : Look{"baseline", "", Tone::kPlain};
}

auto PlaceOf(const Standing& standing, const std::string& baseline) {
  const std::vector<RowOutcome> wins = standing.With(Verdict::kBetter);
  const int64_t harms = std::ssize(standing.Harms());
  double margins = 0;
  for (const RowOutcome& outcome : standing.outcomes) margins += outcome.Margins();
  const bool scored = std::ranges::any_of(
      standing.outcomes, [](const RowOutcome& outcome) { return outcome.delta().has_value(); });
  return std::tuple(standing.variant != baseline, wins.empty(),
                    std::ranges::none_of(wins, &RowOutcome::Decisive), harms > 0,
                    std::ranges::any_of(standing.outcomes, &RowOutcome::FailsAlone),
                    std::ranges::count_if(wins, &RowOutcome::Doubtful) - std::ssize(wins), harms,
                    !scored, -margins);
}

}  // namespace

bool RowOutcome::Is(Verdict verdict) const {
  return row != nullptr && row->judgement && row->judgement->verdict == verdict &&
         !table->NothingLearned();
}

bool RowOutcome::FailsAlone() const {
  const ReportRow* baseline = row != nullptr ? table->Baseline() : nullptr;
  return baseline != nullptr && baseline->mean && !baseline->at_floor &&
         (row->status == RowStatus::kDiverged || row->at_floor);
}

std::optional<double> RowOutcome::delta() const {
  return row != nullptr && row->judgement ? row->judgement->delta : std::nullopt;
}

double RowOutcome::Margins() const {
  return delta() && table->rule.margin > 0 ? table->Gain(*delta()) / table->rule.margin : 0;
}

std::vector<std::string> RowOutcome::Notes(Severity severity) const {
  std::vector<std::string> sentences;
  for (const auto& [owner, note] : table->NotesOn(*row, severity)) {
    sentences.push_back(absl::StrCat(owner.empty() ? "On " : owner + " on ", table->Title(), ": ",
                                     note->text, "."));
  }
  return sentences;
}

std::string RowOutcome::Scope() const {
  return table->Title() + (confirmation ? ": confirmation" : "");
}

std::string RowOutcome::Word() const {
  if (!row->mean) return std::string(RowStatusName(row->status));
  const std::string_view verdict = VerdictOf(*row);
  return verdict.empty() ? "no verdict" : std::string(verdict);
}

std::string RowOutcome::Symbol() const { return std::string(LookOf(*this).symbol); }

Tone RowOutcome::tone() const { return LookOf(*this).tone; }

std::string RowOutcome::Delta() const { return DifferenceText(delta(), {}, DecimalsOf(*table)); }

std::string RowOutcome::Difference() const {
  return DifferenceCell(row->judgement.value_or(Judgement()), DecimalsOf(*table)).text;
}

std::string RowOutcome::OnTask() const {
  return absl::StrCat(table->Title(), " (", delta() ? Delta() : Word(), ")");
}

chart::Tip RowOutcome::Tip() const {
  chart::Tip tip = {absl::StrCat(row->variant, " on ", Scope(), ": ", Word())};
  if (row->mean) {
    tip.push_back(absl::StrCat(table->task.metric, ": ",
                               FormatFixed(*row->mean, DecimalsOf(*table)), " over ",
                               Counted(std::ssize(row->runs), "seed")));
  }
  if (delta()) tip.push_back("difference: " + Difference());
  if (const auto costs = CostChanges(*row); !costs.empty()) tip.push_back(ListInProse(costs));
  if (row->at_floor) tip.emplace_back("at the floor, or worse");
  for (const Note& note : row->notes) {
    if (note.severity != Severity::kInform) tip.push_back(note.text);
  }
  return tip;
}

std::vector<chart::KeyEntry> OutcomeWords() {
  std::vector<chart::KeyEntry> words;
  words.reserve(kLooks.size());
  for (const Look& look : kLooks) words.push_back({std::string(look.word), look.tone});
  return words;
}

std::vector<chart::KeyEntry> OutcomeKey(const Report& report) {
  std::set<std::string> words;
  for (const auto* tables : {&report.tables, &report.confirmations}) {
    for (const ReportTable& table : *tables) {
      for (const ReportRow& row : table.rows) words.insert(RowOutcome{&table, &row}.Word());
    }
  }
  std::vector<chart::KeyEntry> key;
  for (const auto& [word, symbol, tone] : kLooks) {
    if (words.contains(std::string(word))) key.push_back({absl::StrCat(symbol, " ", word), tone});
  }
  return key;
}

std::vector<RowOutcome> Standing::With(Verdict verdict) const {
  std::vector<RowOutcome> found = outcomes;
  std::erase_if(found, [&](const RowOutcome& outcome) { return !outcome.Is(verdict); });
  std::ranges::stable_sort(found, {}, [](const RowOutcome& one) {
    return std::tuple(!one.Decisive(), one.Doubtful(), -std::abs(one.Margins()));
  });
  return found;
}

std::vector<RowOutcome> Standing::Harms() const {
  std::vector<RowOutcome> harms = With(Verdict::kWorse);
  for (const RowOutcome& outcome : outcomes) {
    const bool diverged = outcome.row != nullptr && outcome.row->status == RowStatus::kDiverged;
    if (diverged && !outcome.Is(Verdict::kWorse)) harms.push_back(outcome);
  }
  return harms;
}

std::vector<Standing> StandingsOf(const Report& report) {
  std::map<std::string, std::vector<RowOutcome>> by_variant;
  for (size_t i = 0; i < report.tables.size(); ++i) {
    const ReportTable& screen = report.tables[i];
    const auto place = [&](const ReportRow& row) -> RowOutcome& {
      return by_variant.try_emplace(row.variant, report.tables.size()).first->second[i];
    };
    for (const ReportRow& row : screen.rows) place(row) = {&screen, &row};
    const auto fresh = std::ranges::find(report.confirmations, screen.Title(), &ReportTable::Title);
    if (fresh == report.confirmations.end()) continue;
    for (const ReportRow& row : fresh->rows) {
      if (row.judgement && !row.judgement->open()) place(row) = {&*fresh, &row, true};
    }
  }
  std::multimap<decltype(PlaceOf({}, "")), Standing> ordered;
  for (const auto& [variant, outcomes] : by_variant) {
    const Standing standing = {variant, outcomes};
    ordered.emplace(PlaceOf(standing, report.baseline), standing);
  }
  std::vector<Standing> standings;
  standings.reserve(ordered.size());
  for (auto& [place, standing] : ordered) standings.push_back(std::move(standing));
  return standings;
}

std::vector<std::string> CostChanges(const ReportRow& row) {
  std::vector<std::string> changes;
  for (const auto& [ratio, less, noun] : {std::tuple(row.cost.time, "less", "time"),
                                          {row.cost.flops, "fewer", "FLOPs"},
                                          {row.cost.parameters, "fewer", "parameters"}}) {
    if (!ratio) continue;
    changes.push_back(
        absl::StrCat(FormatChange(*ratio).substr(1), " ", *ratio > 1 ? "more" : less, " ", noun));
  }
  return changes;
}

}  // namespace ablate
