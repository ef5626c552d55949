#ifndef HARNESS_CLI_COMMAND_LINE_H_
#define HARNESS_CLI_COMMAND_LINE_H_

#include <ostream>
#include <span>
#include <string>

namespace ablate {

// Runs the registered command that `words` (those after the program's name) ask for, and gives the
// exit status. Help and the version go to `out`, errors to `err`.
int RunCommandLine(std::span<const std::string> words, std::ostream& out, std::ostream& err);

}  // namespace ablate

#endif  // HARNESS_CLI_COMMAND_LINE_H_
