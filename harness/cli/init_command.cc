#include <filesystem>
#include <iostream>
#include <map>
#include <string>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/names.h"
#include "harness/cli/command.h"
#include "harness/cli/starter.h"
#include "harness/variant/schema.h"
#include "results/document/wording.h"

namespace ablate {
namespace {

absl::Status Init(const Arguments& arguments) {
  const std::string file = arguments.Text("SUITE");
  const std::string schema_file = "suite.schema.json";
  const auto exists = [](const std::string& path) {
    std::error_code error;
    return std::filesystem::exists(std::filesystem::symlink_status(path, error));
  };
  if (file.find('/') != std::string::npos || !(file.ends_with(".yaml") || file.ends_with(".yml")))
    return absl::InvalidArgumentError(
        "init writes into the present folder, so give it a plain name such as study.yaml");
  if (exists(file))
    return absl::AlreadyExistsError(
        absl::StrCat(file, " exists; give another name, as in `ablate init other.yaml`"));

  const Starter starter = ChooseStarter(file);
  ABSL_RETURN_IF_ERROR(WriteFileAtomically(
      file, absl::StrCat("# yaml-language-server: $schema=", schema_file, "\n", starter.suite)));
  if (!exists(schema_file)) {
    ABSL_RETURN_IF_ERROR(WriteFileAtomically(schema_file, SuiteSchema().Compact() + "\n"));
  }
  std::cout << "Wrote " << Printable(file) << ", for " << Printable(starter.found) << ".\n";
  for (const std::string& note : starter.notes) std::cout << Printable(note) << "\n";
  std::cout << "Next:\n    ablate " << starter.verb << " " << ShellWord(file)
            << (starter.program.empty() ? "" : " -- ") << starter.program << "\n";
  return absl::OkStatus();
}

const bool kRegistered = RegisterCommand({
    .name = "init",
    .summary = "Write a first suite for this folder's corpus, train.py or config.json.",
    .flags = {{"SUITE", FlagType::kText, "The file to write. It is never replaced.", "suite.yaml"}},
    .examples = {"ablate init", "ablate init study.yaml"},
    .run = Init,
});

}  // namespace

}  // namespace ablate
