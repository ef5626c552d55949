#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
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
#include "base/process/subprocess.h"
#include "harness/check/check.h"
#include "harness/cli/command.h"
#include "harness/model/model.h"
#include "harness/plan/sizing.h"
#include "harness/suite/variants.h"

namespace ablate {
namespace {

struct Case {
  std::string variant;
  std::string setting;  // an architecture, or a suite's task
  std::function<absl::StatusOr<CheckReport>()> check;
};

Json Row(const Case& of, const absl::StatusOr<CheckReport>& report) {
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

// Checks cases in a child process until they run out or one ends it, and returns how many it did.
absl::StatusOr<size_t> CheckInChild(std::span<const Case> cases,
                                    const std::function<void(const Json&)>& take) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) return absl::ErrnoToStatus(errno, "socket");
  std::cout.flush();
  const pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(STDERR_FILENO, STDOUT_FILENO);  // whatever a component prints is no result
    const LineChannel parent(ends[1], LineChannel::Content::kMessages);
    for (const Case& next : cases) parent.Send(Row(next, next.check()).Compact());
    std::cout.flush();
    _exit(0);
  }
  const absl::Status started = child < 0 ? absl::ErrnoToStatus(errno, "fork") : absl::OkStatus();
  close(ends[1]);
  LineChannel rows(ends[0], LineChannel::Content::kMessages);
  ABSL_RETURN_IF_ERROR(started);

  size_t done = 0;
  for (; const std::optional<std::string> line = rows.Receive(); ++done) {
    ABSL_ASSIGN_OR_RETURN(const Json row, Json::Parse(*line));
    take(row);
  }
  int exit = 0;
  waitpid(child, &exit, 0);
  if (done == cases.size()) return done;
  take(Row(cases[done], ExitError(exit)));
  return done + 1;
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
  const auto take = [&](const Json& row) {
    rows.Append(row);
    ++counts[*row["status"].string()];
    if (!as_json) PrintRow(row, variant_width, setting_width);
  };
  while (!cases.empty()) {
    ABSL_ASSIGN_OR_RETURN(const size_t done, CheckInChild(cases, take));
    cases = cases.subspan(done);
  }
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
bool TrainsAlike(const Setup& a, const Setup& b) {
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
      ABSL_ASSIGN_OR_RETURN(const Setup setup, ResolveSetup(name, model));
      ABSL_ASSIGN_OR_RETURN(const Setup baseline, ResolveSetup(built_in[0].name, model));
      const bool compare = name != built_in[0].name && TrainsAlike(setup, baseline);
      cases.push_back(
          {name, std::string(architecture),
           [=] { return CheckOnStandardTask(setup.model, compare ? &baseline.model : nullptr); }});
    }
  }
  return CheckCases(cases, as_json);
}

absl::StatusOr<CheckReport> CheckCell(const Study& study, const Cell& cell) {
  ABSL_ASSIGN_OR_RETURN(const SizedModel sized, SizeModel(study, cell.first()));
  ABSL_RETURN_IF_ERROR(Model::Build(sized.model, sized.shape).status());
  const absl::StatusOr<SizedModel> baseline = SizeModel(study, cell.baseline->first());
  const bool compare = !cell.is_baseline() && baseline.ok() &&
                       TrainsAlike(*cell.first().setup, *cell.baseline->first().setup);
  return CheckModel(sized.model, sized.shape, compare ? &baseline->model : nullptr);
}

absl::Status CheckInSuite(const std::string& name, const SuiteOverrides& overrides, bool as_json) {
  ABSL_ASSIGN_OR_RETURN(Suite suite, LoadSuite(name, overrides));
  Study study(std::move(suite));
  TaskCache tasks(study);
  for (StudyTask& task : study.tasks) {
    ABSL_ASSIGN_OR_RETURN(const Task* loaded, tasks.Get(task));
    task.info = loaded->info();
  }
  std::vector<Case> cases;
  cases.reserve(study.cells.size());
  for (const Cell& cell : study.cells) {
    cases.push_back(
        {cell.variant->name,
         absl::StrCat(cell.task->written->name, cell.size.empty() ? "" : "/", cell.size),
         [&] { return CheckCell(study, cell); }});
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
