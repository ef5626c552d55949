
#include <algorithm>
#include <cerrno>
#include <functional>
#include <iostream>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/json.h"
#include "base/process/isolated.h"
#include "harness/check/check.h"
#include "harness/cli/command.h"
#include "harness/model/model.h"
#include "harness/trainer/builtin/sizing.h"
#include "harness/trainer/trainer.h"
#include "harness/variant/variants.h"

namespace ablate {
namespace {

struct Case {
  std::string variant;
  std::string setting;  // an architecture, or a suite's task
  std::function<absl::StatusOr<CheckReport>()> check;
};

Json ResultOf(const Case& of, const absl::StatusOr<CheckReport>& report) {
  static const std::map<absl::StatusCode, std::string> kStatuses = {
      {absl::StatusCode::kFailedPrecondition, "n/a"},
      {absl::StatusCode::kInvalidArgument, "refused"}};
  Json row = Json::Object{{"variant", of.variant}, {"setting", of.setting}};
  if (report.ok()) {
    row.Set("status", report->failures.empty() ? "ok" : "invalid");
    row.Set("reasons", Json::ArrayOf(report->failures));
  } else {
    const auto known = kStatuses.find(report.status().code());
    row.Set("status", known != kStatuses.end() ? known->second : "failed");
    row.Set("reasons", Json::Array{report.status().message()});
  }
  row.Set("notes", report.ok() ? Json::ArrayOf(report->notes) : Json::Array());
  return row;
}

void PrintRow(const Json& row, int variant_width, int setting_width) {
  std::vector<std::string> remarks;
  for (const Json& reason : *row["reasons"].array()) remarks.push_back(*reason.string());
  for (const Json& note : *row["notes"].array()) remarks.push_back("note: " + *note.string());
  const std::string start =
      absl::StrFormat("%-*s  %-*s  %-*s", variant_width, *row["variant"].string(), setting_width,
                      *row["setting"].string(), remarks.empty() ? 0 : 9, *row["status"].string());
  std::cout << start << absl::StrJoin(remarks, "\n" + std::string(start.size(), ' ')) << "\n"
            << std::flush;
}

absl::Status CheckCases(std::span<const Case> cases, bool as_json) {
  int variant_width = 0;
  int setting_width = 0;
  for (const Case& next : cases) {
    variant_width = std::max<int>(variant_width, next.variant.size());
    setting_width = std::max<int>(setting_width, next.setting.size());
  }
  Json rows = Json::Array();
  std::map<std::string, int> counts;  // by status
  const auto check = [&](size_t i) { return ResultOf(cases[i], cases[i].check()).Compact(); };
  const auto take = [&](size_t i, const absl::StatusOr<std::string>& line) {
    const Json row = line.ok() ? *Json::Parse(*line) : ResultOf(cases[i], line.status());
    rows.Append(row);
    ++counts[*row["status"].string()];
    if (!as_json) PrintRow(row, variant_width, setting_width);
  };
  ABSL_RETURN_IF_ERROR(RunIsolated(cases.size(), check, take));
  if (as_json) std::cout << rows.Pretty() << "\n";

  const std::string summary = absl::StrJoin(counts, ", ", [](std::string* out, const auto& count) {
    absl::StrAppend(out, count.second, " ", count.first);
  });
  if (counts.contains("invalid") || counts.contains("failed")) return absl::AbortedError(summary);
  if (counts.contains("refused")) return absl::InvalidArgumentError(summary);
  std::cerr << summary << "\n";
  return absl::OkStatus();
}

// A variant that trains otherwise needs no note that its model is the baseline's.
bool TrainsAlike(const RowConfig& a, const RowConfig& b) {
  return a.init_seed == b.init_seed && ToJson(a.training).Compact() == ToJson(b.training).Compact();
}

absl::Status CheckInEveryArchitecture(const std::vector<std::string>& asked, bool as_json) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<NamedVariant> built_in, BuiltInVariants());
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> names,
                        ExpandAll(asked.empty() ? std::vector<std::string>{"all"} : asked));
  std::vector<Case> cases;
  for (const std::string& name : names) {
    for (const std::string_view architecture : kArchitectureNames) {
      const std::string model = absl::StrCat("architecture: ", architecture);
      ABSL_ASSIGN_OR_RETURN(const RowConfig config, ResolveRowConfig(name, model));
      ABSL_ASSIGN_OR_RETURN(const RowConfig baseline, ResolveRowConfig(built_in[0].name, model));
      const bool compare = name != built_in[0].name && TrainsAlike(config, baseline);
      cases.push_back(
          {name, std::string(architecture),
           [=] { return CheckOnStandardTask(config.model, compare ? &baseline.model : nullptr); }});
    }
  }
  return CheckCases(cases, as_json);
}

absl::StatusOr<CheckReport> CheckRow(const Study& study, const Row& row) {
  ABSL_ASSIGN_OR_RETURN(const SizedModel sized, SizeModel(study, row.first()));
  ABSL_RETURN_IF_ERROR(Model::Build(sized.model, sized.shape).status());
  const absl::StatusOr<SizedModel> baseline = SizeModel(study, row.baseline->first());
  const bool compare = !row.is_baseline() && baseline.ok() &&
                       TrainsAlike(*row.first().config, *row.baseline->first().config);
  return CheckModel(sized.model, sized.shape, compare ? &baseline->model : nullptr);
}

absl::Status CheckInSuite(const std::string& name, const SuiteOverrides& overrides, bool as_json) {
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Study> planned,
                        PlanStudy(LoadSuite(name, overrides)));
  Study& study = *planned;
  TaskCache tasks(study);
  for (StudyTask& task : study.tasks) {
    ABSL_ASSIGN_OR_RETURN(const Task* loaded, tasks.Get(task));
    task.info = loaded->info();
  }
  std::vector<Case> cases;
  cases.reserve(study.rows.size());
  for (const Row& row : study.rows) {
    cases.push_back({row.variant->name,
                     absl::StrCat(row.task->written->name, row.size.empty() ? "" : "/", row.size),
                     [&] { return CheckRow(study, row); }});
  }
  return CheckCases(cases, as_json);
}

absl::Status Check(const Arguments& arguments) {
  const bool as_json = arguments.Text("--format") == "json";
  const SuiteOverrides overrides = {.variants = arguments.Texts("VARIANT"),
                                    .tasks = arguments.Texts("--tasks"),
                                    .sets = arguments.Texts("--set")};
  if (arguments.Has("--suite")) return CheckInSuite(arguments.Text("--suite"), overrides, as_json);
  if (!overrides.tasks.empty() || !overrides.sets.empty()) {
    return absl::InvalidArgumentError("--tasks and --set change a suite, so they need --suite");
  }
  return CheckInEveryArchitecture(overrides.variants, as_json);
}

const bool kRegistered = RegisterCommand({
    .name = "check",
    .summary = "Test variants for leaks, wrong gradients and other faults, without training.",
    .flags = {{"VARIANT", FlagType::kRepeated,
               "Variants, combinations or `all`. By default, all, or the suite's."},
              {"--suite", FlagType::kText,
               "Check on this suite's tasks and options, not in every architecture."},
              {"--tasks", FlagType::kList, "Only these tasks of the suite."},
              {"--set", FlagType::kRepeated, "Change a value of the suite: model.width=128."},
              {"--format", FlagType::kText, "How to print it.", "text", "text|json"}},
    .examples = {"ablate check all", "ablate check rope+swiglu switch",
                 "ablate check --suite my_study.yaml"},
    .run = Check,
});

}  // namespace
}  // namespace ablate
