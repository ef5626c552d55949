// A history as a page: what changed, at which commit, and each measure's trend.

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "results/document/columns.h"
#include "results/document/wording.h"
#include "results/tracking/history.h"
#include "results/tracking/trends.h"

namespace ablate {
namespace {

using History = std::span<const HistoryEntry>;

Tone ToneOf(const Blame& blame) { return blame.worse() ? Tone::kBad : Tone::kGood; }
std::string Direction(const Blame& blame) { return blame.worse() ? "worse" : "better"; }
double Rise(const Blame& blame) {
  return (blame.step.after - blame.step.before) / std::abs(blame.step.before);
}
std::string Change(const Blame& blame) {
  return blame.step.before == 0 ? "from 0" : FormatChange(1 + Rise(blame));
}

std::string Between(const Blame& blame, std::string HistoryEntry::* field = &HistoryEntry::commit) {
  const std::string& from = blame.suspects.front().*field;
  const std::string& to = blame.suspects.back().*field;
  return from == to ? from : absl::StrCat(from, " to ", to);
}

std::string Doubts(const Blame& blame) {
  std::vector<std::string> doubts;
  if (!blame.step.confirmed) doubts.emplace_back("unconfirmed");
  if (blame.suspects.size() > 1)
    doubts.push_back(absl::StrCat("one of ", blame.suspects.size(), " commits"));
  if (blame.host_changed) doubts.emplace_back("the host changed too");
  if (blame.has_warnings) doubts.emplace_back("see its warnings");
  return doubts.empty() ? "confirmed" : absl::StrJoin(doubts, ", ");
}

// Each change is a scope of its own, so that the filter finds it and not its measure's others.
std::string ScopeOf(const Blame& blame) {
  return absl::StrCat(blame.series, " at ", blame.step.at);
}

std::vector<Column<Blame>> BlameColumns() {
  using Row = const Blame&;
  const auto level = [](double StepChange::* side) {
    return [side](Row row) {
      const bool score = row.measure->kind == MeasureKind::kQuality;
      return TableCell{row.measure->Format(row.step.*side) + (score ? " " + row.measure->unit : ""),
                       row.step.*side};
    };
  };
  return {{{"commit", false}, [](Row row) { return TableCell{Between(row), row.first}; }},
          {{"date", false},
           [](Row row) { return TableCell{Between(row, &HistoryEntry::date), row.first}; }},
          {{"measure", false},
           [](Row row) {
             return TableCell{.text = row.series, .subject = row.series, .scope = ScopeOf(row)};
           }},
          {{"change"}, [](Row row) { return TableCell{Change(row), Rise(row)}; }},
          {{"for the", false}, [](Row row) { return TableCell{Direction(row), {}, ToneOf(row)}; }},
          {{"before"}, level(&StepChange::before)},
          {{"after"}, level(&StepChange::after)},
          {{"evidence", false}, [](Row row) { return TableCell{Doubts(row)}; }}};
}

Chart TrendChart(const Trend& trend, History history) {
  const Measure& measure = *trend.measures.front();
  const bool bytes = measure.kind == MeasureKind::kMemory;
  const double unit = bytes ? 1e6 : 1;
  chart::Plot plot = {.x = {.name = "commit", .remark = "oldest first"},
                      .y = {.name = bytes ? "MB" : measure.unit}};
  for (const size_t commit : trend.commits)
    plot.x.names[static_cast<double>(commit)] = history[commit].commit;
  chart::Series series = {.subject = trend.name, .stroke = chart::Stroke::kDots};
  std::vector<double> values;
  for (size_t i = 0; i < trend.commits.size(); ++i) {
    const auto [low, high] = std::ranges::minmax(trend.measures[i]->values);
    values.push_back(trend.readings[i].value / unit);
    series.points.push_back({static_cast<double>(trend.commits[i]), values.back()});
    if (low < high) series.points.back().interval = {low / unit, high / unit};
  }
  // Room for the markers' names above, and no zoom into what is only noise.
  const auto [low, high] = std::ranges::minmax(values);
  const double room = std::max(high - low, 0.1 * std::abs(high));
  plot.y.range = {(low + high) / 2 - 0.55 * room, (low + high) / 2 + 0.9 * room};
  for (const Blame& blame : trend.blames) {
    const double at = series.points[blame.step.at].x;
    if (plot.guide.empty()) plot.guide = {{series.points.front().x, blame.step.before / unit}};
    plot.guide.insert(plot.guide.end(),
                      {{at, blame.step.before / unit}, {at, blame.step.after / unit}});
    plot.rules.push_back({true, at,
                          absl::StrCat(Between(blame), " ", Change(blame),
                                       blame.step.confirmed ? "" : ", unconfirmed"),
                          ToneOf(blame)});
    if (blame.suspects.size() == 1) continue;
    plot.rules.back().span = {static_cast<double>(blame.first),
                              static_cast<double>(blame.first + blame.suspects.size() - 1)};
  }
  if (!plot.guide.empty()) plot.guide.push_back({series.points.back().x, plot.guide.back().y});
  plot.series = {std::move(series)};
  return {measure.Key(), trend.basis, "trend", std::move(plot), trend.name};
}

void AddSubjects(const Trend& trend, std::vector<Subject>& subjects) {
  if (trend.blames.empty()) subjects.push_back({.name = trend.name, .tags = {{"change", "none"}}});
  for (const Blame& blame : trend.blames) {
    subjects.push_back(
        {.scope = ScopeOf(blame), .name = trend.name, .tags = {{"change", Direction(blame)}}});
    for (const HistoryEntry& entry : blame.suspects)
      subjects.back().aliases.push_back(entry.commit);
  }
}

// Of the newest change for the worse, or else the newest of all.
std::string Headline(const std::vector<Blame>& blames, int64_t measures, double margin) {
  if (blames.empty()) {
    return absl::StrCat("No measure has changed by more than its noise and ", 100 * margin,
                        "%. The history has ", Counted(measures, "measure"), ".");
  }
  const Blame& blame = *std::ranges::max_element(blames, {}, [](const Blame& one) {
    return std::tuple(one.worse(), one.first + one.suspects.size(), std::abs(Rise(one)));
  });
  std::set<std::string> alike;
  for (const Blame& other : blames) {
    if (other.worse() == blame.worse() && other.first < blame.first + blame.suspects.size() &&
        blame.first < other.first + other.suspects.size())
      alike.insert(other.series);
  }
  return absl::StrCat(
      blame.worse() ? "The latest change for the worse: "
                    : "Nothing got worse. The latest change: ",
      blame.series, " went from ", blame.measure->Format(blame.step.before), " to ",
      blame.measure->Format(blame.step.after), " (", Change(blame), ") at ",
      blame.suspects.size() > 1 ? "one of the commits " : "commit ", Between(blame), ". ",
      alike.size(), " of ", Counted(measures, "measure"), " got ", Direction(blame), " there.",
      blame.step.confirmed ? "" : " It is unconfirmed until another commit shows it.",
      blame.host_changed ? " The host changed there too, which may be the cause." : "");
}

// For each commit, on the readings that are shown and on those that were left out.
std::vector<std::vector<std::string>> WarningsByCommit(History history,
                                                       std::span<const Trend> trends) {
  std::vector<std::vector<Measure>> doubted;
  for (const HistoryEntry& entry : history) doubted.push_back(entry.left_out);
  for (const Trend& trend : trends) {
    for (size_t i = 0; i < trend.commits.size(); ++i) {
      if (!trend.measures[i]->warnings.empty())
        doubted[trend.commits[i]].push_back(*trend.measures[i]);
    }
  }
  std::vector<std::vector<std::string>> warnings;
  for (size_t i = 0; i < history.size(); ++i) {
    std::vector<std::string>& lines = warnings.emplace_back(WarningsOf(doubted[i]));
    lines.insert(lines.end(), history[i].warnings.begin(), history[i].warnings.end());
    for (std::string& line : lines) line = absl::StrCat(history[i].commit, ": ", line, ".");
  }
  return warnings;
}

void AddWarnings(History history, std::span<const Trend> trends, Document& page) {
  const std::vector<std::vector<std::string>> warnings = WarningsByCommit(history, trends);
  DocumentSection section = {.title = "Warnings"};
  for (const std::vector<std::string>& lines : warnings | std::views::reverse)
    section.notes.insert(section.notes.end(), lines.begin(), lines.end());
  if (section.notes.empty()) return;
  if (!warnings.back().empty())
    page.lead.push_back("The newest commit has a warning. " + section.notes.front());
  page.sections.insert(page.sections.begin() + 1, std::move(section));
}

}  // namespace

Document HistoryPage(History history, double margin) {
  const std::vector<Trend> trends = TrendsOf(history, margin);
  Document page = {
      .title = "Performance history",
      .subtitle = absl::StrCat(Counted(std::ssize(trends), "measure"), " over ",
                               Counted(std::ssize(history), "commit")),
      .subject_noun = "measure",
      .facets = {
          {"change", {{"worse", Tone::kBad}, {"better", Tone::kGood}, {"none", Tone::kMuted}}}}};
  for (const HistoryEntry& entry : history) page.keywords.push_back(entry.commit);
  DocumentSection charts = {.title = "Trends",
                            .paragraphs = {"A point is one commit, with the range of its readings. "
                                           "The line is the level that the series holds."}};
  std::vector<Blame> all;
  for (const Trend& trend : trends) {
    charts.charts.push_back(TrendChart(trend, history));
    AddSubjects(trend, page.subjects);
    all.insert(all.end(), trend.blames.begin(), trend.blames.end());
  }
  std::ranges::stable_sort(all, {}, &Blame::first);
  page.lead = {Headline(all, std::ssize(trends), margin)};
  page.sections = {{.title = "Step changes",
                    .paragraphs = {absl::StrCat(
                        Counted(std::ssize(all), "change"), " of over ", 100 * margin,
                        "%. Before and after are the medians of the levels on either side.")},
                    .table = TabulateAll(all, BlameColumns())},
                   std::move(charts)};
  AddWarnings(history, trends, page);
  return page;
}

}  // namespace ablate
