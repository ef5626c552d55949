#include "tasks/data/cache/converted.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>
#include <future>
#include <map>
#include <optional>
#include <utility>

#include "absl/crc/crc32c.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "base/files.h"
#include "base/sha256.h"
#include "tasks/data/cache/cache.h"
#include "tasks/data/cache/parallel.h"

namespace ablate {

const char* DataSourceHash();  // from the build

namespace {

constexpr int64_t kMinKeptBytes = 2 << 20;
constexpr int64_t kMaxAlwaysCheckedBytes = 64 << 20;
constexpr int64_t kIndexBytes = 4 << 10;  // roughly
constexpr size_t kHashedPieceBytes = 16 << 20;

std::string Key(std::string_view description) {
  return Sha256(absl::StrCat(DataSourceHash(), description)).substr(0, 32);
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

Json Checksums(std::span<const SharedText> sections) {
  Json::Array sums;
  for (const SharedText& section : sections) {
    sums.emplace_back(absl::StrCat(section.size(), " ", absl::ComputeCrc32c(section.view())));
  }
  return sums;
}

std::string Seal(const Json& index, const std::string& folder) {
  return Key(folder.substr(folder.rfind('/')) + index.Compact());
}

// Every worker opens an entry, so a large one is read through only when this has changed.
std::string CheckOf(const Stamp& stamp) {
  return absl::StrCat(stamp.digest, absl::ToUnixSeconds(absl::Now()) / 3600);
}

// Absent if the entry is missing or damaged. The time of its index is that of its last use.
std::optional<Converted> OpenEntry(const std::string& folder) {
  const std::string index_path = folder + "/index.json";
  const Json sealed = Json::Parse(ReadFile(index_path).value_or("")).value_or(Json());
  const Json& index = sealed["index"];
  if (sealed["seal"] != Json(Seal(index, folder))) return std::nullopt;
  Converted entry{.facts = index["facts"], .folder = folder};
  for (const Json& note : *index["notes"].array()) {
    entry.notes.push_back(
        {*note["code"].string(), static_cast<Severity>(*note["severity"].integer()),
         static_cast<NoteScope>(*note["scope"].integer()), *note["text"].string()});
  }
  std::vector<std::string> paths;
  while (paths.size() < index["checksums"].array()->size()) {
    paths.push_back(absl::StrCat(folder, "/", paths.size()));
    const auto section = SharedText::OfFile(paths.back(), /*lock=*/true);
    if (!section.ok()) return std::nullopt;
    entry.sections.push_back(*section);
  }
  const Stamp stamp = StampOf(paths);
  const bool large = stamp.bytes > kMaxAlwaysCheckedBytes;
  const std::string check = CheckOf(stamp);
  if (!large || ReadFile(folder + "/checked").value_or("") != check) {
    if (Checksums(entry.sections) != index["checksums"]) return std::nullopt;
    if (large) WriteFileAtomically(folder + "/checked", check).IgnoreError();
  }
  utimensat(AT_FDCWD, index_path.c_str(), nullptr, 0);
  return entry;
}

// Held to write or delete entries.
FileLock LockEntries() {
  std::error_code error;
  std::filesystem::create_directories(EntriesFolder(), error);
  return FileLock(EntriesFolder() + "/.lock");
}

std::string SealedIndex(const Converted& entry, const std::string& folder) {
  Json::Array notes;
  for (const Note& note : entry.notes) {
    notes.emplace_back(Json::Object{{"code", note.code},
                                    {"severity", static_cast<int>(note.severity)},
                                    {"scope", static_cast<int>(note.scope)},
                                    {"text", note.text}});
  }
  const Json index = Json::Object{
      {"checksums", Checksums(entry.sections)}, {"notes", notes}, {"facts", entry.facts}};
  return Json(Json::Object{{"seal", Seal(index, folder)}, {"index", index}}).Compact();
}

absl::Status WriteEntryFiles(const Converted& entry, const std::string& folder) {
  std::vector<std::string> paths;
  std::map<std::string, std::string_view> files;
  for (const SharedText& section : entry.sections)
    files[paths.emplace_back(absl::StrCat(folder, "/", paths.size()))] = section.view();
  std::future<std::string> index =
      std::async(std::launch::async, [&] { return SealedIndex(entry, folder); });
  ABSL_RETURN_IF_ERROR(WriteFilesAtomically(files));
  if (const Stamp stamp = StampOf(paths); stamp.bytes > kMaxAlwaysCheckedBytes)
    WriteFileAtomically(folder + "/checked", CheckOf(stamp)).IgnoreError();
  return WriteFileAtomically(folder + "/index.json", index.get());
}

// An error only if the cache is full and the entry is too large for each process to hold.
absl::Status WriteEntry(const Converted& entry, const std::string& folder) {
  int64_t bytes = kIndexBytes;
  for (const SharedText& section : entry.sections) bytes += std::ssize(section.view());
  absl::Status status = MakeRoom(bytes, folder);
  if (status.ok()) {
    const absl::Status written = WriteEntryFiles(entry, folder);
    if (absl::IsResourceExhausted(written)) status = CacheFullError(written.message());
  }
  return bytes < kMinKeptBytes ? absl::OkStatus() : status;
}

// The key of the files' content. They are read only if their stamp is new.
absl::StatusOr<std::string> ContentKey(std::span<const std::string> files, const Stamp& stamp) {
  std::error_code error;
  std::string paths;
  for (const std::string& file : files) {
    absl::StrAppend(&paths, std::filesystem::absolute(file, error).lexically_normal().string(),
                    "\n");
  }
  const std::string memo_folder = absl::StrCat(EntriesFolder(), "/stamps/", Key(paths));
  const Json memo = OpenEntry(memo_folder).value_or(Converted()).facts;
  const std::string* known = memo["content"].string();
  if (memo["stamp"] == Json(stamp.digest)) return *known;

  std::string hashes;
  for (const std::string& file : files) {
    ABSL_ASSIGN_OR_RETURN(const SharedText content, SharedText::OfFile(file));
    std::vector<std::string> pieces(content.size() / kHashedPieceBytes + 1);
    ParallelFor(pieces.size(), [&](size_t i) {
      pieces[i] = Sha256(content.view().substr(i * kHashedPieceBytes, kHashedPieceBytes));
    });
    absl::StrAppend(&hashes, absl::StrJoin(pieces, ""), "\n");
  }
  std::string key = Key(hashes);
  const FileLock lock = LockEntries();
  if (known != nullptr && *known != key)
    DeleteEntriesIn(absl::StrCat(EntriesFolder(), "/", *known));
  const Json fresh = Json::Object{{"stamp", stamp.settled ? stamp.digest : ""}, {"content", key}};
  ABSL_RETURN_IF_ERROR(WriteEntry({.facts = fresh}, memo_folder));
  return key;
}

}  // namespace

absl::StatusOr<Converted> ConvertOnce(std::string_view recipe, std::span<const std::string> files,
                                      Conversion convert) {
  const Stamp stamp = StampOf(files);
  if (stamp.bytes < kMinKeptBytes) return convert();
  ABSL_ASSIGN_OR_RETURN(const std::string content, ContentKey(files, stamp));
  return DeriveOnce(EntriesFolder() + "/" + content, recipe, [&]() -> absl::StatusOr<Converted> {
    ABSL_ASSIGN_OR_RETURN(Converted converted, convert());
    if (StampOf(files).digest == stamp.digest) return converted;
    return absl::AbortedError(absl::StrCat(files[0], ": the data changed while it was read"));
  });
}

absl::StatusOr<Converted> ConvertOnce(std::string_view recipe, Conversion convert) {
  return DeriveOnce(EntriesFolder() + "/pinned", recipe, convert);
}

absl::StatusOr<Converted> DeriveOnce(const std::string& folder, std::string_view recipe,
                                     Conversion derive) {
  if (folder.empty()) return derive();
  const std::string own = absl::StrCat(folder, "/", Key(recipe));
  if (std::optional<Converted> kept = OpenEntry(own)) return *std::move(kept);
  ABSL_ASSIGN_OR_RETURN(Converted derived, derive());
  const FileLock lock = LockEntries();
  if (std::optional<Converted> kept = OpenEntry(own))
    return *std::move(kept);  // by another process
  ABSL_RETURN_IF_ERROR(WriteEntry(derived, own));
  return OpenEntry(own).value_or(std::move(derived));
}

}  // namespace ablate
