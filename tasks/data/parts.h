#ifndef TASKS_DATA_PARTS_H_
#define TASKS_DATA_PARTS_H_

#include <array>
#include <cstdint>
#include <string_view>

namespace ablate {

enum DataPart : uint8_t { kTrainPart, kValidationPart, kTestPart };

inline constexpr std::array<std::string_view, 3> kDataPartNames = {"train", "validation", "test"};
inline constexpr std::array kDataParts = {kTrainPart, kValidationPart, kTestPart};

// Stands between records in a text, and becomes the end token. UTF-8 never has this byte.
inline constexpr char kDocumentSeparator = '\xFF';

}  // namespace ablate

#endif  // TASKS_DATA_PARTS_H_
