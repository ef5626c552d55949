#ifndef HARNESS_CLI_STARTER_H_
#define HARNESS_CLI_STARTER_H_

#include <string>
#include <vector>

namespace ablate {

// A first suite for what a folder holds.
struct Starter {
  std::string found;  // what it is made for: "novel.txt"
  std::string suite;
  std::string verb = "run";
  std::string program;             // the user's own command, to follow `--`
  std::vector<std::string> notes;  // what the user should know, or still has to do
};

// `file` names the suite, which need not exist. Its paths are relative to the present folder.
Starter ChooseStarter(const std::string& file);

}  // namespace ablate

#endif  // HARNESS_CLI_STARTER_H_
