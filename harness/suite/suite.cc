#include "harness/suite/suite.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "base/text_encoding.h"
#include "harness/config/specs.h"
#include "harness/suite/keys.h"
#include "harness/suite/suite_tasks.h"
#include "harness/suite/trainer_keys.h"

namespace ablate {
namespace {

absl::Status ReadSeeds(const Options& keys, Suite& suite) {
  const Node& seeds = keys.Tree("seeds");
  suite.first_seed = keys.Int("first_seed");
  suite.in_rounds = absl::EqualsIgnoreCase(seeds.text, "auto");
  if (suite.in_rounds) {
    suite.seeds = keys.Int("max_seeds");
    return absl::OkStatus();
  }
  const absl::StatusOr<Node> count =
      CheckOption(seeds, NumberSpec("seeds", OptionType::kInt, 1, 1'000'000));
  if (!count.ok())
    return absl::InvalidArgumentError(
        absl::StrCat(count.status().message(), "; it may also be `auto`"));
  suite.seeds = *count->AsInt();
  return absl::OkStatus();
}

absl::StatusOr<TrackRecord> ReadTrackRecord(const Node& calls) {
  ABSL_RETURN_IF_ERROR(
      calls.CheckKeys(std::vector<std::string>{"gain", "loss", "nothing"}, "call"));
  TrackRecord record;
  for (const Node& call : calls.children) {
    if (call.Items().size() != 2)
      return call.Error(
          "a call takes how often it was right and how often it was made, as in [9, 10]");
    for (const Node& count : call.Items()) {
      ABSL_ASSIGN_OR_RETURN(record[call.key].emplace_back(), count.AsInt());
    }
  }
  return record;
}

absl::Status ReadPlainKeys(const Options& keys, Suite& suite) {
  if (const Node* name = keys.values().Find("name")) {
    ABSL_ASSIGN_OR_RETURN(suite.name, ReadDisplayName(*name));
  }
  suite.summary = absl::StripAsciiWhitespace(keys.Text("summary"));
  suite.cost = absl::StripAsciiWhitespace(keys.Text("cost"));
  ABSL_RETURN_IF_ERROR(ReadSeeds(keys, suite));
  if (keys.Has("outlook")) {
    ABSL_ASSIGN_OR_RETURN(suite.outlook, ReadTrackRecord(keys.Tree("outlook")));
  }
  suite.budget = EnumOfKey<Budget>(kBudgetNames, keys.Text("budget"));
  suite.match_parameters = keys.Text("match") == "parameters";
  if (const Node* timeout = keys.values().Find("timeout")) {
    ABSL_ASSIGN_OR_RETURN(suite.timeout_seconds, ReadSeconds("timeout", *timeout));
  }
  return absl::OkStatus();
}

// Puts `precision` in the place of each `precision: auto`, and says whether there was one.
bool SettlePrecision(const std::string& precision, Node& node) {
  bool found = false;
  for (Node& child : node.children) {
    if (node.key == "training" && child.key == "precision" &&
        absl::EqualsIgnoreCase(child.text, "auto")) {
      child.text = precision;
      found = true;
    }
    found |= child.key != "settings" && SettlePrecision(precision, child);
  }
  return found;
}

absl::Status ReadSizeNames(const Node& sizes, Suite& suite) {
  if (!sizes.IsMap() && !sizes.IsNull()) {
    return sizes.Error("sizes must map names to model keys, as in {small: {width: 32}}");
  }
  for (const Node& size : sizes.children) {
    const Node name = {
        .kind = Node::Kind::kScalar, .text = size.key, .file = size.file, .line = size.line};
    ABSL_ASSIGN_OR_RETURN(suite.sizes.emplace_back(), ReadDisplayName(name));
  }
  if (suite.sizes.empty()) suite.sizes.emplace_back();
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<double> ReadSeconds(std::string_view name, const Node& time) {
  double seconds = time.AsReal().value_or(0);
  if (absl::Duration duration; absl::ParseDuration(time.text, &duration)) {
    seconds = absl::ToDoubleSeconds(duration);
  }
  if (seconds > 0 && seconds < 1e9) return seconds;
  return time.Error(absl::StrCat(name, " must be a time such as 90 (seconds), 15m or 2h"));
}

absl::StatusOr<Suite> ParseSuite(std::string_view text, std::string_view file,
                                 const SuiteOverrides& overrides) {
  SuiteOverrides completed = overrides;
  ABSL_ASSIGN_OR_RETURN(Node root, ReadSuiteKeys(text, file, completed));
  const bool has_auto_precision =
      SettlePrecision(overrides.auto_precision.empty() ? "fp32" : overrides.auto_precision, root);
  ABSL_ASSIGN_OR_RETURN(auto trainers, TakeTrainers(overrides.sets, root));
  ABSL_ASSIGN_OR_RETURN(const Options keys, Options::Parse(root, kSuiteKeys, "suite"));

  std::error_code error;
  const std::filesystem::path path = std::filesystem::absolute(file, error);
  Suite suite = {.name = path.stem().string(),
                 .source = std::string(file),
                 .text = *DecodeText(std::string(text), file),
                 .folder = path.parent_path().string(),
                 .has_auto_precision = has_auto_precision,
                 .overrides = completed,
                 .keys = keys};
  suite.trainers = std::move(trainers);
  if (const std::string& holder = keys.Tree("tasks").file;
      !completed.extended.empty() && keys.Tree("tasks").line > 0 &&
      holder.find_first_of("./") != std::string::npos)
    suite.folder = std::filesystem::absolute(holder, error).parent_path();
  ABSL_RETURN_IF_ERROR(ReadPlainKeys(keys, suite));
  ABSL_RETURN_IF_ERROR(ReadSizeNames(keys.Tree("sizes"), suite));
  ABSL_ASSIGN_OR_RETURN(suite.tasks, ReadSuiteTasks(keys.Tree("tasks"), overrides.tasks));
  return suite;
}

}  // namespace ablate
