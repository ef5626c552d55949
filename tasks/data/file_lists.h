#ifndef TASKS_DATA_FILE_LISTS_H_
#define TASKS_DATA_FILE_LISTS_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/note.h"
#include "tasks/data/parts.h"

namespace ablate {

struct DataFile {
  std::string path;
  bool named = true;       // as opposed to found in a folder or by a pattern
  std::string class_name;  // if found: the folder that sets it apart from the others
  std::string listed_as;   // if found in a folder: that folder's name
};

// A README or a licence.
bool IsPaperwork(const DataFile& file);

// Whether it was found, and its name speaks of no format.
bool IsUnnamedText(const DataFile& file);

// The files that `path` stands for: itself, those in a folder at any depth but for hidden ones, or
// the matches of a pattern with *, ? or [...], where ** is any folders. NotFound if there are none.
// If `prefer_shards` and most bytes are in records or token ids of one extension, only those are
// listed, in order, and `notes` counts the rest. Texts come in a fixed mixed order.
absl::StatusOr<std::vector<DataFile>> ListFiles(const std::string& path, bool prefer_shards,
                                                std::vector<Note>& notes);

// If one of the folders that gave `files` is a class, having no subfolders, so are the others.
void NameClassesAlike(std::vector<DataFile>& files);

// The split that a file's or a folder's name speaks of, as "20news-bydate-test" does.
std::optional<DataPart> PartOfName(std::string_view name);

}  // namespace ablate

#endif  // TASKS_DATA_FILE_LISTS_H_
