#include "harness/cli/studies.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "harness/judge/ledger.h"
#include "harness/judge/progress_files.h"
#include "results/analysis/report.h"
#include "results/document/document.h"
#include "results/document/wording.h"
#include "results/report/sections.h"
#include "results/store/fields.h"

namespace ablate {
namespace {

constexpr int kMaxStudyDepth = 4;  // of folders

struct StoredStudy {
  std::string folder;
  std::string kind;  // "study" or "judge"
  std::string suite;
  absl::Time changed;
  std::string state = "unreadable";
  std::string progress;
  std::string answer;

  std::string Date(std::string_view format) const {
    return absl::FormatTime(format, changed, absl::LocalTimeZone());
  }
};

void DescribeSweep(StoredStudy& study) {
  const absl::StatusOr<Report> report = LoadReport({&study.folder, 1});
  if (!report.ok()) {
    study.answer = report.status().message();
    return;
  }
  int64_t rows = 0;
  int64_t due = 0;
  int64_t failed = 0;
  for (const auto* tables : {&report->tables, &report->confirmations}) {
    for (const ReportTable& table : *tables) {
      for (const ReportRow& row : table.rows) {
        ++rows;
        due += row.status == RowStatus::kPending || row.mid_round ? 1 : 0;
        failed += row.status == RowStatus::kFailed ? 1 : 0;
      }
    }
  }
  study.suite = report->suite;
  study.state = due > 0 ? "unfinished" : failed > 0 ? "failed" : "finished";
  study.progress = absl::StrCat(due + failed > 0 ? absl::StrCat(rows - due - failed, " of ") : "",
                                Counted(rows, "row"), due + failed > 0 ? " done" : "");
  study.answer = AnswerOf(*report).front();
}

void DescribeLedger(StoredStudy& study) {
  const absl::StatusOr<std::vector<Try>> tries = LoadLedger(study.folder);
  if (!tries.ok() || tries->empty()) {
    study.answer = tries.ok() ? "Its ledger has no try." : tries.status().message();
    return;
  }
  study.state = tries->back().ruling == Ruling::kOpen ? "unfinished" : "finished";
  study.progress = absl::StrCat(tries->size(), " judged, ",
                                std::ranges::count(*tries, Ruling::kKeep, &Try::ruling), " kept");
  study.answer = TotalAnswer(*tries);
}

// Another program's plan.json has no .lock or records beside it. A link is followed to a study, and
// no further.
void FindStudies(const std::filesystem::path& folder, int depth,
                 std::vector<StoredStudy>& studies) {
  std::error_code error;
  const size_t before = studies.size();
  const bool is_ours = exists(folder / ".lock", error) || exists(folder / "records", error);
  for (const auto& [kind, mark] : {std::pair("study", "plan.json"), {"judge", "ledger"}}) {
    const auto changed = last_write_time(folder / mark, error);
    if (error || !is_ours) continue;
    StoredStudy& study = studies.emplace_back(
        StoredStudy{.folder = folder.string(),
                    .kind = kind,
                    .changed = absl::FromChrono(std::chrono::file_clock::to_sys(changed))});
    (study.kind == "judge" ? DescribeLedger : DescribeSweep)(study);
  }
  if (studies.size() > before || depth == kMaxStudyDepth) return;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code ignored;
    if (entry->is_directory(ignored) && !entry->path().filename().string().starts_with('.'))
      FindStudies(entry->path(), entry->is_symlink(ignored) ? kMaxStudyDepth : depth + 1, studies);
  }
}

Json StudyJson(const StoredStudy& study) {
  return Json::Object{{"folder", study.folder},
                      {"kind", study.kind},
                      {"suite", study.suite.empty() ? Json() : Json(study.suite)},
                      {"date", study.Date("%Y-%m-%dT%H:%M:%S%Ez")},
                      {"state", study.state},
                      {"progress", study.progress},
                      {"answer", study.answer}};
}

}  // namespace

absl::StatusOr<std::string> ListStudies(const std::string& folder, std::string_view format) {
  if (std::error_code error; !std::filesystem::is_directory(folder, error)) {
    return absl::NotFoundError(absl::StrCat("there is no folder '", folder,
                                            "'; name the one that holds your results folders"));
  }
  std::vector<StoredStudy> studies;
  FindStudies(folder, 0, studies);
  std::ranges::sort(studies, [](const StoredStudy& a, const StoredStudy& b) {
    return std::tie(b.changed, a.folder) < std::tie(a.changed, b.folder);
  });
  if (format == "json") return EachToJson(studies, StudyJson).Pretty() + "\n";
  Document document = {
      .title = absl::StrCat(studies.empty() ? "No studies in " : "Studies in ", folder)};
  for (const StoredStudy& study : studies) {
    document.sections.push_back(
        {.title = absl::StrCat(study.folder, "  ", study.Date("%Y-%m-%d %H:%M"), "  ", study.state,
                               study.progress.empty() ? "" : ": ", study.progress),
         .paragraphs = {study.answer}});
  }
  return format == "md" ? RenderMarkdown(document) : RenderText(document, /*colour=*/false);
}

}  // namespace ablate
