// A history as a page: what changed, at which commit, and each measure's trend.

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "results/document/columns.h"
#include "results/document/wording.h"
#include "results/stats/inference.h"
#include "results/stats/step_changes.h"
#include "results/tracking/history.h"

namespace ablate {
namespace {

using History = std::span<const HistoryEntry>;

// One measure on one basis, over the commits that have it.
struct Trend {
  std::vector<size_t> commits;  // places in the history
  std::vector<const Measure*> measures;
  std::vector<Reading> readings;

  void Add(size_t commit, const Measure& measure) {
    commits.push_back(commit);
    measures.push_back(&measure);
    const auto estimate =
        measure.kind == MeasureKind::kQuality ? EstimateMean : EstimateTrimmedMean;
    readings.push_back({measure.Typical().value_or(0),
                        measure.values.size() > 1 ? estimate(measure.values).standard_error : 0});
  }
};

// A step change, with the commits that may have made it.
struct Blame {
  const Measure* measure = nullptr;
  StepChange step;
  size_t first = 0;  // of the suspects, in the history
  History suspects;
  bool host_changed = false;  // from the reading before it to the reading after

  bool worse() const { return (step.after > step.before) != measure->higher_is_better; }
  bool has_warnings() const {
    return !std::ranges::all_of(suspects, [](const auto& entry) { return entry.warnings.empty(); });
  }
  Tone tone() const { return worse() ? Tone::kBad : Tone::kGood; }
  double rise() const { return (step.after - step.before) / std::abs(step.before); }
  std::string Change() const { return step.before == 0 ? "from 0" : FormatChange(1 + rise()); }

  std::string Span(std::string HistoryEntry::* field) const {
    const std::string& from = suspects.front().*field;
    return from == suspects.back().*field ? from
                                          : absl::StrCat(from, " to ", suspects.back().*field);
  }

