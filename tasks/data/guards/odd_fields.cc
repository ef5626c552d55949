#include <algorithm>

#include "absl/strings/str_cat.h"
#include "tasks/data/formats/formats.h"
#include "tasks/data/guards/guards.h"

namespace ablate {
namespace {

// As a list, or as a table's cell holds one.
bool HoldsIds(const std::vector<std::string>& cell) {
  return (cell.size() > 1 || cell[0].starts_with('[')) &&
         std::ranges::all_of(cell, [](const std::string& value) {
           return value.find_first_not_of("[]0123456789, \n") == std::string::npos;
         });
}

}  // namespace

void OddFields::Add(const DataRow& row) {
  ++rows_;
  for (size_t i = 0; i < std::min(row.cells.size(), counts_.size()); ++i) {
    const std::vector<std::string>& cell = row.cells[i];
    if (cell.empty() || cell[0].empty()) continue;
    counts_[i].printed += LooksLikeJson(cell[0]) ? 1 : 0;
    counts_[i].ids += HoldsIds(cell) ? 1 : 0;
    counts_[i].copies += i > 0 && cell == row.cells[0] ? 1 : 0;
  }
}

void OddFields::AddNotes(std::string_view file, std::vector<Note>& notes) const {
  for (size_t i = 0; i < counts_.size(); ++i) {
    const auto note = [&](const char* code, int64_t count, std::string_view oddity) {
      if (2 * count <= rows_) return;
      notes.push_back(Note::Inform(code, absl::StrCat(file, ": in ", count, " of ", rows_,
                                                      " rows '", names_[i], "' ", oddity)));
    };
    note("printed_field", counts_[i].printed,
         "is a list or an object in print, and was read with its brackets and keys; JSON Lines and "
         "Parquet keep such a field's parts apart");
    note("ids_as_text", counts_[i].ids,
         "is a list of numbers, and was read as their digits; `tokenizer: tokens` reads ids");
    note("copied_field", counts_[i].copies, absl::StrCat("is the same as '", names_[0], "'"));
  }
}

}  // namespace ablate
