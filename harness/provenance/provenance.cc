#include "harness/provenance/provenance.h"

#include <map>

#include "absl/base/no_destructor.h"
#include "absl/log/check.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/embedded.h"
#include "base/files.h"
#include "base/sha256.h"

namespace ablate {
namespace {

std::map<std::string_view, std::string_view>& HashesByFile() {
  static absl::NoDestructor<std::map<std::string_view, std::string_view>> hashes;
  return *hashes;
}

// Each line is: FILE STORED_HASH PRESENT_HASH.
std::string AsStored(std::string_view hash) {
  const std::string_view lines = FindEmbeddedFile("harness/provenance/same_scores.txt")->content;
  const size_t end = lines.find(absl::StrCat(" ", hash, "\n"));
  if (end == std::string_view::npos) return std::string(hash);
  const size_t start = lines.rfind(' ', end - 1) + 1;
  return std::string(lines.substr(start, end - start));
}

std::string HashOfProgram() {
  const absl::StatusOr<std::string> program = ReadFile("/proc/self/exe");
  CHECK_OK(program.status());
  return Sha256(*program);
}

}  // namespace

std::string_view Version() { return "0.1.0"; }

std::string SourceHash(std::string_view source_file) {
  const auto entry = HashesByFile().find(source_file);
  if (entry != HashesByFile().end()) return AsStored(entry->second);
  static const absl::NoDestructor<std::string> program_hash(HashOfProgram());
  return *program_hash;
}

bool AddSourceHash(std::string_view source_file, std::string_view hash) {
  HashesByFile().emplace(source_file, hash);
  return true;
}

}  // namespace ablate
