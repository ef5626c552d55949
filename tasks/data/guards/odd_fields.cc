#include <algorithm>

#include "absl/strings/match.h"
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

bool IsPrinted(std::string_view value) {
  const std::string_view start = value.substr(value.find_first_not_of("[{ \t\n"));
  return start.starts_with('\'') ||
         (absl::StrContains(value, "\"role\"") && absl::StrContains(value, "\"content\"")) ||
         (absl::StrContains(value, "\"from\"") && absl::StrContains(value, "\"value\""));
}

}  // namespace

void OddFields::Add(const DataRow& row) {
  ++rows_;
  for (size_t i = 0; i < std::min(row.cells.size(), counts_.size()); ++i) {
    const std::vector<std::string>& cell = row.cells[i];
    if (cell.empty() || cell[0].empty()) continue;
    if (LooksLikeJson(cell[0])) ++(IsPrinted(cell[0]) ? counts_[i].printed : counts_[i].json);
    counts_[i].giveaways += i >= fields_.texts && row.cells[0].size() > 1 &&
                                    cell[0] == row.cells[0].back() && !HoldsIds(row.cells[0])
                                ? 1
                                : 0;
    counts_[i].ids += HoldsIds(cell) ? 1 : 0;
    counts_[i].copies += i > 0 && cell == row.cells[0] ? 1 : 0;
  }
}

absl::Status OddFields::Judge(std::string_view file, bool insisted,
                              std::vector<Note>& notes) const {
  absl::Status status;
  for (size_t i = 0; i < counts_.size(); ++i) {
    const auto judge = [&](const char* code, int64_t count, bool is_wrong,
                           std::string_view oddity) {
      if (2 * count <= rows_) return;
      const std::string text =
          absl::StrCat(": in ", count, " of ", rows_, " rows '", fields_.paths[i], "' ", oddity);
      notes.push_back(Note::Inform(code, absl::StrCat(FileName(file), text)));
      if (!is_wrong || insisted) return;
      status.Update(absl::InvalidArgumentError(absl::StrCat(
          file, text, ". To read it as it stands, state the file's `format` under `data`")));
    };
    const Counts& counts = counts_[i];
    judge("printed_field", counts.printed, true,
          "is a list, an object or a chat in print, brackets and all; JSON Lines and Parquet keep "
          "such a field's parts apart");
    judge("printed_field", counts.json, false, "is JSON, and was read with its brackets and keys");
    judge("ids_as_text", counts.ids, running_text_,
          "is a list of numbers, of which the digits would be the text; `tokenizer: tokens` reads "
          "ids");
    judge("copied_field", counts.copies, false,
          absl::StrCat("is the same as '", fields_.paths[0], "'"));
    judge("answer_in_text", counts.giveaways, true,
          absl::StrCat("is the last item of '", fields_.paths[0], "', which gives it away"));
  }
  return status;
}

}  // namespace ablate
