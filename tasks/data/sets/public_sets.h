#ifndef TASKS_DATA_SETS_PUBLIC_SETS_H_
#define TASKS_DATA_SETS_PUBLIC_SETS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "tasks/data/formats/formats.h"
#include "tasks/data/parts.h"

namespace ablate {

struct PublicFile {
  DataPart part;
  std::string_view upstream_path;
  int64_t bytes;
  std::string_view sha256;

  std::string_view name() const { return upstream_path.substr(upstream_path.rfind('/') + 1); }
};

// A data set that suites can name, pinned to a commit of a GitHub repository.
struct PublicSet {
  std::string_view name;
  std::string_view summary;
  std::string_view credit;
  std::string_view licence;
  bool non_commercial = false;
  bool keeps_overlap = false;  // as its published splits have some, and published scores with them
  std::string_view folder;     // in a mirror and in the cache
  std::string_view repository;
  std::string_view commit;
  std::vector<PublicFile> files;

  DataFormat format = DataFormat::kText;
  std::string_view encoding;              // empty for UTF-8
  std::vector<std::string> columns;       // of JSON: the text's, then the answer's
  void (*rearrange)(DataRow&) = nullptr;  // leaves a row with its texts, then its answer

  std::string Address(const PublicFile& file) const;
  std::string MirrorPath(const PublicFile& file) const;  // "folder/name"
};

PublicSet Novels();

// Sorted by name.
const std::vector<PublicSet>& PublicSets();

// Null if there is none.
const PublicSet* FindPublicSet(std::string_view name);

// Whether the cache holds the file, intact.
bool IsCached(const PublicSet& set, const PublicFile& file);

// The file's verified bytes: from the cache, or else from $ABLATE_DATA_MIRROR (a folder or URL) or
// the pinned address, and then cached whole. A cache that cannot be written is only a warning.
// InvalidArgument says what is missing and how to supply it.
absl::StatusOr<std::string> FetchPublicFile(const PublicSet& set, const PublicFile& file);

// The documents of the corpora that are compiled in. Abseil's headers are all for training. Of Jane
// Austen's six novels, Persuasion is for validation and Northanger Abbey for testing. Of every
// twenty of Python's modules, in the order of their names, one is for each.
std::vector<std::string> AbseilHeaders(DataPart part);
std::vector<std::string> AustenNovels(DataPart part);
std::vector<std::string> PythonModules(DataPart part);

}  // namespace ablate

#endif  // TASKS_DATA_SETS_PUBLIC_SETS_H_
