// Files whose names say which split they are.

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tasks/data/formats/formats.h"
#include "tasks/data/guards/guards.h"

namespace ablate {
namespace {

struct SplitName {
  std::optional<DataPart> part;
  std::string_view folder_below;  // the one inside the folder that says so, if any: a class
};

// The words with which all paths start tell no file from another.
size_t CommonStart(std::span<const DataFile> files) {
  std::string_view common = files[0].path;
  for (const DataFile& file : files)
    common = {common.begin(), std::ranges::mismatch(common, file.path).in1};
  return common.find_last_of("/-_. =") + 1;
}

SplitName ReadSplitName(std::string_view path) {
  const std::vector<std::string_view> steps = absl::StrSplit(path, '/', absl::SkipEmpty());
  for (size_t i = 0; i < steps.size(); ++i) {
    if (const auto part = PartOfName(steps[i]))
      return {part, i + 2 < steps.size() ? steps[i + 1] : ""};
  }
  return {};
}

// As test.txt is, and neither test_model.py nor "the test.txt".
bool IsBareSplitName(std::string_view name) {
  const std::string extension = Extension(name);
  const std::string_view stem = name.substr(0, name.find('.'));
  return (extension.empty() || extension == ".txt") &&
         stem.find_first_of("-_ 0123456789") == std::string_view::npos && PartOfName(stem);
}

// Among texts such words are common, and count only where most files have one and some say train.
std::vector<SplitName> ReadSplitNames(std::span<const DataFile> files) {
  std::vector<SplitName> names(files.size());
  if (files.size() < 2) return names;
  const size_t common = CommonStart(files);
  for (size_t i = 0; i < files.size(); ++i)
    names[i] = ReadSplitName(std::string_view(files[i].path).substr(common));
  const bool are_shards = std::ranges::all_of(
      files, [](const DataFile& file) { return FormatOfPath(file.path) != DataFormat::kDetect; });
  const auto named =
      std::ranges::count_if(names, [](const SplitName& name) { return name.part.has_value(); });
  if (are_shards ||
      (3 * named >= 2 * (std::ssize(files) - std::ranges::count_if(files, IsPaperwork)) &&
       std::ranges::count(names, kTrainPart, &SplitName::part) > 0))
    return names;
  for (size_t i = 0; i < files.size(); ++i) {
    if (!IsBareSplitName(FileName(files[i].path))) names[i] = {};
  }
  return names;
}

// Of a folder that is given for a held-out split and holds others too.
void KeepOwnFiles(DataPart part, std::vector<DataFile>& files) {
  const std::vector<SplitName> names = ReadSplitNames(files);
  if (std::ranges::count(names, part, &SplitName::part) == 0) return;
  std::vector<DataFile> own;
  for (size_t i = 0; i < files.size(); ++i) {
    if (!files[i].named && names[i].part.value_or(part) != part) continue;
    own.push_back(files[i]);
    if (names[i].part && PartOfName(files[i].class_name))
      own.back().class_name = names[i].folder_below;
  }
  if (own.size() < files.size()) files = std::move(own);
}

}  // namespace

absl::Status SortIntoSplits(std::array<std::vector<DataFile>, 3>& splits, bool even_if_named,
                            std::vector<Note>& notes) {
  for (const DataPart part : {kValidationPart, kTestPart}) KeepOwnFiles(part, splits[part]);
  const std::vector<DataFile>& all = splits[kTrainPart];
  const std::vector<SplitName> names = ReadSplitNames(all);
  std::array<std::vector<DataFile>, 3> sorted;
  for (size_t i = 0; i < all.size(); ++i) {
    const bool moves = names[i].part && (even_if_named || !all[i].named);
    DataFile& file = sorted[moves ? *names[i].part : kTrainPart].emplace_back(all[i]);
    if (moves && PartOfName(file.class_name)) file.class_name = names[i].folder_below;
  }
  if (std::ranges::any_of(sorted, [&](const auto& files) { return files.size() == all.size(); }))
    return absl::OkStatus();
  if (sorted[kTrainPart].empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat("all its files are named as held-out splits, such as ",
                     sorted[kTestPart][0].path, "; say which to `train` on"));
  }
  splits[kTrainPart] = sorted[kTrainPart];
  for (const DataPart part : {kValidationPart, kTestPart}) {
    if (sorted[part].empty()) continue;
    const size_t more = sorted[part].size() - 1;
    const std::string files = absl::StrCat(
        FileName(sorted[part][0].path), more > 0 ? absl::StrCat(" and ", more, " more files") : "");
    notes.push_back(Note::Inform(
        "split_by_name",
        splits[part].empty()
            ? absl::StrCat("took ", files, " as the ", kDataPartNames[part], " split, by name")
            : absl::StrCat("left ", files, " out of train, for being named as ",
                           kDataPartNames[part])));
    if (splits[part].empty()) splits[part] = sorted[part];
  }
  return absl::OkStatus();
}

}  // namespace ablate
