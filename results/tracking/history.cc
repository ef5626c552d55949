#include "results/tracking/history.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "base/files.h"
#include "base/text_encoding.h"
#include "results/document/wording.h"
#include "results/stats/descriptive.h"
#include "results/store/fields.h"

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
  return entry;
}

}  // namespace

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
  return history;
}

absl::StatusOr<std::vector<HistoryEntry>> LoadHistory(const std::string& path) {
  ABSL_ASSIGN_OR_RETURN(std::string text, ReadFile(path));
  return ParseHistory(std::move(text), path);
}

std::vector<std::string> DropFailedMeasures(std::vector<Measure>& measures) {
  const auto failed = [](const Measure& measure) {
    return measure.values.empty() || !measure.error.empty();
  };
  std::map<std::string, std::vector<std::string>> keys_by_warning;
  for (const Measure& measure : measures) {
    std::vector<std::string> warnings = measure.warnings;
    if (!measure.error.empty()) warnings.push_back(measure.error);
    for (const std::string& warning : warnings) {
      keys_by_warning[warning + (failed(measure) ? "; it is left out" : "")].push_back(
          measure.Key());
    }
  }
  std::erase_if(measures, failed);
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

  const auto same = std::ranges::find(*history, entry.commit, &HistoryEntry::commit);
  if (same == history->end()) {
    history->push_back(entry);
  } else {
    for (const Measure& measure : entry.measures) {
      std::erase_if(same->measures,
                    [&](const Measure& old) { return old.SeriesName() == measure.SeriesName(); });
      same->measures.push_back(measure);
    }
    for (const std::string& warning : entry.warnings) {
      if (std::ranges::count(same->warnings, warning) == 0) same->warnings.push_back(warning);
    }
  }
  std::string text;
  for (const HistoryEntry& line : *history) absl::StrAppend(&text, SerializeEntry(line), "\n");
  return WriteFileAtomically(file, text);
}

std::string ExportForActionBenchmark(const HistoryEntry& entry, bool bigger_is_better) {
  Json::Array results;
  for (const Measure& measure : entry.measures) {
    if (measure.higher_is_better != bigger_is_better) continue;
    Json result =
        Json::Object{{"name", measure.Key()}, {"unit", measure.unit}, {"value", measure.Typical()}};
    if (measure.values.size() > 1) {
      result.Set("range", absl::StrFormat("± %.3g", SampleSd(measure.values)));
    }
    if (!measure.basis.empty()) result.Set("extra", measure.basis);
    results.push_back(std::move(result));
  }
  return Json(results).Pretty() + "\n";
}

}  // namespace ablate
