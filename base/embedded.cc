#include "base/embedded.h"

#include <map>

#include "absl/base/no_destructor.h"
#include "absl/log/check.h"

namespace ablate {
namespace {

std::map<std::string_view, EmbeddedFile>& FilesByPath() {
  static absl::NoDestructor<std::map<std::string_view, EmbeddedFile>> files;
  return *files;
}

}  // namespace

std::vector<EmbeddedFile> EmbeddedFiles(std::string_view prefix) {
  std::vector<EmbeddedFile> found;
  for (const auto& [path, file] : FilesByPath()) {
    if (path.starts_with(prefix)) found.push_back(file);
  }
  return found;
}

const EmbeddedFile* FindEmbeddedFile(std::string_view path) {
  const auto entry = FilesByPath().find(path);
  return entry == FilesByPath().end() ? nullptr : &entry->second;
}

bool AddEmbeddedFiles(std::span<const EmbeddedFile> files) {
  for (const EmbeddedFile& file : files) {
    const auto [entry, added] = FilesByPath().emplace(file.path, file);
    CHECK(added || entry->second.content == file.content)
        << "two different files are embedded as " << file.path;
  }
  return true;
}

}  // namespace ablate
