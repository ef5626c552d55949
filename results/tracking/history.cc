#include "results/tracking/history.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <tuple>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "base/files.h"
#include "base/text_encoding.h"
#include "results/document/wording.h"
#include "results/stats/descriptive.h"
#include "results/store/fields.h"
#include "results/tracking/commit_date.h"

namespace ablate {
namespace {

constexpr int64_t kHistoryVersion = 1;

std::string SerializeEntry(const HistoryEntry& entry) {
  return NewDocument("history", kHistoryVersion, Encode(entry)).Compact();
}

absl::StatusOr<HistoryEntry> ParseEntry(std::string_view line) {
  ABSL_ASSIGN_OR_RETURN(HistoryEntry entry,
                        DecodeDocument<HistoryEntry>(line, "history", kHistoryVersion));
  for (const Measure& measure : entry.measures) {
    ABSL_RETURN_IF_ERROR(
        RequireOfField(!measure.values.empty() && std::isfinite(MeanOf(measure.values)), "values",
                       "one or more numbers"));
  }
  // Earlier releases gave memory no basis. It was added with the last time of its name.
  std::map<std::string, const Measure*> times;
  for (const Measure& measure : entry.measures) {
    if (measure.kind == MeasureKind::kSpeed) times[measure.name] = &measure;
  }
  for (Measure& measure : entry.measures) {
    const auto time = times.find(measure.name);
    if (measure.kind == MeasureKind::kMemory && measure.basis.empty() && measure.host.empty() &&
        time != times.end())
      std::tie(measure.basis, measure.host) = std::tie(time->second->basis, time->second->host);
  }
  return entry;
}

// An insertion sort, since a day ties with moments that do not tie with each other. Earlier
// releases took any text for a date, and such a line stays behind the one before it.
void SortByDate(std::vector<HistoryEntry>& history) {
  std::vector<CommitDate> dates;
  for (auto entry = history.begin(); entry != history.end(); ++entry) {
    const CommitDate date =
        ParseCommitDate(entry->date).value_or(dates.empty() ? CommitDate() : dates.back());
    auto place = dates.end();
    while (place != dates.begin() && date.IsBefore(place[-1])) --place;
    std::rotate(history.begin() + (place - dates.begin()), entry, entry + 1);
    dates.insert(place, date);
  }
}

}  // namespace

void HistoryEntry::Add(std::span<const Measure> added) {
  for (const Measure& measure : added) {
    const auto same_series = [&](const Measure& old) {
      return std::tie(old.name, old.kind, old.basis) ==
             std::tie(measure.name, measure.kind, measure.basis);
    };
    std::erase_if(left_out, same_series);
    if (HasFailed(measure)) {
      left_out.push_back(measure);
      continue;
    }
    std::erase_if(measures,
                  [&](const Measure& old) { return same_series(old) && old.host == measure.host; });
    std::erase_if(warnings,
                  [&](const std::string& old) { return absl::StrContains(old, measure.Key()); });
    measures.push_back(measure);
  }
}

absl::StatusOr<std::vector<HistoryEntry>> ParseHistory(std::string text, std::string_view file) {
  ABSL_ASSIGN_OR_RETURN(const std::string decoded, DecodeText(std::move(text), file));
  std::vector<HistoryEntry> history;
  int64_t number = 0;
  for (const std::string_view line : absl::StrSplit(decoded, '\n')) {
    ++number;
    if (absl::StripAsciiWhitespace(line).empty()) continue;
    absl::StatusOr<HistoryEntry> entry = ParseEntry(line);
    if (!entry.ok()) {
      return absl::InvalidArgumentError(
          absl::StrCat(file, ":", number, ": ", entry.status().message()));
    }
    history.push_back(*std::move(entry));
  }
  SortByDate(history);
  return history;
}

absl::StatusOr<std::vector<HistoryEntry>> LoadHistory(const std::string& path) {
  ABSL_ASSIGN_OR_RETURN(std::string text, ReadFile(path));
  return ParseHistory(std::move(text), path);
}

bool HasFailed(const Measure& measure) { return measure.values.empty() || !measure.error.empty(); }

std::vector<std::string> WarningsOf(std::span<const Measure> measures) {
  std::map<std::string, std::vector<std::string>> keys_by_warning;
  for (const Measure& measure : measures) {
    std::vector<std::string> warnings = measure.warnings;
    if (!measure.error.empty()) warnings.push_back(measure.error);
    for (const std::string& warning : warnings) {
      keys_by_warning[warning + (HasFailed(measure) ? "; it is left out" : "")].push_back(
          measure.Key());
    }
  }
  std::vector<std::string> lines;
  lines.reserve(keys_by_warning.size());
  for (const auto& [warning, keys] : keys_by_warning) {
    lines.push_back(absl::StrCat(ListInProse(keys), ": ", warning));
  }
  return lines;
}

absl::Status AddToHistory(const std::string& path, const HistoryEntry& entry) {
  std::error_code error;
  const std::filesystem::path file =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  std::filesystem::create_directories(file.parent_path(), error);
  const FileLock lock(file);
  absl::StatusOr<std::vector<HistoryEntry>> history = LoadHistory(path);
  if (absl::IsNotFound(history.status())) history = std::vector<HistoryEntry>();
  ABSL_RETURN_IF_ERROR(history.status());

  auto same = std::ranges::find(*history, entry.commit, &HistoryEntry::commit);
  if (same == history->end()) {
    same = history->insert(
        same, {entry.commit, absl::FormatTime("%Y-%m-%d", absl::Now(), absl::UTCTimeZone())});
  }
  if (!entry.date.empty()) same->date = entry.date;
  same->Add(entry.measures);
  SortByDate(*history);
  std::string text;
  for (const HistoryEntry& line : *history) absl::StrAppend(&text, SerializeEntry(line), "\n");
  return WriteFileAtomically(file, text);
}

std::string ExportForActionBenchmark(const HistoryEntry& entry, bool bigger_is_better) {
  std::map<std::string, std::map<std::string, const Measure*>> last_added;  // by key and basis
  for (const Measure& measure : entry.measures) last_added[measure.Key()][measure.basis] = &measure;
  Json::Array results;
  for (const Measure& measure : entry.measures) {
    auto& bases = last_added[measure.Key()];
    if (measure.higher_is_better != bigger_is_better || bases[measure.basis] != &measure) continue;
    Json result = Json::Object{{"name", bases.size() > 1 ? measure.SeriesName() : measure.Key()},
                               {"unit", measure.unit},
                               {"value", measure.Typical()}};
    if (measure.values.size() > 1) {
      result.Set("range", absl::StrFormat("± %.3g", SampleSd(measure.values)));
    }
    if (!measure.basis.empty()) result.Set("extra", measure.basis);
    results.push_back(std::move(result));
  }
  return Json(results).Pretty() + "\n";
}

}  // namespace ablate
