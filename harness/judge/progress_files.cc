#include "harness/judge/progress_files.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/files.h"
#include "base/output_files.h"
#include "harness/judge/policy.h"
#include "results/document/columns.h"
#include "results/document/wording.h"
#include "results/stats/descriptive.h"

namespace ablate {
namespace {

using Tries = std::span<const Try>;

constexpr size_t kShownDiffBytes = 20'000;
constexpr size_t kShownDiffs = 200;  // the latest, beside those that were kept

std::string_view NameOf(Ruling ruling) { return kRulingNames[static_cast<size_t>(ruling)]; }

std::string Signed(double value) { return absl::StrFormat("%+.3g", value); }

std::string WithInterval(double value, ConfidenceInterval interval) {
  return absl::StrCat(Signed(value), " (95% interval ", Signed(interval.low), " to ",
                      Signed(interval.high), ")");
}

std::string ShortCommit(const Try& one) {
  return one.commit.empty() ? ""
                            : absl::StrCat(one.commit.substr(0, 7), one.clean == false ? "+" : "");
}

// The mean of its own runs, without the first if there are fresh ones.
std::optional<double> ScoreOf(const Try& one) {
  std::vector<double> scores;
  for (const Try::Scores* runs : {&one.challenger, &one.fresh, &one.screen}) {
    if (runs == &one.screen && !scores.empty()) break;
    for (const auto& [seed, score] : *runs) scores.push_back(score);
  }
  const bool counts = one.ruling == Ruling::kKeep || one.ruling == Ruling::kDiscard;
  return counts && !scores.empty() ? std::optional(MeanOf(scores)) : std::nullopt;
}

// The champion's code as it was last measured, which a new command or new data changes.
std::string LatestCode(Tries tries, const Try& champion) {
  std::string code = champion.code;
  for (const Try& later : tries.subspan(champion.number)) {
    if (!later.champion.empty()) code = later.against;
    if (later.ruling == Ruling::kKeep) break;
  }
  return code;
}

// Each champion against the last on equal terms, from runs that had no part in a win.
std::optional<TEstimate> TotalGain(Tries tries) {
  std::map<std::string, double> weights;
  for (const Try& one : tries) {
    if (one.ruling != Ruling::kKeep || one.against.empty()) continue;
    ++weights[one.code];
    --weights[one.against];
  }
  std::optional<TEstimate> total;
  for (const auto& [code, weight] : weights) {
    const std::optional<TEstimate> level = weight != 0 ? LevelOf(tries, code) : std::nullopt;
    if (!level) continue;
    const TEstimate sum = total.value_or(TEstimate());
    total = {sum.value + weight * level->value,
             std::hypot(sum.standard_error, weight * level->standard_error), level->degrees};
  }
  return total;
}

std::string Explanation(const Try& one) {
  std::string text = one.reason;
  if (one.difference && one.interval.size() == 2) {
    if (text.empty())
      text = one.ruling == Ruling::kKeep
                 ? (one.if_no_worse ? "no worse" : "better")
                 : (one.if_no_worse ? "not surely as good" : "not surely better");
    absl::StrAppend(&text, ", ", one.metric, " ",
                    WithInterval(*one.difference, {one.interval[0], one.interval[1]}));
  } else if (text.empty() && one.ruling == Ruling::kKeep) {
    text = "the first champion";
  }
  return text;
}

// A spreadsheet would run text that starts like a formula, and a reader would take a quote as its
// own.
std::string TsvField(std::string_view text) {
  std::string field(absl::StripAsciiWhitespace(Printable(text)));
  if (!field.empty() && absl::StrContains("=+-@\"", field.front())) field.insert(0, "'");
  return field;
}

std::string ResultsTable(Tries tries) {
  std::string table = absl::StrCat("commit\t", TsvField(tries.front().metric),
                                   "\tmemory_gb\tstatus\tdescription\n");
  for (const Try& one : tries) {
    if (one.ruling == Ruling::kOpen) continue;
    const Ruling status =
        one.ruling == Ruling::kKeep || one.ruling == Ruling::kCrash ? one.ruling : Ruling::kDiscard;
    const std::string description =
        absl::StrCat(one.message.empty() ? absl::StrCat("try ", one.number) : one.message,
                     status == one.ruling ? "" : absl::StrCat(" (", NameOf(one.ruling), ")"));
    absl::StrAppendFormat(
        &table, "%s\t%.6f\t%.1f\t%s\t%s\n",
        (one.commit.empty() ? (one.tree.empty() ? one.suite_tree : one.tree) : one.commit)
            .substr(0, 7),
        ScoreOf(one).value_or(0), static_cast<double>(one.peak_bytes) / (1 << 30), NameOf(status),
        TsvField(description));
  }
  return table;
}

Tone ToneOf(const Try& one) {
  return one.ruling == Ruling::kKeep                                      ? Tone::kGood
         : one.ruling == Ruling::kCrash || one.ruling == Ruling::kInvalid ? Tone::kBad
                                                                          : Tone::kMuted;
}

std::string SubjectOf(const Try& one) { return absl::StrCat("try ", one.number); }

Chart ProgressChart(Tries tries) {
  chart::Plot plot = {.x = {.name = "try"}, .y = {.name = tries.front().metric}};
  chart::Series champions = {.subject = "champion", .stroke = chart::Stroke::kDots};
  chart::Series others = {.subject = "discarded", .stroke = chart::Stroke::kDots};
  for (const Try& one : tries) {
    const auto x = static_cast<double>(one.number);
    if (const std::optional<TEstimate> level =
            one.ruling == Ruling::kKeep ? LevelOf(tries, one.code) : std::nullopt) {
      if (!plot.guide.empty()) plot.guide.push_back({x, plot.guide.back().y});
      plot.guide.push_back({x, level->value});
      champions.points.push_back(
          {x, level->value, chart::Range{level->Interval95().low, level->Interval95().high}});
    } else if (const std::optional<double> score = ScoreOf(one)) {
      others.points.push_back({x, *score});
    }
  }
  if (!plot.guide.empty())
    plot.guide.push_back({static_cast<double>(tries.size()), plot.guide.back().y});
  plot.baseline = others.subject;
  plot.series = {std::move(champions)};
  if (!others.points.empty()) plot.series.push_back(std::move(others));
  return {"Progress", "Each champion has its 95% interval, from runs that had no part in its win.",
          "progress", std::move(plot)};
}

Document Page(Tries tries, const std::string& folder) {
  const int64_t kept = std::ranges::count(tries, Ruling::kKeep, &Try::ruling);
  int64_t runs = 0;
  for (const Try& one : tries) runs += one.runs;
  Document page = {.title = "Judged edits",
                   .lead = {TotalAnswer(tries)},
                   .subtitle = absl::StrCat(tries.size(), tries.size() == 1 ? " try, " : " tries, ",
                                            Counted(runs, "run")),
                   .subject_noun = "edit",
                   .facets = {{"decision"}}};
  using Row = const Try&;
  const std::vector<Column<Try>> columns = {
      {{"try", false},
       [](Row one) {
         return TableCell{.text = SubjectOf(one), .order = one.number, .subject = SubjectOf(one)};
       }},
      TextColumn("description", &Try::message),
      {{"commit", false}, [](Row one) { return TableCell{ShortCommit(one)}; }},
      {{"decision", false},
       [](Row one) { return TableCell{std::string(NameOf(one.ruling)), {}, ToneOf(one)}; }},
      {{tries.front().metric},
       [](Row one) {
         return TableCell{ScoreOf(one) ? absl::StrCat(ScoreOf(one).value_or(0)) : "", ScoreOf(one)};
       }},
      {{"against the champion", false},
       [](Row one) { return TableCell{Explanation(one), one.difference}; }},
      {{"runs"}, [](Row one) { return CountCell(one.runs); }},
      TextColumn("date", &Try::date)};
  if (kept > 0) page.sections.push_back({.title = "Progress", .charts = {ProgressChart(tries)}});
  page.sections.push_back(
      {.title = "Tries", .table = Tabulate(tries | std::views::reverse, columns)});
  for (const Try& one : tries) {
    const std::string name(NameOf(one.ruling));
    std::vector<chart::KeyEntry>& tags = page.facets.front().tags;
    if (std::ranges::count(tags, name, &chart::KeyEntry::text) == 0)
      tags.push_back({name, ToneOf(one)});
    DocumentSection details = {.title = one.message, .paragraphs = {Explanation(one)}};
    const bool is_shown = one.ruling == Ruling::kKeep || one.number + kShownDiffs > tries.size();
    if (const std::string diff = is_shown ? ReadFile(DiffPath(folder, one)).value_or("") : "";
        !diff.empty())
      details.listing = {DiffPath("", one).substr(1),
                         diff.size() <= kShownDiffBytes
                             ? diff
                             : diff.substr(0, diff.rfind('\n', kShownDiffBytes) + 1) +
                                   "[the rest is in the file]"};
    page.subjects.push_back({.name = SubjectOf(one),
                             .tags = {{"decision", name}},
                             .aliases = {one.message, one.commit},
                             .details = {std::move(details)}});
  }
  return page;
}

bool NotListed(std::string_view) { return false; }

}  // namespace

std::string AnswerLine(Tries tries) {
  const Try& now = tries.back();
  std::string line =
      absl::StrCat(NameOf(now.ruling), ": ", Explanation(now), "; ", Counted(now.runs, "run"));
  if (const Try* champion = ChampionOf(tries)) {
    absl::StrAppend(&line, "; the champion is try ", champion->number,
                    champion->commit.empty() ? "" : ", commit ", ShortCommit(*champion));
    if (const std::optional<TEstimate> level = LevelOf(tries, LatestCode(tries, *champion)))
      absl::StrAppend(&line, ", ", champion->metric, " ", level->value);
  }
  return Printable(line);
}

std::string TotalAnswer(Tries tries) {
  const std::optional<TEstimate> gain = TotalGain(tries);
  if (!gain) return "No edit has been kept yet, so there is no gain over the first champion.";
  const int64_t kept = std::ranges::count(tries, Ruling::kKeep, &Try::ruling);
  return absl::StrCat("The total gain over the first champion is ",
                      WithInterval(gain->value, gain->Interval95()), " in ", tries.front().metric,
                      ", from ", Counted(kept - 1, "kept edit"), ".");
}

Json AnswerJson(Tries tries) {
  const Try& now = tries.back();
  Json champion;
  if (const Try* kept = ChampionOf(tries)) {
    const std::optional<TEstimate> level = LevelOf(tries, LatestCode(tries, *kept));
    champion = Json::Object{{"try", kept->number},
                            {"commit", kept->commit.empty() ? Json() : Json(kept->commit)},
                            {"clean", kept->clean},
                            {"message", kept->message},
                            {"score", level ? Json(level->value) : Json()}};
  }
  const std::optional<TEstimate> gain = TotalGain(tries);
  return Json::Object{{"decision", NameOf(now.ruling)},
                      {"reason", Explanation(now)},
                      {"try", now.number},
                      {"metric", now.metric},
                      {"score", ScoreOf(now)},
                      {"difference", now.difference},
                      {"ci", now.interval.empty() ? Json() : Json::ArrayOf(now.interval)},
                      {"runs", now.runs},
                      {"champion", champion},
                      {"total_gain", gain ? Json(gain->value) : Json()}};
}

absl::Status CheckProgressFiles(const std::string& folder) {
  return CheckOutputs(folder, std::vector<std::string>{"results.tsv", "judge.html"}, NotListed);
}

absl::Status WriteProgressFiles(Tries tries, const std::string& folder) {
  return WriteOutputs(
      folder,
      {{"results.tsv", ResultsTable(tries)}, {"judge.html", RenderHtml(Page(tries, folder))}},
      NotListed);
}

}  // namespace ablate
