#ifndef TASKS_DATA_GUARDS_OVERLAP_H_
#define TASKS_DATA_GUARDS_OVERLAP_H_

// What is held out is never trained on, and what is tested is never tuned on. With `overlap: keep`
// these functions only measure.

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "base/note.h"
#include "tasks/data/document_list.h"
#include "tasks/data/example_list.h"
#include "tasks/data/source.h"

namespace ablate {

// Takes out of the split `from` the documents, long lines and passages that `others` have too. A
// passage that recurs in those, as a licence or a prompt does, leaves them as well.
absl::Status SeparateTexts(const DataSource& source, bool ids, DataPart from,
                           std::span<const DataPart> others, std::array<Documents, 3>& parts,
                           std::vector<Note>& notes);

// Takes out of train the examples that validation or test has too, and out of validation those
// that test has: with the same texts but for case, spacing and order, or with long passages in
// common.
absl::Status SeparateExamples(const DataSource& source, bool labels,
                              std::array<ExampleList, 3>& parts, std::vector<Note>& notes);

// An error if under a tenth of a split is left.
absl::Status RequireEnoughLeft(const DataSource& source, DataPart part, size_t left, size_t before);

}  // namespace ablate

#endif  // TASKS_DATA_GUARDS_OVERLAP_H_
