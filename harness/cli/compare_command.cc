#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/json.h"
#include "base/process/subprocess.h"
#include "harness/cli/command.h"
#include "results/tracking/interleaved.h"
#include "results/tracking/measures.h"
#include "results/tracking/regression.h"

namespace ablate {
namespace {

using Changes = std::vector<MeasureChange>;

constexpr std::string_view kProgram = "a program";

absl::StatusOr<std::string_view> KindOf(const std::string& path) {
  if (access(path.c_str(), R_OK) != 0) return absl::ErrnoToStatus(errno, path);
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) return "a folder";
  std::array<char, 4> bytes{};
  // A pipe can be read only once.
  if (std::filesystem::is_regular_file(path, error))
    std::ifstream(path).read(bytes.data(), bytes.size());
  const std::string_view start(bytes.data(), bytes.size());
  if (start != "\177ELF" && !start.starts_with("#!")) return "a file";
  if (access(path.c_str(), X_OK) != 0) return absl::ErrnoToStatus(errno, "cannot run " + path);
  return kProgram;
}

// Gives InvalidArgument only if the program itself calls its input bad.
absl::StatusOr<std::vector<Measure>> Bench(std::vector<std::string> command,
                                           const std::string& scratch) {
  const std::string program = command.front();
  const std::string file = scratch + "/bench.json";
  unlink(file.c_str());
  command.insert(command.end(), {"--repetitions", "3", "--min-time", "0.03", "--out", file});
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Subprocess> process, Subprocess::Start(command));
  std::string last_line;
  while (const auto line = process->output().Receive())
    last_line = line->empty() ? last_line : *line;
  const int status = process->WaitForExit();
  if (status == 0) {
    absl::StatusOr<std::vector<Measure>> measures = LoadMeasures(file);
    if (measures.ok()) return measures;
    return absl::FailedPreconditionError(
        absl::StrCat(program, " wrote no benchmark results: ", measures.status().message()));
  }
  const std::string message =
      absl::StrCat(program, " ", ExitError(status).message(), ": ", last_line);
  return WIFEXITED(status) && WEXITSTATUS(status) == 2 ? absl::InvalidArgumentError(message)
                                                       : absl::FailedPreconditionError(message);
}

bool WantsAll(const Arguments& arguments) {
  return arguments.Texts("--variants") == std::vector<std::string>{"all"};
}

// "all" means the base's variants, so that one which the head lost counts as missing.
absl::StatusOr<std::vector<std::string>> VariantsToTime(const Arguments& arguments,
                                                        const std::string& base) {
  if (!WantsAll(arguments)) return arguments.Texts("--variants");
  ABSL_ASSIGN_OR_RETURN(const auto lines, OutputOf({base, "list", "variants", "--format", "json"}));
  ABSL_ASSIGN_OR_RETURN(const Json list, Json::Parse(absl::StrJoin(lines, "\n")));
  std::vector<std::string> names;
  if (list.array() == nullptr) return names;
  for (const Json& variant : *list.array()) {
    if (const std::string* name = variant["name"].string()) names.push_back(*name);
  }
  return names;
}

absl::StatusOr<Changes> TimePrograms(const Arguments& arguments, double margin) {
  std::error_code error;
  const std::string base = std::filesystem::absolute(arguments.Text("BASE"), error);
  const std::string head = std::filesystem::absolute(arguments.Text("HEAD"), error);
  std::string scratch = std::filesystem::temp_directory_path(error) / "ablate-compare-XXXXXX";
  if (mkdtemp(scratch.data()) == nullptr) return absl::ErrnoToStatus(errno, scratch);
  const absl::Cleanup remover = [&] { std::filesystem::remove_all(scratch, error); };

  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> variants, VariantsToTime(arguments, base));
  Changes changes;
  for (const std::string& variant : variants) {
    for (const std::string& shape : arguments.Texts("--shapes")) {
      std::cerr << "timing " << variant << " at " << shape << "\n";
      const auto sample = [&](GateSide side) {
        return Bench({side == GateSide::kBase ? base : head, "bench", "--variants", variant,
                      "--shapes", shape, "--threads", absl::StrCat(arguments.Int("--threads"))},
                     scratch);
      };
      const auto found = TestInterleaved(sample, {margin, arguments.Int("--rounds")});
      if (WantsAll(arguments) && absl::IsInvalidArgument(found.status())) {
        std::cerr << "skipped: " << found.status().message() << "\n";  // it needs an encoder, say
        continue;
      }
      ABSL_RETURN_IF_ERROR(found.status());
      changes.insert(changes.end(), found->begin(), found->end());
    }
  }
  return changes;
}

