#ifndef HARNESS_CLI_COMMAND_H_
#define HARNESS_CLI_COMMAND_H_

#include <cstdint>
#include <functional>
#include <map>
#include <source_location>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/log/check.h"
#include "absl/status/status.h"
#include "base/registry.h"

namespace ablate {

enum class FlagType : uint8_t {
  kSwitch,    // takes no value
  kText,      // one value
  kInt,       // one whole number, at least `least`
  kReal,      // one finite number, at least `least`
  kList,      // values between commas; the flag may be repeated
  kRepeated,  // one value each time it is given; as a positional, all that remain
};

// A flag ("--seeds") or a positional argument ("SUITE"), as plain data:
//   {"--format", FlagType::kText, "How to print it.", "text", "text|md|json"}
struct Flag {
  std::string_view name;
  FlagType type;
  std::string_view help;
  std::string_view fallback = "";  // the default; empty if there is none (see Arguments::Has)
  std::string_view choices = "";   // as "a|b|c"; empty allows any
  bool required = false;
  double least = 1;
};

// A command line that has been checked against its command's flags. Names are as declared, dashes
// included. Reading an undeclared one, or a number that has no value, is a programmer's error.
class Arguments {
 public:
  using Values = std::map<std::string, std::vector<std::string>, std::less<>>;

  explicit Arguments(Values values) : values_(std::move(values)) {}

  bool Has(std::string_view name) const;          // given, or has a default; reads a switch too
  std::string Text(std::string_view name) const;  // empty if it has no value
  int64_t Int(std::string_view name) const;
  double Real(std::string_view name) const;
  const std::vector<std::string>& Texts(std::string_view name) const;

 private:
  Values values_;
};

struct Command {
  std::string_view name;
  std::string_view summary;
  std::vector<Flag> flags;
  std::vector<std::string_view> examples;  // whole lines: "ablate run quick --seeds 5"

  // Runs in the user's folder, under `bazel run` too. An error is printed for it, and decides the
  // exit status: see ExitStatus.
  absl::Status (*run)(const Arguments&) = nullptr;
  bool takes_program = false;    // the words after `--`, as Texts("--")
  bool hidden = false;           // from `ablate --help`
  std::string_view source_file;  // set on registration
};

// Call at namespace scope in harness/cli/NAME_command.cc:
//   const bool kRegistered = RegisterCommand({.name = "run", ...});
inline bool RegisterCommand(Command command,
                            std::source_location where = std::source_location::current()) {
  CHECK(command.hidden || !command.examples.empty()) << command.name << " needs an example";
  return Registry<Command>::Add(std::move(command), where);
}

// 2 for bad input: InvalidArgument, NotFound, AlreadyExists, PermissionDenied, FailedPrecondition
// and OutOfRange. 130 for Cancelled. 1 for any other error, such as Aborted for a failed check.
int ExitStatus(const absl::Status& status);

// For a command whose exit status is its answer. Nothing is printed for it.
absl::Status ExitWith(int exit_status);

}  // namespace ablate

#endif  // HARNESS_CLI_COMMAND_H_
