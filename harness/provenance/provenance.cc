#include "harness/provenance/provenance.h"

#include <map>

#include "absl/base/no_destructor.h"
#include "absl/log/check.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "base/files.h"
#include "base/registry.h"
#include "base/sha256.h"

namespace ablate {
namespace {

std::map<std::string_view, std::string_view>& HashesByFile() {
  static absl::NoDestructor<std::map<std::string_view, std::string_view>> hashes;
  return *hashes;
}

std::string HashOfProgram() {
  const absl::StatusOr<std::string> program = ReadFile("/proc/self/exe");
  CHECK_OK(program.status());
  return Sha256(*program);
}

}  // namespace

std::string_view Version() { return "0.3.0"; }

std::string SourceHash(std::string_view source_file) {
  const auto entry = HashesByFile().find(source_file);
  if (entry != HashesByFile().end()) return std::string(entry->second);
  if (IsBuiltInSource(source_file) && absl::StrContains(source_file, "harness/training/"))
    return SourceHash("engine");
  static const absl::NoDestructor<std::string> program_hash(HashOfProgram());
  return *program_hash;
}

bool AddSourceHash(std::string_view source_file, std::string_view hash) {
  HashesByFile().emplace(source_file, hash);
  return true;
}

}  // namespace ablate
