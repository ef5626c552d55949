#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <string>
#include <vector>

#include "base/process/startup.h"
#include "harness/cli/command_line.h"

int main(int argc, char** argv) {
  ablate::PrepareProcess();
  // `bazel run` starts the program in its runfiles, and says here where the user stands.
  if (const char* folder = std::getenv("BUILD_WORKING_DIRECTORY")) {
    if (chdir(folder) != 0) {
      std::perror(folder);
      return 2;
    }
    setenv("PWD", folder, 1);
    unsetenv("BUILD_WORKING_DIRECTORY");  // children start where they are put
  }
  return ablate::RunCommandLine(std::vector<std::string>(argv + 1, argv + argc), std::cout,
                                std::cerr);
}
