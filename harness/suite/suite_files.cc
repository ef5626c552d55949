#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/names.h"
#include "harness/config/yaml.h"
#include "harness/suite/suite.h"

namespace ablate {
namespace {

std::string NameOf(const EmbeddedFile& file) {
  return std::filesystem::path(file.path).stem().string();
}

std::string TextAt(const Node& map, std::string_view key) {
  const Node* value = map.Find(key);
  return value == nullptr ? "" : std::string(absl::StripAsciiWhitespace(value->text));
}

absl::StatusOr<SuiteFile> ReadUsersSuite(const std::string& path) {
  std::error_code error;
  if (const auto size = std::filesystem::file_size(path, error); !error && size > kMaxYamlBytes) {
    return absl::InvalidArgumentError(
        absl::StrCat(path, ": a suite file can be at most ", kMaxYamlBytes >> 20, " MiB"));
  }
  const absl::StatusOr<std::string> text = ReadFile(path);
  if (!text.ok()) return absl::InvalidArgumentError(text.status().message());
  return SuiteFile{path, *text};
}

}  // namespace

std::vector<EmbeddedFile> EmbeddedYamlIn(std::string_view folder) {
  std::vector<EmbeddedFile> files = EmbeddedFiles("");
  std::erase_if(files, [folder](const EmbeddedFile& file) {
    const std::string parent = absl::StrCat("/", file.path.substr(0, file.path.rfind('/')));
    return !file.path.ends_with(".yaml") || !parent.ends_with(absl::StrCat("/", folder));
  });
  std::ranges::stable_partition(files, &EmbeddedFile::built_in);
  return files;
}

absl::StatusOr<Suite> LoadSuite(std::string_view name_or_path, const SuiteOverrides& overrides) {
  ABSL_ASSIGN_OR_RETURN(const SuiteFile file, ReadSuiteFile(name_or_path));
  ABSL_ASSIGN_OR_RETURN(Suite suite, ParseSuite(file.text, file.name, overrides));
  if (std::error_code error; !file.built_in)
    suite.source = std::filesystem::absolute(file.name, error).string();
  return suite;
}

absl::StatusOr<SuiteFile> ReadSuiteFile(std::string_view name_or_path) {
  const std::string path(name_or_path);
  std::error_code error;
  if (std::filesystem::is_regular_file(path, error)) return ReadUsersSuite(path);
  std::vector<std::string> names;
  std::optional<std::string_view> text;
  for (const EmbeddedFile& file : EmbeddedYamlIn("suites")) {
    if (names.emplace_back(NameOf(file)) == path) text = file.content;
  }
  if (text) return SuiteFile{path, std::string(*text), true};
  if (path.find_first_of("./") == std::string::npos && !std::filesystem::exists(path, error)) {
    return absl::InvalidArgumentError(UnknownName("suite", path, names));
  }
  return ReadUsersSuite(path);
}

absl::StatusOr<std::vector<BuiltInSuite>> BuiltInSuites() {
  std::vector<BuiltInSuite> suites;
  for (const EmbeddedFile& file : EmbeddedYamlIn("suites")) {
    ABSL_ASSIGN_OR_RETURN(const Node root, ParseYaml(file.content, file.path));
    suites.push_back({NameOf(file), TextAt(root, "summary"), TextAt(root, "cost")});
  }
  std::ranges::sort(suites, {}, &BuiltInSuite::name);
  return suites;
}

}  // namespace ablate
