#ifndef TASKS_DATA_FORMATS_H_
#define TASKS_DATA_FORMATS_H_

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

// Whether its first lines are each a JSON object.
bool IsJsonLines(std::string_view text);

}  // namespace ablate

#endif  // TASKS_DATA_FORMATS_H_
