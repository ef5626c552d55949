#ifndef TASKS_DATA_FILE_LISTS_H_
#define TASKS_DATA_FILE_LISTS_H_

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace ablate {

struct DataFile {
  std::string path;
  bool named = true;       // as opposed to found in a folder or by a pattern
  std::string class_name;  // if found: the folder that sets it apart from the others
  std::string listed_as;   // if found in a folder: that folder's name
};

// Whether it was found, and its name speaks of no format.
bool IsUnnamedText(const DataFile& file);

// The files that `path` stands for: itself, those in a folder at any depth but for hidden ones, or
// the matches of a pattern with *, ? or [...], where ** is any folders. NotFound if there are none.
// If `prefer_shards` and most bytes are in records or token ids of one extension, only those are
// listed, in order, and `notes` counts the rest. Texts come in a fixed mixed order.
absl::StatusOr<std::vector<DataFile>> ListFiles(const std::string& path, bool prefer_shards,
                                                std::vector<std::string>& notes);

// If one of the folders that gave `files` is a class, having no subfolders, so are the others.
void NameClassesAlike(std::vector<DataFile>& files);

// Takes a file that is in two splits out of the one that only found it, with a note. Returns a file
// that remains both in train and in a held-out split, or nothing.
std::string SeparateSplits(std::array<std::vector<DataFile>, 3>& splits,
                           std::vector<std::string>& notes);

// Notes it if the training files that were found include what is named as another split.
void NotePooledSplits(const std::vector<DataFile>& train, std::vector<std::string>& notes);

}  // namespace ablate

#endif  // TASKS_DATA_FILE_LISTS_H_
