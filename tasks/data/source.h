#ifndef TASKS_DATA_SOURCE_H_
#define TASKS_DATA_SOURCE_H_

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/config/options.h"
#include "tasks/data/cache/converted.h"
#include "tasks/data/file_lists.h"
#include "tasks/data/sets/public_sets.h"

namespace ablate {

// What a task's options `data`, `validation_share` and `test_share` ask for.
struct DataSource {
  Node written;                                              // the `data` option, for errors
  std::vector<std::string> (*built_in)(DataPart) = nullptr;  // its documents, if it is compiled in
  const PublicSet* set = nullptr;
  std::array<std::vector<DataFile>, 3> files;  // by DataPart; a set's paths are those in a mirror
  std::array<double, 3> shares = {};           // to cut from train, for a part without files
  Reading reading;                             // as far as the user states it
  std::string records;                         // the path to them, if they are nested
  std::string held_out_in_train;               // a file that is named for both, if any
  bool keeps_overlap = false;                  // whether what is held out may stay in train
  bool removes_padding = true;
  std::optional<int32_t> padding_id;  // if the user states it
  std::vector<Note> notes;            // what to tell the user before the data is read

  // `folder` is that to which paths are relative. For `old_rules`, see TaskSetting.
  static absl::StatusOr<DataSource> FromOptions(const Options& options, const std::string& folder,
                                                bool old_rules = false);

  // Whether fields are to be read as they stand, however odd they look.
  bool is_insisted() const { return reading.format != DataFormat::kDetect || reading.old_rules; }

  // The texts that are `given`, or else `fallback`.
  Fields FieldsOr(std::span<const std::string> given, const char* fallback) const;

  // Opens one of `files`, fetched if need be: for `use` of some `fields`, or as plain text.
  absl::StatusOr<OpenedFile> Open(const std::string& file, Reading::Use use, const Fields& fields,
                                  std::vector<Note>& file_notes) const;
  absl::StatusOr<OpenedFile> OpenText(const std::string& file) const;

  // ConvertOnce, for a conversion that depends on `recipe` and on this source.
  absl::StatusOr<Converted> Convert(std::string recipe, Conversion convert) const;
};

// Keeps the first few of notes that many files may each give, and all that do more than inform.
void Abridge(std::vector<Note>& notes);

// The specs of those three options. `share` is the default of both shares.
std::vector<OptionSpec> DataOptions(std::string_view share);

}  // namespace ablate

#endif  // TASKS_DATA_SOURCE_H_
