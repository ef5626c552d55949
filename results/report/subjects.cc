// Each row as a subject of the page: what the filter knows of it, and what a click on it opens.

#include <algorithm>
#include <map>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "results/document/columns.h"
#include "results/document/wording.h"
#include "results/report/outcome.h"
#include "results/report/sections.h"

namespace ablate {
namespace {

// A citation that ends "arXiv 2002.05202" links there.
Link PaperLink(const std::string& paper) {
  constexpr std::string_view kMark = "arXiv ";
  const size_t mark = paper.rfind(kMark);
  const std::string id = mark == std::string::npos ? "" : paper.substr(mark + kMark.size());
  const bool linked = !id.empty() && id.find_first_not_of("0123456789.v") == std::string::npos;
  return {"Paper: " + paper, linked ? "https://arxiv.org/abs/" + id : ""};
}

DocumentSection VerdictDetails(const Report& report, const RowOutcome& outcome) {
  const ReportRow& row = *outcome.row;
  DocumentSection section;
  std::string verdict = outcome.Word();
  verdict.front() = absl::ascii_toupper(verdict.front());
  if (outcome.delta()) {
    absl::StrAppend(&verdict, ": ", outcome.Difference(), " in ", outcome.table->task.metric,
                    " over ", Counted(JudgedSeeds(row), "seed"));
  }
  if (const auto costs = CostChanges(row); !costs.empty())
    verdict += ", with " + ListInProse(costs);
  section.paragraphs = {absl::StrCat(verdict, row.detail.empty() ? "" : ": ", row.detail, ".")};
  for (const Note& note : row.notes) section.notes.push_back("Note: " + note.text + ".");
  if (const auto about = report.variants.find(row.variant); about != report.variants.end()) {
    if (!about->second.summary.empty()) section.paragraphs.push_back(about->second.summary);
    for (const std::string& paper : about->second.papers) section.links.push_back(PaperLink(paper));
  }
  return section;
}

DocumentSection SeedDetails(const ReportTable& table, const ReportRow& row) {
  using Row = const RunResult&;
  const int decimals = DecimalsOf(table);
  const ReportRow* baseline = row.is_baseline ? nullptr : table.Baseline();
  const auto base = [&](Row run) -> std::optional<double> {
    const RunResult* const same = baseline != nullptr ? baseline->RunOfSeed(run.seed) : nullptr;
    return same != nullptr ? same->score : std::nullopt;
  };
  DocumentSection section = {
      .title = "Seeds",
      .table = Tabulate<RunResult>(
          row.runs,
          {{{"seed"}, [](Row run) { return CountCell(run.seed); }},
           {{table.task.metric}, [&](Row run) { return TableCell{SeedText(run, decimals)}; }},
           {{"baseline"},
            [&](Row run) { return TableCell{base(run) ? FormatFixed(*base(run), decimals) : ""}; }},
           {{"difference"}, [&](Row run) {
              return TableCell{
                  run.score && base(run) ? FormatSigned(*run.score - *base(run), decimals) : ""};
            }}})};
  AddSeedCurves(table, row, section.charts);
  AddLengthChart(table, row, section.charts);
  return section;
}

// Empty where costs are unknown. Nothing is cheaper that takes longer, however little.
std::string CostTag(const ReportTable& table, const ReportRow& row) {
  const ReportRow* baseline = table.Baseline();
  if (!table.task.trainer.knows_costs || baseline == nullptr || row.is_baseline || !row.in_family)
    return "";
  const auto [least, most] = std::minmax(
      {row.cost.time.value_or(1), row.cost.flops.value_or(1), row.cost.parameters.value_or(1)});
  if (least >= 1) return most > 1 ? "costlier" : "same";
  const double pace = row.step_ms && baseline->step_ms ? *row.step_ms / *baseline->step_ms : 0;
  const bool slower =
      pace > 1 || pace * static_cast<double>(row.steps) > static_cast<double>(baseline->steps);
  return most > 1 || slower ? "mixed" : "cheaper";
}

// Empty while a table that it belongs in has no word on it.
std::string HarmTag(const Standing& standing) {
  bool known = true;
  for (const RowOutcome& outcome : standing.outcomes) {
    if (outcome.row == nullptr || outcome.row->status == RowStatus::kNotApplicable) continue;
    if (outcome.Is(Verdict::kWorse) || outcome.FailsAlone()) return "worse on some";
    known &= outcome.row->judgement.has_value();
  }
  return known ? "worse on none" : "";
}

Subject SubjectOf(const Report& report, const RowOutcome& outcome) {
  const ReportRow& row = *outcome.row;
  Subject subject = {.scope = outcome.Scope(),
                     .name = row.variant,
                     .pinned = row.is_baseline,
                     .tags = {{"verdict", outcome.Word()}, {"cost", CostTag(*outcome.table, row)}},
                     .details = {VerdictDetails(report, outcome)}};
  // A row without a mean reads as its status, and may have a verdict too.
  if (!row.mean && row.judgement) subject.tags.emplace("verdict", VerdictOf(row));
  if (!row.mean && outcome.FailsAlone()) subject.tags.emplace("verdict", "worse");
  if (const ReportRow* baseline = outcome.table->Baseline()) {
    DocumentSection changes = {.title = "What it changes",
                               .table = ChangedSettings(row, *baseline)};
    if (!changes.table.rows.empty()) subject.details.push_back(std::move(changes));
  }
  if (!row.runs.empty()) subject.details.push_back(SeedDetails(*outcome.table, row));
  if (DocumentSection traces = TraceDetails(*outcome.table, row); !traces.charts.empty())
    subject.details.push_back(std::move(traces));
  return subject;
}

}  // namespace

void AddSubjects(const Report& report, Document& page) {
  for (const auto* tables : {&report.tables, &report.confirmations}) {
    for (const ReportTable& table : *tables) {
      for (const ReportRow& row : table.rows) {
        page.subjects.push_back(SubjectOf(report, {&table, &row, tables == &report.confirmations}));
      }
    }
  }
  if (report.tables.size() > 1) {
    std::map<std::string, std::string> harms;
    for (const Standing& standing : StandingsOf(report))
      harms[standing.variant] = HarmTag(standing);
    for (Subject& subject : page.subjects) {
      if (!subject.pinned) subject.tags.emplace("across tasks", harms[subject.name]);
    }
  }
  page.subject_noun = "variant";
  page.facets = {{"verdict", OutcomeWords()},
                 {"across tasks", {{"worse on none"}, {"worse on some"}}},
                 {"cost", {{"cheaper"}, {"same"}, {"mixed"}, {"costlier"}}}};
}

}  // namespace ablate
