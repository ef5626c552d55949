#ifndef TASKS_DATA_GUARDS_GUARDS_H_
#define TASKS_DATA_GUARDS_GUARDS_H_

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/note.h"
#include "base/text/rows.h"
#include "tasks/data/example_list.h"
#include "tasks/data/file_lists.h"
#include "tasks/data/parts.h"

// Checks for data that can be read, but that would give a misleading score.
namespace ablate {

// Takes a file that is in two splits out of the one that only found it, with a note. Returns a file
// that remains both in train and in a held-out split, or nothing.
std::string SeparateSplits(std::array<std::vector<DataFile>, 3>& splits, std::vector<Note>& notes);

// Notes it if the training files that were found include what is named as another split.
void NotePooledSplits(const std::vector<DataFile>& train, std::vector<Note>& notes);

// Notes what any two splits share: passages of running text or of token ids, or examples' texts.
void NoteOverlap(const std::array<SharedText, 3>& parts, bool ids, std::vector<Note>& notes);
void NoteOverlap(const std::array<ExampleList, 3>& parts, std::vector<Note>& notes);

// Padding is trivial to predict, so it lowers every loss. `starts`, of rows, are in bytes.
void NotePadding(std::span<const int32_t> ids, std::span<const uint64_t> starts, DataPart part,
                 std::vector<Note>& notes);

// Watches a file's rows for fields that are read as text, but that most likely are not.
class OddFields {
 public:
  explicit OddFields(std::span<const std::string> names) : names_(names), counts_(names.size()) {}

  void Add(const DataRow& row);

  // One on each field that is odd in most rows.
  void AddNotes(std::string_view file, std::vector<Note>& notes) const;

 private:
  struct Counts {
    int64_t printed = 0;  // lists or objects
    int64_t ids = 0;
    int64_t copies = 0;  // of the first field
  };

  std::span<const std::string> names_;
  std::vector<Counts> counts_;
  int64_t rows_ = 0;
};

}  // namespace ablate

#endif  // TASKS_DATA_GUARDS_GUARDS_H_
