#include "results/document/document.h"

#include <algorithm>

namespace ablate {

void DocumentTable::DropEmptyColumns() {
  for (int64_t column = std::ssize(columns) - 1; column >= 0; --column) {
    if (std::ranges::any_of(rows, [&](const auto& row) { return !row[column].text.empty(); })) {
      continue;
    }
    columns.erase(columns.begin() + column);
    for (std::vector<TableCell>& row : rows) row.erase(row.begin() + column);
  }
}

}  // namespace ablate
