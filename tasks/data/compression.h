#ifndef TASKS_DATA_COMPRESSION_H_
#define TASKS_DATA_COMPRESSION_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "tasks/data/shared_text.h"

namespace ablate {

bool IsCompressed(std::string_view bytes);

// Unpacks gzip or zstd, and returns anything else as it is. `name` is for errors.
absl::StatusOr<SharedText> Decompress(const SharedText& bytes, std::string_view name);

}  // namespace ablate

#endif  // TASKS_DATA_COMPRESSION_H_
