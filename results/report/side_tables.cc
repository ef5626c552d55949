// The tables that stand beside each task's main one.

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "results/document/columns.h"
#include "results/document/wording.h"
#include "results/report/chart_data.h"
#include "results/report/sections.h"
#include "results/stats/descriptive.h"

namespace ablate {
namespace {

TableCell DifferenceCell(std::optional<double> difference, int decimals) {
  if (!difference) return {};
  if (!std::isfinite(*difference)) return {.text = "diverges", .tone = Tone::kBad};
  return {FormatSigned(*difference, decimals), difference};
}

std::string RateText(double rate) { return absl::StrFormat("%.3g", rate); }

// Of a row whose rate was tuned.
std::string RatesTried(const TuningSummary& tuning) {
  const double low = tuning.runs.front().learning_rate;
  const double high = tuning.runs.back().learning_rate;
  return low == high ? "" : absl::StrCat(RateText(low), " to ", RateText(high));
}

DocumentTable SideMetricsTable(const ReportTable& table, std::span<const std::string> names) {
  std::vector<Column<ReportRow>> columns = {SubjectColumn("variant", &ReportRow::variant)};
  for (const std::string& name : names) {
    for (const auto& [title, cell] :
         {std::pair(name, &MeanCell), {name + " difference", &DeltaCell}}) {
      columns.push_back({{title}, [&name, cell](const ReportRow& row) {
                           return row.side_metrics.contains(name) ? cell(row.side_metrics.at(name))
                                                                  : TableCell();
                         }});
    }
  }
  std::vector<const ReportRow*> rows = table.Ranked();
  std::erase_if(rows, [](const ReportRow* row) { return row->side_metrics.empty(); });
  return Tabulate(rows, columns);
}

DocumentTable TuningTable(const ReportTable& table, const std::vector<const ReportRow*>& rows) {
  using Row = const ReportRow&;
  std::vector<Column<ReportRow>> columns = {
      SubjectColumn("variant", &ReportRow::variant),
      {{"chosen rate"}, [](Row row) {
         return row.learning_rate > 0 ? TableCell{RateText(*row.learning_rate), row.learning_rate}
                                      : TableCell();
       }}};
  std::set<std::string> keys;
  for (const ReportRow* row : rows) {
    for (const auto& [key, value] : row->tuned) keys.insert(key);
  }
  for (const std::string& key : keys) {
    columns.push_back({{key.substr(key.find('.') + 1)}, [&key](Row row) {
                         return TableCell{row.tuned.contains(key) ? row.tuned.at(key) : ""};
                       }});
  }
  const bool raced =
      std::ranges::any_of(rows, [](const ReportRow* row) { return row->tuning.seeds > 1; });
  const int decimals = DecimalsOf(table);
  columns.insert(
      columns.end(),
      {{{"rates tried"}, [](Row row) { return TableCell{RatesTried(row.tuning)}; }},
       {{"seeds"}, [&](Row row) { return raced ? CountCell(row.tuning.seeds) : TableCell(); }},
       {{"sensitivity"},
        [&](Row row) {
          return row.tuning.sensitivity
                     ? DifferenceCell(-table.Gain(*row.tuning.sensitivity), decimals)
                     : TableCell();
        }},
       {{keys.empty() ? "difference at the shared rate" : "at the shared setting"},
        [&](Row row) { return DifferenceCell(row.tuning.delta_at_shared_rate, decimals); }}});
  return Tabulate(rows, columns);
}

constexpr std::array<std::string_view, 4> kInteractionVerdicts = {
    "better than the sum", "worse than the sum", "they add up", "inconclusive"};

}  // namespace

DocumentSection TuningSection(const ReportTable& table) {
  std::vector<const ReportRow*> rows = table.Ranked();
  std::erase_if(
      rows, [](const ReportRow* row) { return row->tuning.runs.empty() || !row->learning_rate; });
  const bool joint =
      std::ranges::any_of(rows, [](const ReportRow* row) { return !row->tuned.empty(); });
  DocumentSection section{
      .title = table.Title() + (joint ? ": tuning" : ": learning rate"),
      .minor = true,
      .paragraphs = {absl::StrCat(
          "Validation ", table.task.metric, " on the tuning seeds. ",
          !table.task.trainer.knows_schedule
              ? ""
              : "Sensitivity is the change at the worse of the two neighbouring rates. ",
          "The shared ", joint ? "setting" : "rate", " is the one chosen for the baseline.")},
      .table = TuningTable(table, rows)};
  const auto note = [&](auto applies, std::string_view text) {
    std::vector<std::string> names;
    for (const ReportRow* row : rows) {
      if (applies(row->tuning)) names.push_back(row->variant);
    }
    if (!names.empty()) section.notes.push_back(absl::StrCat(ListInProse(names), ": ", text));
  };
  note([](const TuningSummary& tuning) { return tuning.at_edge; },
       "the best rate is at the edge of those tried.");
  note([](const TuningSummary& tuning) { return tuning.close_call; },
       "a close call. More seeds (max_tuning_seeds) might choose otherwise.");

  return section;
}

std::string_view VerdictOf(const DesignEffect& effect) {
  constexpr std::array<std::string_view, 4> kPartVerdicts = {"helps", "hurts", "adds nothing",
                                                             "inconclusive"};
  return (effect.is_interaction ? kInteractionVerdicts
                                : kPartVerdicts)[static_cast<size_t>(effect.judgement.verdict)];
}

DocumentSection DesignSection(const ReportTable& table) {
  using Row = const DesignEffect&;
  return {.title = table.Title() + ": what each part contributes",
          .minor = true,
          .paragraphs = {absl::StrCat(
              table.design.kind == DesignKind::kFactorial
                  ? "A part's effect is the score with it minus that without, and a pair's "
                    "interaction is their joint effect minus their separate ones, as means over "
                    "the other parts' combinations."
                  : "A part's effect is the score of all the parts minus that without it. The "
                    "interaction is the sum of those effects minus the gain of all: good where the "
                    "parts need each other, bad where they overlap.",
              " They are corrected as a family of their own.")},
          .table = Tabulate<DesignEffect>(
              table.effects,
              {TextColumn("part", &DesignEffect::name),
               {{"effect [95%]"},
                [&](Row effect) { return DifferenceCell(effect.judgement, DecimalsOf(table)); }},
               {{"verdict", false},
                [](Row effect) { return TableCell{std::string(VerdictOf(effect))}; }},
               {{"seeds"}, [](Row effect) { return CountCell(effect.judgement.seeds); }}})};
}

DocumentSection AdditivitySection(const ReportTable& table) {
  using Row = const Additivity&;
  const int decimals = DecimalsOf(table);
  return {
      .title = table.Title() + ": combinations against their parts",
      .minor = true,
      .paragraphs = {"The interaction is the combination's difference from the baseline, minus the "
                     "sum of its parts' differences."},
      .table = Tabulate<Additivity>(
          table.additivity,
          {SubjectColumn("variant", &Additivity::variant),
           {{"sum of parts"}, [&](Row sum) { return DifferenceCell(sum.sum_of_parts, decimals); }},
           {{"together"}, [&](Row sum) { return DifferenceCell(sum.together, decimals); }},
           {{"interaction [95%]"},
            [&](Row sum) { return DifferenceCell(sum.interaction, decimals); }},
           {{"verdict", false}, [](Row sum) {
              return TableCell{
                  std::string(kInteractionVerdicts[static_cast<size_t>(sum.interaction.verdict)])};
            }}})};
}

std::vector<DocumentSection> SideMetricsSections(const ReportTable& table) {
  constexpr size_t kMetricsInATable = 3;
  const std::vector<std::string> names = ScalarMetrics(table);
  std::vector<DocumentSection> sections;
  for (size_t first = 0; first < names.size(); first += kMetricsInATable) {
    const size_t count = std::min(kMetricsInATable, names.size() - first);
    sections.push_back(
        {.title = table.Title() + (first == 0 ? ": other metrics" : ": more metrics"),
         .minor = true,
         .table = SideMetricsTable(table, std::span(names).subspan(first, count))});
  }
  if (sections.empty()) return sections;
  sections.front().paragraphs = {
      "Test means and paired differences with their 95% intervals; no correction and no verdict."};
  return sections;
}

std::string CorrelationText(const TaskCorrelation& pair) {
  return DifferenceText(pair.rho, pair.interval, 2);
}

DocumentSection PublishedSection(const ReportTable& table) {
  const auto& [source, scores] = table.task.published;
  DocumentSection section{.title = table.Title() + ": beside the published scores",
                          .minor = true,
                          .paragraphs = {absl::StrCat("Published: ", source, ".")}};
  if (table.agreement) {
    absl::StrAppend(&section.paragraphs[0], " Over ", table.agreement->variants,
                    " variants, Spearman's correlation with its 95% interval is ",
                    CorrelationText(*table.agreement), ".");
  }
  std::vector<const ReportRow*> rows = table.Ranked();
  std::erase_if(rows,
                [&](const ReportRow* row) { return !row->mean || !scores.contains(row->variant); });
  std::vector<std::string> unmatched;
  for (const auto& [variant, score] : scores) {
    if (std::ranges::count(rows, variant, &ReportRow::variant) == 0) unmatched.push_back(variant);
  }
  if (!unmatched.empty())
    section.notes = {"Published, with no score here: " + ListInProse(unmatched) + "."};
  std::vector<double> ours;
  std::vector<double> theirs;
  for (const ReportRow* row : rows) {
    ours.push_back(row->rank.value_or(0));
    theirs.push_back(-table.Gain(scores.at(row->variant)));
  }
  ours = RanksOf(ours);
  theirs = RanksOf(theirs);
  using Row = const ReportRow&;
  const auto number = [](double value) { return TableCell{absl::StrCat(value), value}; };
  const auto place = [&](Row row) { return std::ranges::find(rows, &row) - rows.begin(); };
  section.table = Tabulate<ReportRow>(
      rows,
      {SubjectColumn("variant", &ReportRow::variant),
       {{"ours"},
        [&](Row row) { return TableCell{FormatFixed(*row.mean, DecimalsOf(table)), row.mean}; }},
       {{"published"}, [&](Row row) { return number(scores.at(row.variant)); }},
       {{"our rank"}, [&](Row row) { return number(ours[place(row)]); }},
       {{"published rank"}, [&](Row row) { return number(theirs[place(row)]); }}});
  if (rows.empty()) return section;
  chart::Plot plot = {.x = {.name = source}, .y = MetricAxis(table, "our ")};
  if (table.Baseline() != nullptr) plot.baseline = table.Baseline()->variant;
  for (const ReportRow* row : rows) {
    const double published = scores.at(row->variant);
    AddDot({&table, row}, published, absl::StrCat("published: ", published), plot);
  }
  section.charts = {{"Our score against the published one", "", "scatter", std::move(plot)}};
  return section;
}

}  // namespace ablate