absl::StatusOr<Changes> FindChanges(const Arguments& arguments, double margin) {
  ABSL_ASSIGN_OR_RETURN(const std::string_view base_kind, KindOf(arguments.Text("BASE")));
  ABSL_ASSIGN_OR_RETURN(const std::string_view head_kind, KindOf(arguments.Text("HEAD")));
  if (base_kind != head_kind) {
    return absl::InvalidArgumentError(absl::StrCat(arguments.Text("BASE"), " is ", base_kind,
                                                   " and ", arguments.Text("HEAD"), " is ",
                                                   head_kind, "; compare two of a kind"));
  }
  if (base_kind == kProgram) return TimePrograms(arguments, margin);
  ABSL_ASSIGN_OR_RETURN(const std::vector<Measure> base, LoadMeasures(arguments.Text("BASE")));
  ABSL_ASSIGN_OR_RETURN(const std::vector<Measure> head, LoadMeasures(arguments.Text("HEAD")));
  return TestChanges(base, head);
}

absl::Status RunCompare(const Arguments& arguments) {
  const double margin = arguments.Real("--margin") / 100;
  ABSL_ASSIGN_OR_RETURN(Changes changes, FindChanges(arguments, margin));
  const std::vector<std::string>& kinds = arguments.Texts("--measures");
  std::erase_if(changes, [&](const MeasureChange& change) {
    const std::string_view kind = kMeasureKindNames[static_cast<size_t>(change.measure.kind)];
    return arguments.Has("--measures") && std::ranges::count(kinds, kind) == 0;
  });
  DecideChanges(margin, changes);
  const bool fail_on_unclear = arguments.Has("--fail-on-unclear");
  std::cout << ChangesAsMarkdown(changes, margin, fail_on_unclear);
  return GateStatus(changes, fail_on_unclear);
}

const bool kRegistered = RegisterCommand({
    .name = "compare",
    .summary = "Fail if the head is slower, larger or worse than the base.",
    .flags = {{.name = "BASE",
               .type = FlagType::kText,
               .help =
                   "A Google Benchmark JSON file, a results folder, or an ablate program to time.",
               .required = true},
              {.name = "HEAD",
               .type = FlagType::kText,
               .help = "Another of the same kind.",
               .required = true},
              {.name = "--margin",
               .type = FlagType::kReal,
               .help = "The change that is tolerated, in percent.",
               .fallback = "5",
               .least = 0},
              {"--measures", FlagType::kList, "Judge only these.", "", "time|memory|quality"},
              {"--fail-on-unclear", FlagType::kSwitch,
               "Also fail on a change past the margin that is not significant."},
              {"--variants", FlagType::kList, "For programs: the variants to time, or all.",
               "vanilla"},
              {"--shapes", FlagType::kList, "For programs: the shapes to time.", "tiny"},
              {"--threads", FlagType::kInt, "For programs: threads in a step.", "1"},
              {.name = "--rounds",
               .type = FlagType::kInt,
               .help = "For programs: interleaved rounds in one batch.",
               .fallback = "10",
               .least = kMinRepetitions}},
    .examples =
        {"ablate compare base.json head.json",
         "ablate compare runs/main runs/branch --measures quality --margin 1",
         "ablate compare old/ablate new/ablate --variants vanilla,rope --shapes tiny,small"},
    .run = RunCompare,
});

}  // namespace
}  // namespace ablate
