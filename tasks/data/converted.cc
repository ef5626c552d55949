#include "tasks/data/converted.h"

#include <sys/stat.h>

#include <filesystem>
#include <optional>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/files.h"
#include "base/sha256.h"
#include "tasks/data/cache.h"

namespace ablate {
namespace {

// Raise it when any conversion comes to give something else.
constexpr int kConversionVersion = 2;

constexpr int64_t kMinKeptBytes = 2 << 20;
constexpr size_t kKeyDigits = 32;

std::string Key(std::string_view description) {
  return Sha256(absl::StrCat(kConversionVersion, description)).substr(0, kKeyDigits);
}

std::string Root() { return DataCacheFolder() + "/converted/"; }

Json ReadJson(const std::string& path) {
  return Json::Parse(ReadFile(path).value_or("")).value_or(Json());
}

// The index is written last, and nothing is changed once written.
std::optional<Converted> Open(const std::string& folder) {
  const Json index = ReadJson(folder + "/index.json");
  if (index["sizes"].array() == nullptr) return std::nullopt;
  Converted converted{.facts = index["facts"], .folder = folder};
  for (const Json& size : *index["sizes"].array()) {
    const auto section = SharedText::OfFile(absl::StrCat(folder, "/", converted.sections.size()));
    if (!section.ok() || Json(section->size()) != size) return std::nullopt;
    converted.sections.push_back(*section);
  }
  return converted;
}

Converted Keep(Converted converted, const std::string& folder) {
  Json::Array sizes;
  for (const SharedText& section : converted.sections) {
    if (!WriteFileAtomically(absl::StrCat(folder, "/", sizes.size()), section.view()).ok()) {
      return converted;
    }
    sizes.emplace_back(section.size());
  }
  const Json index = Json::Object{{"sizes", sizes}, {"facts", converted.facts}};
  WriteFileAtomically(folder + "/index.json", index.Compact()).IgnoreError();
  return Open(folder).value_or(std::move(converted));
}

// What the file system says of some files. No write leaves it the same, unless it falls within the
// same tick of the file system's clock as the one before.
struct Stamp {
  std::string digest;
  int64_t bytes = 0;
  bool settled = true;  // whether that tick is over
};

Stamp StampOf(std::span<const std::string> files) {
  Stamp stamp;
  const absl::Time settled_before = absl::Now() - absl::Seconds(2);
  for (const std::string& file : files) {
    struct stat info{};
    if (stat(file.c_str(), &info) != 0 || !S_ISREG(info.st_mode)) return {};
    absl::StrAppend(&stamp.digest, info.st_ino, " ", info.st_size, " ", info.st_mtim.tv_sec, " ",
                    info.st_mtim.tv_nsec, " ", info.st_ctim.tv_sec, " ", info.st_ctim.tv_nsec, " ");
    stamp.bytes += info.st_size;
    stamp.settled &= absl::TimeFromTimespec(info.st_ctim) < settled_before;
  }
  stamp.digest = Sha256(stamp.digest);
  return stamp;
}

// The key of the files' content. They are read only if their stamp is new.
absl::StatusOr<std::string> ContentKey(std::span<const std::string> files, const Stamp& stamp) {
  std::error_code error;
  std::string paths;
  for (const std::string& file : files) {
    absl::StrAppend(&paths, std::filesystem::absolute(file, error).lexically_normal().string(),
                    "\n");
  }
  const std::string memo_path = absl::StrCat(Root(), "stamps/", Key(paths));
  const Json memo = ReadJson(memo_path);
  const std::string* known = memo["content"].string();
  if (known != nullptr && known->find_first_not_of("0123456789abcdef") != std::string::npos) {
    known = nullptr;
  }
  if (known != nullptr && memo["stamp"] == Json(stamp.digest)) return *known;

  std::string hashes;
  for (const std::string& file : files) {
    const absl::StatusOr<std::string> hash = Sha256OfFile(file);
    if (!hash.ok()) return absl::InvalidArgumentError(hash.status().message());
    hashes += *hash;
  }
  std::string key = Key(hashes);
  if (known != nullptr && known->size() == kKeyDigits && *known != key) {
    std::filesystem::remove_all(Root() + *known, error);
  }
  const Json fresh = Json::Object{{"stamp", stamp.settled ? stamp.digest : ""}, {"content", key}};
  WriteFileAtomically(memo_path, fresh.Compact()).IgnoreError();
  return key;
}

}  // namespace

std::vector<std::string> Converted::Notes() const {
  std::vector<std::string> notes;
  for (const Json& note : *facts["notes"].array()) notes.push_back(*note.string());
  return notes;
}

absl::StatusOr<Converted> ConvertOnce(std::string_view recipe, std::span<const std::string> files,
                                      Conversion convert) {
  const Stamp stamp = StampOf(files);
  if (stamp.bytes < kMinKeptBytes) return convert();
  ABSL_ASSIGN_OR_RETURN(const std::string content, ContentKey(files, stamp));
  return DeriveOnce(Root() + content, recipe, [&]() -> absl::StatusOr<Converted> {
    ABSL_ASSIGN_OR_RETURN(Converted converted, convert());
    if (StampOf(files).digest == stamp.digest) return converted;
    return absl::AbortedError(absl::StrCat(files[0], ": the data changed while it was read"));
  });
}

absl::StatusOr<Converted> ConvertOnce(std::string_view recipe, Conversion convert) {
  return DeriveOnce(Root() + "pinned", recipe, convert);
}

absl::StatusOr<Converted> DeriveOnce(const std::string& folder, std::string_view recipe,
                                     Conversion derive) {
  if (folder.empty()) return derive();
  const std::string own = absl::StrCat(folder, "/", Key(recipe));
  if (std::optional<Converted> kept = Open(own)) return *std::move(kept);
  ABSL_ASSIGN_OR_RETURN(Converted derived, derive());
  return Keep(std::move(derived), own);
}

}  // namespace ablate
