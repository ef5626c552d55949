#include "results/tracking/history.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "base/files.h"
#include "base/text_encoding.h"
#include "results/document/columns.h"
#include "results/document/wording.h"
#include "results/stats/descriptive.h"
#include "results/stats/step_changes.h"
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

// Readings on different bases are different series.
std::string SeriesName(const Measure& measure) {
  return measure.basis.empty() ? measure.Key() : absl::StrCat(measure.Key(), " on ", measure.basis);
}

struct Reading {
  size_t index;
  const HistoryEntry* entry;
  const Measure* measure;
};

struct StepChange {
  Reading first;  // at the new level
  std::string series;
  double rise = 0;
  bool worse = false;
};

std::vector<Column<StepChange>> StepColumns() {
  using Row = const StepChange&;
  return {{{"commit", false},
           [](Row row) { return TableCell{row.first.entry->commit, row.first.index}; }},
          {{"date", false}, [](Row row) { return TableCell{row.first.entry->date}; }},
          TextColumn("measure", &StepChange::series),
          {{"change"}, [](Row row) { return TableCell{FormatChange(1 + row.rise), row.rise}; }},
          {{"for the", false}, [](Row row) {
             return row.worse ? TableCell{"worse", {}, Tone::kBad}
                              : TableCell{"better", {}, Tone::kGood};
           }}};
}

// Draws one series, and adds a row to `steps` for each of its step changes.
Chart TrendOf(const std::string& name, std::span<const Reading> readings, double margin,
              std::vector<StepChange>& steps) {
  std::vector<double> values;
  for (const Reading& reading : readings) values.push_back(reading.measure->Typical());
  const std::vector<double> levels = FitLevels(values, margin);
  const bool bytes = readings.front().measure->kind == MeasureKind::kMemory;
  const double unit = bytes ? 1e6 : 1;

  Json::Array rows;
  for (size_t i = 0; i < readings.size(); ++i) {
    const auto& [index, entry, measure] = readings[i];
    const auto [low, high] = std::ranges::minmax(measure->values);
    Json row =
        Json::Object{{"index", index + 1},        {"commit", entry->commit}, {"date", entry->date},
                     {"value", values[i] / unit}, {"low", low / unit},       {"high", high / unit},
                     {"level", levels[i] / unit}};
    if (i > 0 && levels[i] != levels[i - 1]) {
      const double rise = (levels[i] - levels[i - 1]) / std::max(std::abs(levels[i - 1]), 1e-9);
      const bool worse = (rise > 0) != measure->higher_is_better;
      row.Set("change", FormatChange(1 + rise));
      row.Set("worse", worse);
      steps.push_back({readings[i], name, rise, worse});
    }
    rows.push_back(std::move(row));
  }
  return {name, "trend",
          Json::Object{{"unit", bytes ? "MB" : readings.front().measure->unit}, {"rows", rows}}};
}

}  // namespace

absl::StatusOr<std::vector<HistoryEntry>> ParseHistory(std::string text, std::string_view file) {
  ABSL_ASSIGN_OR_RETURN(const DecodedText decoded, DecodeText(std::move(text), file));
  std::vector<HistoryEntry> history;
  int64_t number = 0;
  for (const std::string_view line : absl::StrSplit(decoded.text, '\n')) {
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

absl::Status AddToHistory(const std::string& path, const HistoryEntry& entry) {
  absl::StatusOr<std::vector<HistoryEntry>> history = LoadHistory(path);
  if (absl::IsNotFound(history.status())) history = std::vector<HistoryEntry>();
  ABSL_RETURN_IF_ERROR(history.status());

  const auto same = std::ranges::find(*history, entry.commit, &HistoryEntry::commit);
  if (same == history->end()) {
    history->push_back(entry);
  } else {
    for (const Measure& measure : entry.measures) {
      std::erase_if(same->measures,
                    [&](const Measure& old) { return SeriesName(old) == SeriesName(measure); });
      same->measures.push_back(measure);
    }
  }
  std::string text;
  for (const HistoryEntry& line : *history) absl::StrAppend(&text, SerializeEntry(line), "\n");
  return WriteFileAtomically(path, text);
}

Document HistoryPage(std::span<const HistoryEntry> history, double margin) {
  std::map<std::string, std::vector<Reading>> series;
  for (size_t i = 0; i < history.size(); ++i) {
    for (const Measure& measure : history[i].measures) {
      series[SeriesName(measure)].push_back({i, &history[i], &measure});
    }
  }
  std::vector<StepChange> changes;
  DocumentSection trends{.title = "Trends",
                         .paragraphs = {"A point is one commit, with the range of its readings. "
                                        "The line is the level that the series holds."}};
  for (const auto& [name, readings] : series) {
    trends.charts.push_back(TrendOf(name, readings, margin, changes));
  }
  DocumentSection steps{.title = "Step changes", .table = TabulateAll(changes, StepColumns())};
  steps.paragraphs = {absl::StrCat(Counted(std::ssize(steps.table.rows), "lasting change"),
                                   " of over ", 100 * margin, "% in ",
                                   Counted(std::ssize(history), "commit"), ".")};
  return {"Performance history", {steps, trends}};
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
