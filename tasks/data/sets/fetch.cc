#include <cstdlib>
#include <iostream>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/files.h"
#include "base/sha256.h"
#include "tasks/data/cache/cache.h"
#include "tasks/data/sets/download.h"
#include "tasks/data/sets/public_sets.h"

namespace ablate {
namespace {

std::string CachePath(const PublicSet& set, const PublicFile& file) {
  return absl::StrCat(DataCacheFolder(), "/", set.MirrorPath(file));
}

absl::StatusOr<std::string> ReadVerified(const std::string& path, const PublicFile& file) {
  ABSL_ASSIGN_OR_RETURN(std::string bytes, ReadFile(path));
  if (Sha256(bytes) == file.sha256) return bytes;
  return absl::DataLossError("it does not have the pinned SHA-256");
}

std::string Origin(const PublicSet& set, const PublicFile& file) {
  const std::string_view mirror = absl::NullSafeStringView(std::getenv("ABLATE_DATA_MIRROR"));
  if (mirror.empty()) return set.Address(file);
  return absl::StrCat(absl::StripSuffix(mirror, "/"), "/", set.MirrorPath(file));
}

}  // namespace

bool IsCached(const PublicSet& set, const PublicFile& file) {
  return ReadVerified(CachePath(set, file), file).ok();
}

absl::StatusOr<std::string> FetchPublicFile(const PublicSet& set, const PublicFile& file) {
  const std::string cached = CachePath(set, file);
  if (absl::StatusOr<std::string> bytes = ReadVerified(cached, file); bytes.ok()) return bytes;

  const std::string origin = Origin(set, file);
  std::cerr << "fetching " << set.MirrorPath(file) << " (" << (file.bytes + 999) / 1000 << " kB)\n";
  absl::StatusOr<std::string> bytes = absl::StrContains(origin, "://")
                                          ? Download(origin, file.bytes, file.sha256)
                                          : ReadVerified(origin, file);
  if (!bytes.ok()) {
    return absl::InvalidArgumentError(
        absl::StrCat("data set '", set.name, "' needs ", origin, ": ",
                     absl::StripPrefix(bytes.status().message(), origin + ": "),
                     "\nSet ABLATE_DATA_MIRROR to a folder or URL that holds ",
                     set.MirrorPath(file), ", or save\n  ", set.Address(file), "\nas\n  ", cached));
  }
  if (const absl::Status saved = WriteFileAtomically(cached, *bytes); !saved.ok()) {
    std::cerr << "warning: " << saved.message() << "; set ABLATE_DATA_CACHE to another folder\n";
  }
  return bytes;
}

}  // namespace ablate
