#include "results/analysis/score_columns.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/names.h"
#include "base/text/delimited.h"
#include "base/text/unicode.h"

namespace ablate {
namespace {

constexpr std::string_view kStatusNames =
    "status state run_status run_state trial_status trial_state job_status job_state outcome";
constexpr std::string_view kExitCodeNames = "exit_code exitcode exit_status return_code returncode";
constexpr std::string_view kMishapNames =
    "crashed failed killed pruned diverged oom timed_out error_message exception";
constexpr std::string_view kCompletionNames = "finished completed complete done";
constexpr std::string_view kMetricNames = "metric metric_name measure";
constexpr std::string_view kDirectionNames =
    "direction goal better higher_is_better greater_is_better lower_is_better";
constexpr std::string_view kConditionNames =
    "unit units step steps global_step epoch epochs iteration iterations iter training_iteration "
    "split "
    "subset phase stage dataset data_set dataset_name benchmark task_name";

bool IsAmong(std::string_view word, std::string_view words) {
  const auto all = absl::StrSplit(words, ' ');
  return std::find(all.begin(), all.end(), word) != all.end();
}

// "Exit code", "trainer/global_step", "user_attrs_split" and "TrialState.FAIL" without their dress.
std::string BareWord(std::string_view text) {
  const std::string lower =
      absl::StrReplaceAll(LowerCase(CleanValue(text)), {{" ", "_"}, {"-", "_"}});
  std::string_view word = std::string_view(lower).substr(lower.find_last_of("/.") + 1);
  for (const char* prefix : {"user_attrs_", "params_", "config_", "_"})
    absl::ConsumePrefix(&word, prefix);
  return std::string(word);
}

std::optional<bool> ReadTruth(std::string_view cell) {
  if (double number = 0; absl::SimpleAtod(cell, &number)) return number != 0;
  bool truth = false;
  return absl::SimpleAtob(cell, &truth) ? std::optional(truth) : std::nullopt;
}

using Roles = std::multimap<std::string, std::string>;  // to names of columns

absl::StatusOr<Roles> ParseRoles(std::span<const std::string> given) {
  const std::vector<std::string> known = {"variant", "seed",   "value", "task",
                                          "metric",  "status", "ignore"};
  Roles roles;
  for (const std::string& pair : given) {
    const size_t equals = pair.find('=');
    const std::string role = CleanValue(pair.substr(0, equals));
    std::string cause;
    if (equals == std::string::npos || equals + 1 == pair.size()) {
      cause = absl::StrCat("expected ROLE=COLUMN, as in variant=optimizer, and not '", pair, "'");
    } else if (std::ranges::count(known, role) == 0) {
      cause = UnknownName("role", role, known);
    } else if (roles.contains(role) && role != "status" && role != "ignore") {
      cause = absl::StrCat(role, " is given twice");
    }
    if (!cause.empty()) return absl::InvalidArgumentError("--columns: " + cause);
    roles.emplace(role, pair.substr(equals + 1));
  }
  return roles;
}

absl::Status LacksColumns(std::string_view file, std::vector<std::string> header,
                          std::span<const std::string> roles) {
  constexpr size_t kMaxShown = 30;
  if (header.size() > kMaxShown) {
    header.resize(kMaxShown);
    header.emplace_back("...");
  }
  return absl::InvalidArgumentError(absl::StrCat(
      file,
      ": a table of scores has a row for each run, with its variant, seed and value. Say which "
      "columns hold them, as in --columns ",
      absl::StrJoin(roles, "=NAME,"), "=NAME\nIts columns are: ", absl::StrJoin(header, ", ")));
}

// Gives a column that has no role yet the one that its name speaks of, if any.
void AdoptByName(const std::string& name, ScoreColumns& columns) {
  const std::string word = BareWord(name);
  if (std::ranges::any_of(std::array{kStatusNames, kExitCodeNames, kMishapNames, kCompletionNames},
                          [&](std::string_view names) { return IsAmong(word, names); })) {
    columns.fates.push_back(name);
  } else if (IsAmong(word, kMetricNames) && columns.metric.empty()) {
    columns.metric = name;
  } else if (IsAmong(word, kDirectionNames) && columns.direction.empty()) {
    columns.direction = name;
  } else if (word == "task" || IsAmong(word, kConditionNames) || IsAmong(word, kMetricNames)) {
    columns.conditions.push_back(name);
  }
}

}  // namespace

absl::StatusOr<ScoreColumns> ScoreColumns::Find(std::string_view table, std::string_view file,
                                                std::span<const std::string> given,
                                                const std::string& metric) {
  ABSL_ASSIGN_OR_RETURN(const Roles roles, ParseRoles(given));
  std::vector<std::string> sought = {"variant", "seed", "value", metric.empty() ? "value" : metric};
  for (const auto& [role, name] : roles) sought.push_back(name);
  const std::vector<std::string> header = DelimitedHeader(table, sought);
  if (header.empty()) return LineError(file, 1, "no table starts in the first lines");

  ScoreColumns columns;
  const std::map<std::string, std::string*> single = {{"variant", &columns.variant},
                                                      {"seed", &columns.seed},
                                                      {"value", &columns.value},
                                                      {"task", &columns.task},
                                                      {"metric", &columns.metric}};
  std::vector<bool> taken(header.size());
  for (const auto& [role, name] : roles) {
    const absl::StatusOr<size_t> place = FindColumn(header, name);
    if (!place.ok())
      return absl::InvalidArgumentError(
          absl::StrCat(file, ": in --columns: ", place.status().message()));
    taken[*place] = true;
    if (role == "status") columns.fates.push_back(header[*place]);
    if (single.contains(role)) *single.at(role) = header[*place];
  }
  std::vector<std::string> lacking;
  for (const std::string role : {"variant", "seed", "value", "task"}) {
    if (roles.contains(role)) continue;
    absl::StatusOr<size_t> place = FindColumn(header, role);
    if (role == "value" && !metric.empty() && FindColumn(header, metric).ok())
      place = FindColumn(header, metric);
    if (absl::IsInvalidArgument(place.status()))
      return absl::InvalidArgumentError(absl::StrCat(file, ": ", place.status().message()));
    if (place.ok() && !taken[*place]) {
      taken[*place] = true;
      *single.at(role) = header[*place];
    } else if (role != "task") {
      lacking.push_back(role);
    }
  }
  if (!lacking.empty()) return LacksColumns(file, header, lacking);
  for (size_t i = 0; i < header.size(); ++i) {
    if (!taken[i]) AdoptByName(header[i], columns);
  }
  return columns;
}

std::optional<RowStatus> ReadFate(std::string_view column, std::string_view cell) {
  const std::string name = BareWord(column);
  const std::string word = BareWord(cell);
  if (cell.empty() || IsAmong(word, "nan none null")) return RowStatus::kOk;
  const std::optional<bool> truth = ReadTruth(cell);
  if (IsAmong(name, kMishapNames) || (IsAmong(name, kExitCodeNames) && truth)) {
    if (truth == false) return RowStatus::kOk;
    return name == "diverged" ? RowStatus::kDiverged : RowStatus::kFailed;
  }
  if (IsAmong(name, kCompletionNames)) return truth == false ? RowStatus::kFailed : RowStatus::kOk;
  // Ray's "terminated" is a success and others' is not, so it is in no list.
  constexpr std::array<std::pair<RowStatus, std::string_view>, 4> kWords = {{
      {RowStatus::kOk,
       "ok finished complete completed done success successful succeeded passed keep kept discard "
       "discarded"},
      {RowStatus::kFailed,
       "crash crashed fail failed failure killed pruned error errored oom out_of_memory timeout "
       "timed_out "
       "cancelled canceled aborted interrupted preempted stopped node_fail invalid"},
      {RowStatus::kDiverged, "diverged"},
      {RowStatus::kPending, "running waiting pending queued scheduled"},
  }};
  for (const auto& [status, words] : kWords) {
    if (IsAmong(word, words)) return status;
  }
  return std::nullopt;
}

std::optional<bool> ReadDirection(std::string_view column, std::string_view cell) {
  const std::string name = BareWord(column);
  if (const std::optional<bool> truth = ReadTruth(cell); truth && name.ends_with("_is_better")) {
    return *truth != name.starts_with("lower");
  }
  if (IsAmong(BareWord(cell), "higher max maximize maximise")) return true;
  if (IsAmong(BareWord(cell), "lower min minimize minimise")) return false;
  return std::nullopt;
}

}  // namespace ablate
