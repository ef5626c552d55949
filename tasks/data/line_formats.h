#ifndef TASKS_DATA_LINE_FORMATS_H_
#define TASKS_DATA_LINE_FORMATS_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "base/text/rows.h"
#include "tasks/data/source.h"

// Examples with one on each line, and no names for their parts.
namespace ablate {

// A label, a space or tab, then the text. A label that a tab ends may hold spaces. A row has the
// text first.
absl::Status ForEachLabelFirstRow(std::string_view text, RowSink sink);

// Whether its first words are too various to be labels.
bool StartsWithProse(std::string_view text);

// Line n of each file makes row n.
absl::Status ForEachAlignedRow(const DataSource& source, std::span<const DataFile> files,
                               std::vector<std::string>& notes, RowSink sink);

}  // namespace ablate

#endif  // TASKS_DATA_LINE_FORMATS_H_
