#include "results/report/layout.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "results/document/wording.h"
#include "results/report/outcome.h"
#include "results/report/sections.h"

namespace ablate {
namespace {

constexpr size_t kMaxUnfoldedRows = 60;  // over all tables
constexpr size_t kMaxTablesWithoutOverview = 2;

DocumentSection FindingsSection(const Report& report) {
  return {.title = "Findings", .notes = FindingsOf(report), .command = report.confirm_command};
}

// "2 better, 3 worse"
std::string VerdictCounts(const ReportTable& table) {
  if (table.NothingLearned()) return "nothing learned it";
  std::map<std::pair<Tone, std::string>, int> counts;
  for (const ReportRow& row : table.rows) {
    const RowOutcome outcome = {&table, &row};
    if (!row.is_baseline) ++counts[{outcome.tone(), outcome.Word()}];
  }
  return absl::StrJoin(counts, ", ", [](std::string* out, const auto& count) {
    absl::StrAppend(out, count.second, " ", count.first.second);
  });
}

// The sections of each table, and those across tables, that have rows or charts.
class Tables {
 public:
  // `is_short` leaves out the ranks, and tuning that went as usual.
  Tables(const Report& report, Detail detail, bool with_charts, bool is_short = false)
      : detail_(detail), with_charts_(with_charts), is_short_(is_short) {
    if (detail == Detail::kFull) {  // a ladder's answer; a terminal shows the end first
      Add(WorthAcrossSizes(report));
      Add(SizeSection(report, detail));
    }
    for (const ReportTable& table : report.tables) AddTable(table);
    AddEach(SeriesSections(report));
    for (const ReportTable& table : report.confirmations) {
      AddMain(ConfirmationSection(table, detail), table, true);
    }
    if (!is_short) {
      DocumentSection summary = SummarySection(report);
      if (with_charts) summary.charts = ChartsAcrossTasks(report);
      Add(std::move(summary));
    }
    Add(detail == Detail::kFull ? CorrelationSection(report) : SizeSection(report, detail));
  }

  void AppendTo(Document& document) {
    std::ranges::move(sections_, std::back_inserter(document.sections));
  }

 private:
  void Add(DocumentSection section) {
    if (!with_charts_) section.charts.clear();
    if (section.table.rows.empty() && section.charts.empty()) return;
    if (section.minor && !sections_.empty()) section.scope = sections_.back().scope;
    sections_.push_back(std::move(section));
  }

  void AddEach(std::vector<DocumentSection> sections) {
    for (DocumentSection& section : sections) Add(std::move(section));
  }

  void AddMain(DocumentSection section, const ReportTable& table, bool confirmation) {
    if (with_charts_) section.charts = ChartsOf(table, confirmation);
    section.scope = RowOutcome{&table, nullptr, confirmation}.Scope();
    section.summary = VerdictCounts(table);
    Add(std::move(section));
  }

  void AddTable(const ReportTable& table) {
    AddMain(MainSection(table, detail_), table, false);
    Add(WorthSection(table));
    const auto is_of_note = [](const ReportRow& row) {
      return !row.tuned.empty() || row.tuning.at_edge;
    };
    if (!is_short_ || std::ranges::any_of(table.rows, is_of_note)) Add(TuningSection(table));
    Add(DesignSection(table));
    if (table.effects.empty() || detail_ == Detail::kFull) Add(AdditivitySection(table));
    if (detail_ == Detail::kBrief) return;
    Add(PublishedSection(table));
    AddEach(SideMetricsSections(table));
    AddEach(CurveSections(table));
  }

  Detail detail_;
  bool with_charts_;
  bool is_short_;
  std::vector<DocumentSection> sections_;
};

Document Opening(const Report& report) {
  Document document = {.title = absl::StrCat(report.suite, ": variants against ", report.baseline),
                       .lead = AnswerOf(report)};
  if (report.outlook.size() > 1) document.sections = {OutlookSection(report)};
  return document;
}

Document FullLayout(const Report& report, bool with_charts) {
  Document document = Opening(report);
  document.sections.insert(document.sections.end(),
                           {OverviewSection(report, with_charts), FindingsSection(report)});
  Tables(report, Detail::kFull, with_charts).AppendTo(document);
  DocumentSection settings = SettingsSection(report);
  if (!settings.table.rows.empty() || !settings.listing.text.empty()) {
    document.sections.push_back(std::move(settings));
  }
  document.sections.push_back(ProvenanceSection(report));
  return document;
}

std::string Extent(const Report& report) {
  size_t variants = 0;
  int64_t runs = 0;
  for (const ReportTable& table : report.tables) {
    variants = std::max(variants, table.rows.size() - 1);
    for (const ReportRow& row : table.rows)
      runs += std::ranges::count(row.runs, RowStatus::kOk, &RunResult::status);
  }
  return absl::StrCat(Counted(static_cast<int64_t>(variants), "variant"), ", ",
                      Counted(std::ssize(report.tables), report.sizes.empty() ? "task" : "table"),
                      ", ", Counted(runs, "scored run"));
}

void MentionFiles(bool with_files, DocumentSection& section) {
  if (!with_files) {
    section.links = {
        {"`ablate report --out FOLDER` writes it as CSV, JSON, LaTeX, Markdown and SVG."}};
    return;
  }
  for (const auto& [file, what] : {std::pair("report.csv", "every row, at full precision"),
                                   {"scores.csv", "every metric of every seed"},
                                   {"report.json", "all but the curves"},
                                   {"report.tex", "the tables, for booktabs"},
                                   {"report.md", "this report, with its charts under pictures/"},
                                   {"forest.svg", "every difference in one picture"}}) {
    section.links.push_back({absl::StrCat(file, ", beside this page: ", what), file});
  }
}

// A terminal shows the end first, so the answer stands there again.
Document TextLayout(const Report& report, bool is_short) {
  Document document = Opening(report);
  if (report.tables.size() > (is_short ? kMaxTablesWithoutOverview : 1))
    document.sections.push_back(OverviewSection(report, false));
  Tables(report, Detail::kBrief, false, is_short).AppendTo(document);
  if (!is_short || std::ranges::any_of(report.tables, IsScreen) || !report.promising.empty() ||
      !report.sizes.empty())
    document.sections.push_back(FindingsSection(report));
  document.sections.push_back({.title = "In short", .paragraphs = {document.lead.front()}});
  return document;
}

}  // namespace

Document TerminalLayout(const Report& report) { return TextLayout(report, false); }

Document ShortLayout(const Report& report) { return TextLayout(report, true); }

Document LatexLayout(const Report& report) {
  Document document;
  Tables(report, Detail::kBrief, false).AppendTo(document);
  return document;
}

Document MarkdownLayout(const Report& report) { return FullLayout(report, false); }

Document PageLayout(const Report& report, bool with_files) {
  Document page = FullLayout(report, true);
  page.subtitle = Extent(report);
  AddSubjects(report, page);
  for (DocumentSection& section : page.sections) {
    const bool large = page.subjects.size() > kMaxUnfoldedRows;
    const bool has_subjects = !section.scope.empty() || !section.charts.empty();
    section.folded = section.minor || (large && has_subjects && &section != page.sections.data());
  }
  MentionFiles(with_files, page.sections.back());
  return page;
}

}  // namespace ablate
