#include "harness/cli/command_line.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "CLI/CLI.hpp"
#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/names.h"
#include "base/process/signals.h"
#include "harness/cli/command.h"
#include "harness/config/options.h"
#include "harness/provenance/provenance.h"

namespace ablate {
namespace {

bool IsPositional(const Flag& flag) { return !flag.name.starts_with('-'); }

bool TakesMany(const Flag& flag) {
  return flag.type == FlagType::kList || flag.type == FlagType::kRepeated;
}

std::string Overview() {
  std::string text =
      "ablate: does this change to the Transformer really help?\n\n"
      "Usage: ablate COMMAND [ARGUMENTS]\n\nCommands:\n";
  std::string examples;
  for (const Command& command : Registry<Command>::All()) {
    if (command.hidden) continue;
    absl::StrAppendFormat(&text, "  %-9s %s\n", command.name, command.summary);
    absl::StrAppend(&examples, "  ", command.examples.front(), "\n");
  }
  return absl::StrCat(
      text, "\nExamples:\n", examples,
      "\n`ablate COMMAND --help` explains one; `ablate --version` gives the version.\n"
      "Exit status: 0 done, 1 a check, gate or run failed, 2 bad input.\n");
}

std::string ValueName(const Flag& flag) {
  if (!flag.choices.empty()) return std::string(flag.choices);
  if (IsPositional(flag)) return "";
  if (flag.type == FlagType::kList) return "A,B,...";
  return flag.type == FlagType::kInt ? "N" : flag.type == FlagType::kReal ? "X" : "TEXT";
}

CLI::Option* Declare(const Flag& flag, CLI::App& app) {
  const std::string name(flag.name);
  std::string help(flag.help);
  if (flag.type == FlagType::kSwitch) {
    return app.add_flag(name, std::as_const(help))->disable_flag_override();
  }
  if (!flag.fallback.empty()) absl::StrAppend(&help, " Default: ", flag.fallback, ".");
  CLI::Option* option = app.add_option(name, CLI::callback_t(), help)->take_all();
  if (IsPositional(flag) && TakesMany(flag)) option->expected(1, -1)->allow_extra_args();
  return option->required(flag.required)->option_text(absl::StrCat(ValueName(flag), " "));
}

absl::StatusOr<std::vector<std::string>> CheckValues(const Flag& flag,
                                                     std::vector<std::string> values) {
  if (values.empty() && !flag.fallback.empty()) values.emplace_back(flag.fallback);
  if (flag.type == FlagType::kList && !values.empty()) {
    values = absl::StrSplit(absl::StrJoin(values, ","), ',', absl::SkipWhitespace());
    for (std::string& value : values) absl::StripAsciiWhitespace(&value);
    if (values.empty()) values.emplace_back();
  }
  const OptionSpec spec = {.name = flag.name,
                           .type = flag.type == FlagType::kInt    ? OptionType::kInt
                                   : flag.type == FlagType::kReal ? OptionType::kReal
                                                                  : OptionType::kText,
                           .least = flag.least,
                           .choices = flag.choices};
  for (const std::string& value : values) {
    Node given = Node::Text(value);
    given.key = flag.name;
    if (value.empty()) return given.Error(absl::StrCat(flag.name, " needs a value"));
    ABSL_RETURN_IF_ERROR(CheckOption(given, spec).status());
  }
  return values;
}

absl::Status RefuseLeftovers(const Command& command, const std::vector<std::string>& leftovers) {
  for (const std::string_view word : leftovers) {
    if (word == "--") continue;
    if (!word.starts_with('-')) {
      return absl::InvalidArgumentError(absl::StrCat("unexpected argument '", word, "'"));
    }
    std::vector<std::string> names = {"--help"};
    for (const Flag& flag : command.flags) {
      if (!IsPositional(flag)) names.emplace_back(flag.name);
    }
    return absl::InvalidArgumentError(UnknownName("flag", word.substr(0, word.find('=')), names));
  }
  return absl::OkStatus();
}

// `program` is what followed `--`.
absl::Status RunCommand(const Command& command, std::span<const std::string> words,
                        std::span<const std::string> program, std::ostream& out) {
  CLI::App app(std::string(command.summary), absl::StrCat("ablate ", command.name));
  app.allow_extras();
  std::vector<const CLI::Option*> options;
  options.reserve(command.flags.size());
  for (const Flag& flag : command.flags) options.push_back(Declare(flag, app));
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    out << absl::StripAsciiWhitespace(app.help()) << "\n\nExamples:\n  "
        << absl::StrJoin(command.examples, "\n  ") << "\n";
    return absl::OkStatus();
  } catch (const CLI::ParseError& error) {
    // As in `run -- -odd.yaml`, where it only ends the flags.
    if (error.get_name() == "RequiredError" && program.size() == 1)
      return RunCommand(command, {words.begin(), program.end()}, {}, out);
    return absl::InvalidArgumentError(
        absl::StrCat(error.what(), "; see `ablate ", command.name, " --help`"));
  }
  ABSL_RETURN_IF_ERROR(RefuseLeftovers(command, app.remaining()));
  Arguments::Values values = {{"--", {program.begin(), program.end()}}};
  for (size_t i = 0; i < options.size(); ++i) {
    const Flag& flag = command.flags[i];
    ABSL_ASSIGN_OR_RETURN(values[std::string(flag.name)], CheckValues(flag, options[i]->results()));
  }
  return command.run(Arguments(std::move(values)));
}

absl::Status Dispatch(std::span<const std::string> words, std::ostream& out) {
  const std::string& first = words.front();
  if (first == "--version" || first == "version") {
    out << "ablate " << Version() << "\n";
    return absl::OkStatus();
  }
  if (first == "--help" || first == "-h" || first == "help") {
    if (words.size() > 1 && words[1] != "help" && !words[1].starts_with('-')) {
      return Dispatch(std::vector<std::string>{words[1], "--help"}, out);
    }
    out << Overview();
    return absl::OkStatus();
  }
  std::vector<std::string> names = {"--help", "--version"};
  for (const Command& command : Registry<Command>::All()) {
    if (command.name == first) {
      const auto dashes = command.takes_program ? std::ranges::find(words, "--") : words.end();
      return RunCommand(command, {words.begin() + 1, dashes},
                        {dashes == words.end() ? dashes : dashes + 1, words.end()}, out);
    }
    if (!command.hidden) names.emplace_back(command.name);
  }
  return absl::InvalidArgumentError(UnknownName("command", first, names));
}

}  // namespace

int RunCommandLine(std::span<const std::string> words, std::ostream& out, std::ostream& err) {
  if (words.empty()) {
    err << Overview();
    return 2;
  }
  absl::Status status = Dispatch(words, out);
  if (!out.flush() && !ReaderHasGone())
    status.Update(absl::DataLossError("cannot write to standard output"));
  if (!status.message().empty()) err << "ablate: " << status.message() << "\n";
  return ExitStatus(status);
}

}  // namespace ablate
