#include <algorithm>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/amounts.h"
#include "base/json.h"
#include "base/names.h"
#include "harness/cli/command.h"
#include "harness/graph/torch_model.h"
#include "harness/huggingface/model_imports.h"
#include "harness/model/model.h"
#include "harness/provenance/provenance.h"
#include "harness/suite/keys.h"
#include "harness/suite/suite.h"
#include "harness/trainer/builtin/sizing.h"
#include "harness/trainer/trainer.h"
#include "harness/training/cost.h"

namespace ablate {
namespace {

Sequences BlankRows(int64_t rows, int64_t length) {
  return {.length = length,
          .lengths = std::vector<int32_t>(rows, static_cast<int32_t>(length)),
          .tokens = std::vector<int32_t>(rows * length)};
}

// This and the next give the study's tasks their shapes, and return a batch of the row's.
absl::StatusOr<Batch> StatedBatch(Study& study, const Row& row) {
  constexpr int64_t kMaxTokens = 1 << 26;
  ABSL_ASSIGN_OR_RETURN(const Options stated, Options::Parse(study.suite.keys.Tree("describe"),
                                                             kDescribeKeys, "describe"));
  // What `describe` leaves out comes from the last row that has a model's file, if any has.
  ImportedModel usual = {.vocabulary = 256};
  for (const RowConfig& config : study.suite.configs[0][0])
    usual = config.imported ? *config.imported : usual;
  const auto size = [&](const char* key, int64_t otherwise) {
    return stated.Has(key) ? stated.Int(key) : otherwise;
  };
  const bool paired = row.first().config->model.architecture == Architecture::kEncoderDecoder;
  const int64_t rows = row.first().config->training.batch;
  const int64_t source_length = size("length", usual.length.value_or(64));
  const int64_t length = paired ? size("target_length", source_length) : source_length;
  const TaskShape shape = {.vocabulary = size("vocabulary", usual.vocabulary),
                           .max_length = std::max(source_length, length)};
  if (rows * shape.max_length > kMaxTokens) {
    return absl::InvalidArgumentError(absl::StrCat("a batch of over ", kMaxTokens, " tokens"));
  }
  for (StudyTask& task : study.tasks) task.info.shape = shape;
  return Batch{.source = paired ? BlankRows(rows, source_length) : Sequences(),
               .input = BlankRows(rows, length),
               .targets = std::vector<int32_t>(rows * length)};
}

// Loads the row's task, and those that share weights with it.
absl::StatusOr<Batch> LoadedBatch(Study& study, const Row& row) {
  TaskCache tasks(study);
  for (StudyTask& task : study.tasks) {
    if (&task.Origin() != &row.task->Origin()) continue;
    ABSL_ASSIGN_OR_RETURN(const Task* loaded, tasks.Get(task));
    task.info = loaded->info();
  }
  return (*tasks.Get(*row.task))->TrainingBatch(Random(0), 0, row.first().config->training.batch);
}

// "decoder.3.mixer.query" counts towards "decoder.mixer".
Json ParametersByPart(const Model& model) {
  Json parts = Json::Object();
  for (const ParameterStore::Entry& entry : model.parameters().entries()) {
    std::vector<std::string_view> path = absl::StrSplit(entry.name, '.');
    std::erase_if(path, [](auto word) { return std::ranges::all_of(word, absl::ascii_isdigit); });
    const bool in_stack = path.size() > 1 && (path[0] == "encoder" || path[0] == "decoder");
    path.resize(in_stack ? 2 : 1);
    const std::string part = absl::StrJoin(path, ".");
    parts.Set(part, parts[part].integer().value_or(0) + entry.shape.size());
  }
  return parts;
}

// If `in_torch`, the text of its model.py.
absl::StatusOr<Json> DescribeRow(Study& study, const Row& row, bool stated, bool in_torch) {
  ABSL_ASSIGN_OR_RETURN(const Batch batch,
                        stated ? StatedBatch(study, row) : LoadedBatch(study, row));
  const absl::StatusOr<SizedModel> sized = SizeModel(study, row.first());
  const auto model = sized.ok() ? Model::Build(sized->model, sized->shape) : sized.status();
  if (!model.ok()) {
    return absl::Status(model.status().code(),
                        absl::StrCat(row.variant->name, ": ", model.status().message()));
  }
  const TrainingConfig& training = row.first().config->training;
  if (in_torch) {
    const auto written =
        WriteTorchModel(**model, training,
                        absl::StrCat(row.variant->name, ", as ablate ", Version(), " writes it."));
    if (written.ok()) return Json(written->source);
    return absl::InvalidArgumentError(
        absl::StrCat(row.variant->name, ": ", written.status().message()));
  }
  const Cost cost = EstimateCost(**model, training, batch, /*threads=*/1);
  Json data = Json::Object{{"task", stated ? Json() : row.task->written->name},
                           {"vocabulary", sized->shape.vocabulary},
                           {"batch", batch.rows()},
                           {"length", batch.input.length}};
  if (batch.source.length > 0) data.Set("source_length", batch.source.length);
  Json notes = Json::Array();
  for (const auto* list : {&row.notes, &sized->notes}) {
    for (const Note& note : *list) notes.Append(note.text);
  }
  return Json::Object{{"variant", row.variant->name},
                      {"summary", row.variant->summary},
                      {"parameters", cost.parameters},
                      {"parameters_by_part", ParametersByPart(**model)},
                      {"flops_per_step", cost.flops_per_step},
                      {"peak_bytes", cost.peak_bytes},
                      {"data", data},
                      {"model", ToJson(sized->model)},
                      {"training", ToJson(training)},
                      {"notes", notes}};
}

// The first name is the default.
absl::StatusOr<size_t> Pick(std::string_view noun, const std::string& name,
                            const std::vector<std::string>& names) {
  const auto found = name.empty() ? names.begin() : std::ranges::find(names, name);
  if (found == names.end()) return absl::InvalidArgumentError(UnknownName(noun, name, names));
  return found - names.begin();
}

absl::StatusOr<Json> DescribeIn(absl::StatusOr<Suite> written, const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Study> study, PlanStudy(std::move(written)));
  const ResolvedSuite& suite = study->suite;
  std::vector<std::string> tasks;
  tasks.reserve(suite.tasks.size());
  for (const SuiteTask& task : suite.tasks) tasks.push_back(task.name);
  ABSL_ASSIGN_OR_RETURN(const size_t task, Pick("task", arguments.Text("--task"), tasks));
  if (arguments.Has("--size") && suite.sizes.front().empty()) {
    return absl::InvalidArgumentError("--size needs a suite that lists `sizes`");
  }
  ABSL_ASSIGN_OR_RETURN(const size_t size, Pick("size", arguments.Text("--size"), suite.sizes));
  // The variant is the last of the rows, which are it and the baseline, or the baseline alone.
  const size_t index = (task * suite.sizes.size() + size + 1) * suite.variants.size() - 1;
  const bool stated = suite.keys.Has("describe") && !arguments.Has("--task");
  return DescribeRow(*study, study->rows[index], stated, arguments.Text("--format") == "torch");
}

absl::StatusOr<Json> Description(const Arguments& arguments) {
  const SuiteOverrides overrides = {.variants = {arguments.Text("VARIANT")},
                                    .sets = arguments.Texts("--set")};
  if (overrides.variants.front() == "all") {
    return absl::InvalidArgumentError(
        "describe takes one variant; `ablate list variants` names them");
  }
  if (arguments.Has("--suite"))
    return DescribeIn(LoadSuite(arguments.Text("--suite"), overrides), arguments);
  if (arguments.Has("--task") || arguments.Has("--size")) {
    return absl::InvalidArgumentError("--task and --size need --suite");
  }
  // The first architecture in which the variant has a meaning. The task is never loaded.
  absl::StatusOr<Json> description;
  for (const std::string_view architecture : kArchitectureNames) {
    // The first is the default, which `model.from` may replace.
    const std::string key =
        architecture == kArchitectureNames[0] ? "" : absl::StrCat("architecture: ", architecture);
    const std::string text = absl::StrFormat("{model: {%s}, describe: {}, tasks: [%s]}", key,
                                             Registry<TaskKind>::All().front().name);
    description = DescribeIn(ParseSuite(text, "", overrides), arguments);
    if (!absl::IsFailedPrecondition(description.status())) break;
  }
  return description;
}

std::string WithCommas(int64_t number) {
  std::string digits = absl::StrCat(number);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

// As flow YAML, with a component's kind before its options.
std::string Flow(const Json& value) {
  if (const std::string* text = value.string()) return *text;
  if (value.object() == nullptr) return value.Compact();
  if (value.object()->size() == 1 && !value["kind"].is_null()) return Flow(value["kind"]);
  std::vector<std::string> members;
  for (const auto& [key, member] : *value.object()) members.push_back(key + ": " + Flow(member));
  return absl::StrCat("{", absl::StrJoin(members, ", "), "}");
}

std::string Section(std::string_view title, const Json& members) {
  std::string text = absl::StrCat("\n", title, ":\n");
  for (const auto& [key, value] : *members.object()) {
    if (value.is_null() || value == Json(Json::Array())) continue;
    if (value.array() == nullptr) {
      absl::StrAppend(&text, "  ", key, ": ", Flow(value), "\n");
      continue;
    }
    absl::StrAppend(&text, "  ", key, ":\n");
    for (const Json& item : *value.array()) absl::StrAppend(&text, "    - ", Flow(item), "\n");
  }
  return text;
}

std::string AsText(const Json& json) {
  std::string text = absl::StrCat(Flow(json["variant"]), ": ", Flow(json["summary"]), "\n\n");
  const auto line = [&text](std::string_view label, std::string_view value) {
    absl::StrAppendFormat(&text, "%-32s %15s\n", label, value);
  };
  line("Parameters", WithCommas(*json["parameters"].integer()));
  for (const auto& [part, count] : *json["parameters_by_part"].object()) {
    line("  " + part, WithCommas(*count.integer()));
  }
  line("FLOPs per training step", absl::StrFormat("%.3g", *json["flops_per_step"].number()));
  line("Peak memory on one thread", FormatBytes(*json["peak_bytes"].integer()));
  for (const std::string_view key : {"data", "model", "training"}) text += Section(key, json[key]);
  for (const Json& note : *json["notes"].array())
    absl::StrAppend(&text, "\nNote: ", Flow(note), "\n");
  return text;
}

absl::Status Describe(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const Json json, Description(arguments));
  const std::string format = arguments.Text("--format");
  std::cout << (format == "torch"  ? *json.string()
                : format == "json" ? json.Pretty() + "\n"
                                   : AsText(json));
  return absl::OkStatus();
}

const bool kRegistered = RegisterCommand({
    .name = "describe",
    .summary = "Show a variant's resolved model, parameters, FLOPs and memory, without training.",
    .flags = {{"VARIANT", FlagType::kText, "A name, or several joined by +.", "", "", true},
              {"--suite", FlagType::kText,
               "Use this suite's baseline, size and variant_options. Unless it has a `describe` "
               "key, its task is loaded, for the vocabulary and the length."},
              {"--task", FlagType::kText, "The suite's task to load. Default: its first."},
              {"--size", FlagType::kText, "One of the suite's sizes. Default: its first."},
              {"--set", FlagType::kRepeated, "Change a suite key, as in model.width=128."},
              {"--format", FlagType::kText,
               "How to print it. torch gives the model as PyTorch code.", "text",
               "text|json|torch"}},
    .examples = {"ablate describe rope+swiglu", "ablate describe switch --suite narang_full",
                 "ablate describe llama --set model.width=512 --set model.layers=8 --format json",
                 "ablate describe llama --set model.width=768 --format torch"},
    .run = Describe,
});

}  // namespace
}  // namespace ablate
