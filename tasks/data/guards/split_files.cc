#include <sys/stat.h>

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tasks/data/formats/formats.h"
#include "tasks/data/guards/guards.h"

namespace ablate {
namespace {

using Files = std::vector<DataFile>;
using Identity = std::pair<dev_t, ino_t>;  // the same by any path or link

Identity IdentityOf(const DataFile& file) {
  struct stat info{};
  stat(file.path.c_str(), &info);
  return {info.st_dev, info.st_ino};
}

// Those of `files` that are among `others`.
Files Shared(const Files& files, const Files& others) {
  std::set<Identity> identities;
  for (const DataFile& other : others) identities.insert(IdentityOf(other));
  Files shared;
  std::ranges::copy_if(files, std::back_inserter(shared),
                       [&](const DataFile& file) { return identities.contains(IdentityOf(file)); });
  return shared;
}

}  // namespace

std::string SeparateSplits(std::array<Files, 3>& splits, std::vector<Note>& notes) {
  std::string trained_on;
  for (auto [from, other] : {std::pair(kValidationPart, kTestPart),
                             {kTrainPart, kTestPart},
                             {kTrainPart, kValidationPart}}) {
    const Files shared = splits[other].empty() ? Files() : Shared(splits[from], splits[other]);
    if (shared.empty()) continue;
    const bool involves_train = from == kTrainPart;
    const auto can_spare = [&](DataPart part) {
      const Files own = Shared(splits[part], shared);
      return own.size() < splits[part].size() && std::ranges::none_of(own, &DataFile::named);
    };
    if (!can_spare(from)) std::swap(from, other);
    if (!can_spare(from)) {
      if (involves_train) trained_on = shared[0].path;
      continue;
    }
    std::set<Identity> leaving;
    for (const DataFile& file : shared) leaving.insert(IdentityOf(file));
    std::erase_if(splits[from],
                  [&](const auto& file) { return leaving.contains(IdentityOf(file)); });
    notes.push_back(Note::Inform(
        "file_in_two_splits",
        absl::StrCat(
            "left ", FileName(shared[0].path),
            shared.size() > 1 ? absl::StrCat(" and ", shared.size() - 1, " more files") : "",
            " out of ", kDataPartNames[from], ", for being in the ", kDataPartNames[other],
            " split")));
  }
  return trained_on;
}

}  // namespace ablate
