#include "results/document/outputs.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"

namespace ablate {

bool IsOurOutput(std::string_view content) {
  // How each starts, and what must follow soon.
  constexpr auto kOpenings = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"<!DOCTYPE html>", "content=\"default-src 'none'; img-src data:;"},
       {"<svg ", "class=\"chart\""},
       {"<svg ", ">\n<style>\nsvg { "},
       {"% Compile this file", "\\def\\ablateend"},
       {"# ", ": variants against "},
       {"# Positions and attention in trained models", ""},
       {"task,size,variant,stage,", ""},
       {"{\n  \"suite\": ", "\n  \"baseline\": "},
       {"{\n  \"context\": ", "\n    \"onednn\": "},
       {"[\n  {\n    \"name\": ", "\n    \"unit\": "},
       {"[]\n", ""}});
  return std::ranges::any_of(kOpenings, [start = content.substr(0, 4096)](const auto& opening) {
    return start.starts_with(opening.first) && absl::StrContains(start, opening.second);
  });
}

absl::Status CheckOutputFile(const std::string& path) {
  if (std::error_code error; !std::filesystem::is_regular_file(path, error))
    return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(const std::string old, ReadFile(path));
  if (old.empty() || IsOurOutput(old)) return absl::OkStatus();
  return absl::AlreadyExistsError(absl::StrCat(path,
                                               " is not an earlier output of ablate, so it is left "
                                               "as it is; move it, or give --out another file"));
}

absl::Status WriteOutputFile(const std::string& path, std::string_view content) {
  ABSL_RETURN_IF_ERROR(CheckOutputFile(path));
  if (std::error_code error; !std::filesystem::is_other(std::filesystem::status(path, error)))
    return WriteFileAtomically(path, content);
  // A pipe or a device, such as /dev/null.
  return std::ofstream(path) << content << std::flush ? absl::OkStatus()
                                                      : absl::DataLossError("cannot write " + path);
}

}  // namespace ablate
