#include "harness/sweep/request.h"

#include <filesystem>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/files.h"
#include "results/store/fields.h"

namespace ablate {
namespace {

Json Escaped(const std::vector<std::string>& texts) {
  Json::Array escaped;
  for (const std::string& text : texts) escaped.emplace_back(absl::CEscape(text));
  return escaped;
}

std::string Unescaped(const JsonFields& fields, std::string_view key, const std::string& escaped) {
  std::string text;
  fields.Require(absl::CUnescape(escaped, &text), key, "escaped as in C");
  return text;
}

std::string Bytes(const JsonFields& fields, std::string_view key) {
  return Unescaped(fields, key, fields.Text(key));
}

std::vector<std::string> BytesList(const JsonFields& fields, std::string_view key) {
  std::vector<std::string> texts = fields.Texts(key);
  for (std::string& text : texts) text = Unescaped(fields, key, text);
  return texts;
}

}  // namespace

absl::StatusOr<SuiteSnapshot> SuiteSnapshot::Take(std::string_view name_or_path,
                                                  SuiteOverrides overrides) {
  SuiteSnapshot snapshot{.source = std::string(name_or_path), .overrides = std::move(overrides)};
  if (std::error_code error; std::filesystem::is_fifo(snapshot.source, error)) {  // read it once
    ABSL_ASSIGN_OR_RETURN(snapshot.text, ReadFile(snapshot.source));
  }
  ABSL_ASSIGN_OR_RETURN(const Suite suite, snapshot.Load());
  snapshot.source = suite.source;
  if (snapshot.text.empty() && suite.source.starts_with('/')) {
    ABSL_ASSIGN_OR_RETURN(snapshot.text, ReadFile(suite.source));
  }
  return snapshot;
}

absl::StatusOr<Suite> SuiteSnapshot::Load() const {
  return text.empty() ? LoadSuite(source, overrides) : ParseSuite(text, source, overrides);
}

absl::StatusOr<Shard> Shard::Parse(std::string_view text) {
  const std::pair<std::string_view, std::string_view> parts =
      absl::StrSplit(text, absl::MaxSplits('/', 1));
  Shard shard;
  if (absl::SimpleAtoi(parts.first, &shard.index) && absl::SimpleAtoi(parts.second, &shard.count) &&
      shard.index >= 1 && shard.index <= shard.count) {
    return shard;
  }
  return absl::InvalidArgumentError(
      absl::StrCat("--shard must be I/N with I from 1 to N, such as 2/4, not '", text, "'"));
}

Json SnapshotToJson(const SuiteSnapshot& snapshot) {
  return Json::Object{{"source", absl::CEscape(snapshot.source)},
                      {"text", absl::CEscape(snapshot.text)},
                      {"variants", Escaped(snapshot.overrides.variants)},
                      {"tasks", Escaped(snapshot.overrides.tasks)},
                      {"seeds", snapshot.overrides.seeds},
                      {"sets", Escaped(snapshot.overrides.sets)}};
}

absl::StatusOr<SuiteSnapshot> SnapshotFromJson(const Json& json) {
  absl::Status status;
  const JsonFields fields(json, status);
  SuiteSnapshot snapshot{.source = Bytes(fields, "source"),
                         .text = Bytes(fields, "text"),
                         .overrides = {.variants = BytesList(fields, "variants"),
                                       .tasks = BytesList(fields, "tasks"),
                                       .seeds = json["seeds"].integer(),
                                       .sets = BytesList(fields, "sets")}};
  ABSL_RETURN_IF_ERROR(status);
  return snapshot;
}

Json RequestToJson(const SweepRequest& request) {
  return Json::Object{{"suite", SnapshotToJson(request.suite)},
                      {"command", absl::CEscape(request.command)},
                      {"out", absl::CEscape(request.out)},
                      {"shard", request.shard.index},
                      {"shards", request.shard.count},
                      {"confirm_variants", Escaped(request.confirmation.variants)},
                      {"confirm_seeds", request.confirmation.seeds},
                      {"jobs", request.jobs},
                      {"threads", request.threads},
                      {"memory_bytes", request.memory_bytes},
                      {"hang_seconds", request.hang_seconds},
                      {"checkpoint_seconds", request.checkpoint_seconds},
                      {"forced_at", request.forced_at},
                      {"keep_weights", request.keep_weights},
                      {"check", request.check}};
}

absl::StatusOr<SweepRequest> RequestFromJson(const Json& json) {
  absl::Status status;
  const JsonFields fields(json, status);
  SweepRequest request{
      .command = Bytes(fields, "command"),
      .out = Bytes(fields, "out"),
      .shard = {fields.Integer("shard"), fields.Integer("shards")},
      .confirmation = {BytesList(fields, "confirm_variants"), fields.Integer("confirm_seeds")},
      .jobs = fields.Integer("jobs"),
      .threads = fields.Integer("threads"),
      .memory_bytes = fields.Integer("memory_bytes"),
      .hang_seconds = fields.Real("hang_seconds"),
      .checkpoint_seconds = fields.Real("checkpoint_seconds"),
      .forced_at = fields.Integer("forced_at"),
      .keep_weights = fields.Flag("keep_weights"),
      .check = fields.Flag("check")};
  ABSL_RETURN_IF_ERROR(status);
  ABSL_ASSIGN_OR_RETURN(request.suite, SnapshotFromJson(json["suite"]));
  return request;
}

}  // namespace ablate
