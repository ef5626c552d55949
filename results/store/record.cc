#include "results/store/record.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "results/store/fields.h"

namespace ablate {
namespace {

constexpr int64_t kRecordVersion = 1;
constexpr int64_t kTimingVersion = 1;
constexpr std::array<std::string_view, 3> kStatusNames = {"ok", "diverged", "failed"};

Json ScoresToJson(const SplitScores& scores) {
  Json::Object by_length;
  for (const auto& [length, score] : scores.by_length) {
    by_length.emplace_back(std::to_string(length), score);
  }
  return Json::Object{{"metrics", Json::ObjectOf(scores.metrics)}, {"by_length", by_length}};
}

SplitScores ScoresFromJson(const JsonFields& fields) {
  SplitScores scores{.metrics = fields.RealMap("metrics")};
  for (const auto& [key, score] : fields.RealMap("by_length")) {
    int64_t length = 0;
    fields.Require(absl::SimpleAtoi(key, &length), "by_length", "keyed by whole numbers");
    scores.by_length[length] = score;
  }
  return scores;
}

// By column, which is a third of the size of a list of points.
Json CurveToJson(const std::vector<CurvePoint>& curve) {
  const auto column = [&](auto member) {
    Json::Array values;
    for (const CurvePoint& point : curve) values.emplace_back(point.*member);
    return values;
  };
  return Json::Object{{"step", column(&CurvePoint::step)},
                      {"flops", column(&CurvePoint::flops)},
                      {"seconds", column(&CurvePoint::seconds)},
                      {"training_loss", column(&CurvePoint::training_loss)},
                      {"validation_loss", column(&CurvePoint::validation_loss)}};
}

std::vector<CurvePoint> CurveFromJson(const JsonFields& fields) {
  std::vector<CurvePoint> curve;
  for (const double step : fields.Reals("step")) {
    const bool whole = step >= 0 && step < 0x1p53 && step == std::floor(step);
    fields.Require(whole, "step", "made of whole numbers");
    curve.push_back({.step = whole ? static_cast<int64_t>(step) : 0});
  }
  const auto read_column = [&](std::string_view key, double CurvePoint::* member) {
    const std::vector<double> values = fields.Reals(key);
    fields.Require(values.size() == curve.size(), key, "as long as 'step'");
    for (size_t i = 0; i < std::min(values.size(), curve.size()); ++i) curve[i].*member = values[i];
  };
  read_column("flops", &CurvePoint::flops);
  read_column("seconds", &CurvePoint::seconds);
  read_column("training_loss", &CurvePoint::training_loss);
  read_column("validation_loss", &CurvePoint::validation_loss);
  return curve;
}

}  // namespace

std::string SerializeRecord(const RunRecord& record) {
  Json::Object members = {{"id", record.id},
                          {"task", record.task},
                          {"size", record.size},
                          {"variant", record.variant},
                          {"seed", record.seed},
                          {"learning_rate", record.learning_rate},
                          {"status", kStatusNames[static_cast<size_t>(record.status)]},
                          {"steps", record.steps},
                          {"message", record.message},
                          {"validation", ScoresToJson(record.validation)},
                          {"test", ScoresToJson(record.test)},
                          {"curve", CurveToJson(record.curve)},
                          {"parameters", record.parameters},
                          {"flops_per_step", record.flops_per_step},
                          {"peak_bytes", record.peak_bytes},
                          {"training_seconds", record.training_seconds},
                          {"evaluation_seconds", record.evaluation_seconds},
                          {"configuration", record.configuration},
                          {"data_hash", record.data_hash},
                          {"source_hashes", Json::ObjectOf(record.source_hashes)},
                          {"machine", MachineToJson(record.machine)},
                          {"versions", Json::ObjectOf(record.versions)}};
  return NewDocument("record", kRecordVersion, std::move(members)).Pretty() + "\n";
}

absl::StatusOr<RunRecord> ParseRecord(std::string_view text) {
  ABSL_ASSIGN_OR_RETURN(const Json document, ParseDocument(text, "record", kRecordVersion));
  absl::Status status;
  const JsonFields fields(document, status);
  RunRecord record{.id = fields.Id("id"),
                   .task = fields.Text("task"),
                   .size = fields.Text("size"),
                   .variant = fields.Text("variant"),
                   .seed = fields.Integer("seed"),
                   .learning_rate = fields.Real("learning_rate"),
                   .configuration = fields.Raw("configuration"),
                   .data_hash = fields.Text("data_hash"),
                   .source_hashes = fields.TextMap("source_hashes"),
                   .status = static_cast<RunStatus>(fields.Choice("status", kStatusNames)),
                   .steps = fields.Integer("steps"),
                   .message = fields.Text("message"),
                   .validation = ScoresFromJson(fields.Object("validation")),
                   .test = ScoresFromJson(fields.Object("test")),
                   .curve = CurveFromJson(fields.Object("curve")),
                   .parameters = fields.Integer("parameters"),
                   .flops_per_step = fields.Real("flops_per_step"),
                   .peak_bytes = fields.Integer("peak_bytes"),
                   .training_seconds = fields.Real("training_seconds"),
                   .evaluation_seconds = fields.Real("evaluation_seconds"),
                   .machine = MachineFromJson(fields.Object("machine")),
                   .versions = fields.TextMap("versions")};
  ABSL_RETURN_IF_ERROR(status);
  return record;
}

std::string SerializeTiming(const StepTiming& timing) {
  Json::Object members = {{"id", timing.id},
                          {"machine", MachineToJson(timing.machine)},
                          {"threads", timing.threads},
                          {"step_ms", Json::ArrayOf(timing.step_ms)}};
  return NewDocument("timing", kTimingVersion, std::move(members)).Pretty() + "\n";
}

absl::StatusOr<StepTiming> ParseTiming(std::string_view text) {
  ABSL_ASSIGN_OR_RETURN(const Json document, ParseDocument(text, "timing", kTimingVersion));
  absl::Status status;
  const JsonFields fields(document, status);
  StepTiming timing{.id = fields.Id("id"),
                    .machine = MachineFromJson(fields.Object("machine")),
                    .threads = fields.Integer("threads"),
                    .step_ms = fields.Reals("step_ms")};
  const bool positive = std::ranges::all_of(timing.step_ms, [](double ms) { return ms > 0; });
  fields.Require(positive && !timing.step_ms.empty(), "step_ms", "one or more positive numbers");
  ABSL_RETURN_IF_ERROR(status);
  return timing;
}

}  // namespace ablate