  std::string Evidence() const {
    std::vector<std::string> doubts;
    if (!step.confirmed) doubts.emplace_back("unconfirmed");
    if (suspects.size() > 1) doubts.push_back(absl::StrCat("one of ", suspects.size(), " commits"));
    if (host_changed) doubts.emplace_back("the host changed too");
    if (has_warnings()) doubts.emplace_back("see its warnings");
    return doubts.empty() ? "confirmed" : absl::StrJoin(doubts, ", ");
  }
};

// Commits that lack the measure are suspects too.
std::vector<Blame> BlamesOf(const Trend& trend, History history, double margin) {
  std::vector<Blame> blames;
  for (const StepChange& step : FindStepChanges(trend.readings, margin)) {
    const size_t first = trend.commits[step.earliest - 1] + 1;
    const std::string& before = trend.measures[step.earliest - 1]->host;
    blames.push_back({trend.measures.front(), step, first,
                      history.subspan(first, trend.commits[step.latest] + 1 - first),
                      !before.empty() && before != trend.measures[step.latest]->host});
  }
  return blames;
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
  return {{{"commit", false},
           [](Row row) { return TableCell{row.Span(&HistoryEntry::commit), row.first}; }},
          {{"date", false}, [](Row row) { return TableCell{row.Span(&HistoryEntry::date)}; }},
          {{"measure", false},
           [](Row row) {
             return TableCell{.text = row.measure->SeriesName(),
                              .subject = row.measure->SeriesName()};
           }},
          {{"change"}, [](Row row) { return TableCell{row.Change(), row.rise()}; }},
          {{"for the", false},
           [](Row row) { return TableCell{row.worse() ? "worse" : "better", {}, row.tone()}; }},
          {{"before"}, level(&StepChange::before)},
          {{"after"}, level(&StepChange::after)},
          {{"evidence", false}, [](Row row) { return TableCell{row.Evidence()}; }}};
}

Chart TrendChart(const Trend& trend, const std::vector<Blame>& blames, History history) {
  const Measure& measure = *trend.measures.front();
  const bool bytes = measure.kind == MeasureKind::kMemory;
  const double unit = bytes ? 1e6 : 1;
  chart::Plot plot = {.x = {.name = "commit", .remark = "oldest first"},
                      .y = {.name = bytes ? "MB" : measure.unit}};
  for (const HistoryEntry& entry : history) plot.x.names.push_back(entry.commit);
  chart::Series series = {.subject = measure.SeriesName(), .stroke = chart::Stroke::kDots};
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
  plot.y.range = {(low + high) / 2 - 0.55 * room, (low + high) / 2 + 0.75 * room};
  for (const Blame& blame : blames) {
    const double at = series.points[blame.step.at].x;
    if (plot.guide.empty()) plot.guide = {{series.points.front().x, blame.step.before / unit}};
    plot.guide.insert(plot.guide.end(),
                      {{at, blame.step.before / unit}, {at, blame.step.after / unit}});
    plot.rules.push_back({true, at,
                          absl::StrCat(blame.Span(&HistoryEntry::commit), " ", blame.Change(),
                                       blame.step.confirmed ? "" : ", unconfirmed"),
                          blame.tone()});
    if (blame.suspects.size() == 1) continue;
    plot.rules.back().span = {static_cast<double>(blame.first),
                              static_cast<double>(blame.first + blame.suspects.size() - 1)};
  }
  if (!blames.empty()) plot.guide.push_back({series.points.back().x, plot.guide.back().y});
  plot.series = {std::move(series)};
  return {measure.Key(), measure.basis, "trend", std::move(plot), measure.SeriesName()};
}

Subject SubjectOf(const std::string& name, const std::vector<Blame>& blames) {
  Subject subject = {.name = name, .tags = {{"latest change", "none"}}};
  for (const Blame& blame : blames) {
    subject.tags["latest change"] = blame.worse() ? "worse" : "better";
    for (const HistoryEntry& entry : blame.suspects) subject.aliases.push_back(entry.commit);
  }
  return subject;
}

// Of the newest change for the worse, or else the newest of all.
std::string Headline(const std::vector<Blame>& blames, double margin) {
  if (blames.empty()) {
    return absl::StrCat("No measure has changed by more than its noise and ", 100 * margin, "%.");
  }
  const Blame& blame = *std::ranges::max_element(blames, {}, [](const Blame& one) {
    return std::tuple(one.worse(), one.first, std::abs(one.rise()));
  });
  return absl::StrCat(
      blame.worse() ? "The latest change for the worse: "
                    : "Nothing got worse. The latest change: ",
      blame.measure->Key(), " went from ", blame.measure->Format(blame.step.before), " to ",
      blame.measure->Format(blame.step.after), " (", blame.Change(), ") at ",
      blame.suspects.size() > 1 ? "one of the commits " : "commit ",
      blame.Span(&HistoryEntry::commit), ".",
      blame.step.confirmed ? "" : " It is unconfirmed until another commit shows it.",
      blame.host_changed ? " The host changed there too, which may be the cause." : "");
}

DocumentSection WarningsSection(History history) {
  DocumentSection section = {.title = "Warnings"};
  for (const HistoryEntry& entry : history | std::views::reverse) {
    for (const std::string& warning : entry.warnings) {
      section.notes.push_back(absl::StrCat(entry.commit, ": ", warning, "."));
    }
  }
  return section;
}

}  // namespace

Document HistoryPage(History history, double margin) {
  std::map<std::string, Trend> trends;
  for (size_t i = 0; i < history.size(); ++i) {
    for (const Measure& measure : history[i].measures) trends[measure.SeriesName()].Add(i, measure);
  }
  Document page = {
      .title = "Performance history",
      .subtitle = absl::StrCat(Counted(std::ssize(trends), "measure"), " over ",
                               Counted(std::ssize(history), "commit")),
      .subject_noun = "measure",
      .facets = {{"latest change",
                  {{"worse", Tone::kBad}, {"better", Tone::kGood}, {"none", Tone::kMuted}}}}};
  DocumentSection charts = {.title = "Trends",
                            .paragraphs = {"A point is one commit, with the range of its readings. "
                                           "The line is the level that the series holds."}};
  std::vector<Blame> all;
  for (const auto& [name, trend] : trends) {
    const std::vector<Blame> blames = BlamesOf(trend, history, margin);
    charts.charts.push_back(TrendChart(trend, blames, history));
    page.subjects.push_back(SubjectOf(name, blames));
    all.insert(all.end(), blames.begin(), blames.end());
  }
  std::ranges::stable_sort(all, {}, &Blame::first);
  page.lead = {Headline(all, margin)};
  page.sections = {{.title = "Step changes",
                    .paragraphs = {absl::StrCat(
                        Counted(std::ssize(all), "change"), " of over ", 100 * margin,
                        "%. Before and after are the medians of the levels on either side.")},
                    .table = TabulateAll(all, BlameColumns())},
                   std::move(charts)};
  if (DocumentSection warnings = WarningsSection(history); !warnings.notes.empty()) {
    if (!history.back().warnings.empty()) {
      page.lead.push_back("The newest commit has a warning. " + warnings.notes.front());
    }
    page.sections.insert(page.sections.begin() + 1, std::move(warnings));
  }
  return page;
}

}  // namespace ablate
