#ifndef TASKS_DATA_GUARDS_GUARDS_H_
#define TASKS_DATA_GUARDS_GUARDS_H_

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/note.h"
#include "base/text/rows.h"
#include "tasks/data/document_list.h"
#include "tasks/data/file_lists.h"
#include "tasks/data/parts.h"
#include "tasks/data/source.h"

// Checks for data that can be read, but that would give a misleading score.
namespace ablate {

// Takes a file that is in two splits out of the one that only found it, with a note. Returns a file
// that remains both in train and in a held-out split, or nothing.
std::string SeparateSplits(std::array<std::vector<DataFile>, 3>& splits, std::vector<Note>& notes);

// Gives each training file to the split that its name or its folder speaks of, as in
// test-00000.parquet. Files that were named one by one stay, unless `even_if_named`.
absl::Status SortIntoSplits(std::array<std::vector<DataFile>, 3>& splits, bool even_if_named,
                            std::vector<Note>& notes);

// Takes the padding out of a split's rows of token ids, as it is trivial to predict. `found` is the
// id that pads the other splits, if that is known yet.
absl::Status RemovePadding(const DataSource& source, DataPart part, std::optional<int32_t>& found,
                           Documents& rows, std::vector<Note>& notes);

// A decoded text without the <pad> or [PAD] at its ends.
std::string_view WithoutPadTokens(std::string_view text);

// Watches a file's rows for fields that are read as text, but that most likely are not.
class OddFields {
 public:
  OddFields(const Fields& fields, bool running_text)
      : fields_(fields), running_text_(running_text), counts_(fields.paths.size()) {}

  void Add(const DataRow& row);

  // Of each field that is odd in most rows: a note, or an error if it is surely not what was meant
  // and the user has not `insisted`.
  absl::Status Judge(std::string_view file, bool insisted, std::vector<Note>& notes) const;

 private:
  struct Counts {
    int64_t json = 0;     // lists or objects in JSON
    int64_t printed = 0;  // those as Python prints them, and chats in either way
    int64_t ids = 0;
    int64_t copies = 0;     // of the first field
    int64_t giveaways = 0;  // answers that are the last item of the first field
  };

  const Fields& fields_;
  bool running_text_;
  std::vector<Counts> counts_;
  int64_t rows_ = 0;
};

}  // namespace ablate

#endif  // TASKS_DATA_GUARDS_GUARDS_H_
