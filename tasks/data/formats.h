#ifndef TASKS_DATA_FORMATS_H_
#define TASKS_DATA_FORMATS_H_

#include <optional>
#include <string>
#include <string_view>

#include "tasks/data/public_sets.h"

namespace ablate {

// In lower case, with its dot, and without ".gz" or ".zst".
std::string Extension(std::string_view path);

// kDetect if the name says nothing.
DataFormat FormatOfName(std::string_view path);

inline bool HoldsRecords(DataFormat format) {
  return format == DataFormat::kDelimited || format == DataFormat::kJson ||
         format == DataFormat::kParquet;
}

bool IsParquet(std::string_view bytes);

// What to do with a file of a binary kind that is not read, or nothing.
std::string_view AdviceOnSignature(std::string_view bytes);

// The split that a file's or a folder's name speaks of, as "20news-bydate-test" does.
std::optional<DataPart> PartOfName(std::string_view name);

// Whether it has the outline of a list or an object, as JSON or Python prints them.
bool LooksLikeJson(std::string_view text);

// Whether its first lines are each a JSON object.
bool IsJsonLines(std::string_view text);

}  // namespace ablate

#endif  // TASKS_DATA_FORMATS_H_
