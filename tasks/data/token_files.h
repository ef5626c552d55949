#ifndef TASKS_DATA_TOKEN_FILES_H_
#define TASKS_DATA_TOKEN_FILES_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tasks/data/documents.h"

namespace ablate {

inline constexpr int64_t kMaxVocabulary = 1 << 20;

// One split's token ids, each an int32_t, with `starts` in bytes. They come from bare uint16 (as
// nanoGPT writes them), llm.c's shards, .npy, or lists in the `fields` of records (`input_ids` if
// none are given). Each must be below `vocabulary`; `largest` is raised to the largest.
absl::StatusOr<Documents> ReadTokenFiles(const DataSource& source, DataPart part,
                                         std::span<const std::string> fields, int64_t vocabulary,
                                         int64_t& largest, std::vector<std::string>& notes);

}  // namespace ablate

#endif  // TASKS_DATA_TOKEN_FILES_H_
