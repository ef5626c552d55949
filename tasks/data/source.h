#ifndef TASKS_DATA_SOURCE_H_
#define TASKS_DATA_SOURCE_H_

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/text/rows.h"
#include "harness/config/options.h"
#include "tasks/data/public_sets.h"
#include "tasks/data/text_file.h"

namespace ablate {

// The corpora that are compiled in.
inline constexpr std::string_view kAbseilCorpus = "abseil";
inline constexpr std::string_view kAustenCorpus = "austen";

inline constexpr std::array<std::string_view, 3> kDataPartNames = {"train", "validation", "test"};

// What a task's options `data`, `validation_share` and `test_share` ask for.
struct DataSource {
  Node written;               // the `data` option, for errors
  std::string_view built_in;  // its name, if it is compiled in
  const PublicSet* set = nullptr;
  std::array<std::vector<std::string>, 3> files;  // by DataPart: paths, or the set's mirror paths
  std::array<double, 3> shares = {};              // to cut from train, for a part without files
  DataFormat format = DataFormat::kDetect;
  TableStyle style;

  // `folder` is that to which paths are relative.
  static absl::StatusOr<DataSource> FromOptions(const Options& options, const std::string& folder);

  // One of `files`, fetched if need be.
  absl::StatusOr<SharedText> Read(const std::string& file, std::vector<std::string>& notes) const;

  // What to tell the user about the data before it is read.
  std::vector<std::string> Notes() const;
};

// The specs of those three options. `share` is the default of both shares.
std::vector<OptionSpec> DataOptions(std::string_view share);

}  // namespace ablate

#endif  // TASKS_DATA_SOURCE_H_
