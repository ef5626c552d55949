#include "base/text/rows.h"

#include "absl/strings/str_cat.h"
#include "base/names.h"
#include "base/text/unicode.h"

namespace ablate {

absl::Status LineError(std::string_view file, int64_t line, std::string_view cause) {
  return absl::InvalidArgumentError(absl::StrCat(file, ":", line, ": ", cause));
}

absl::StatusOr<size_t> FindColumn(std::span<const std::string> names, std::string_view column) {
  std::vector<size_t> places;
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i] == column) places.push_back(i);
  }
  if (places.empty()) {
    const std::string wanted = LowerCase(CleanValue(column));
    for (size_t i = 0; i < names.size(); ++i) {
      if (LowerCase(CleanValue(names[i])) == wanted) places.push_back(i);
    }
  }
  if (places.empty()) return absl::NotFoundError(UnknownName("column", column, names));
  if (places.size() == 1) return places[0];
  return absl::InvalidArgumentError(absl::StrCat("columns ", places[0] + 1, " and ", places[1] + 1,
                                                 " are both named '", column, "'; rename one"));
}

}  // namespace ablate
