#ifndef TASKS_DATA_PUBLIC_SETS_H_
#define TASKS_DATA_PUBLIC_SETS_H_

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/text/rows.h"

namespace ablate {

enum class DataFormat : uint8_t {
  kDetect,
  kText,
  kDelimited,
  kJson,
  kLabelFirst,
  kAligned,
  kParquet,
  kTokens,
  kTokens16,
  kTokens32
};

enum DataPart : uint8_t { kTrainPart, kValidationPart, kTestPart };

inline constexpr std::array<std::string_view, 3> kDataPartNames = {"train", "validation", "test"};
inline constexpr std::array kDataParts = {kTrainPart, kValidationPart, kTestPart};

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
  std::string_view folder;  // in a mirror and in the cache
  std::string_view repository;
  std::string_view commit;
  std::vector<PublicFile> files;

  DataFormat format = DataFormat::kText;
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

}  // namespace ablate

#endif  // TASKS_DATA_PUBLIC_SETS_H_
