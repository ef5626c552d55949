#include <algorithm>
#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "tasks/data/documents.h"

namespace ablate {
namespace {

// Of a list, which in a table is "1 2 3" or "[1, 2, 3]". pandas may have made them 1.0.
std::vector<std::string_view> ItemsOf(std::span<const std::vector<std::string>> cells) {
  std::vector<std::string_view> items;
  for (const std::vector<std::string>& cell : cells) {
    for (const std::string& value : cell) {
      for (const std::string_view word :
           absl::StrSplit(value, absl::ByAnyChar("[], \n"), absl::SkipEmpty())) {
        items.push_back(absl::StripSuffix(absl::StripSuffix(word, ".0"), "."));
      }
    }
  }
  return items;
}

// Takes out the items that a `mask` of their length hides.
void ApplyMask(std::span<const std::string_view> mask, std::vector<std::string_view>& items) {
  size_t kept = 0;
  for (size_t i = 0; i < items.size(); ++i) {
    if (bool shown = true; !absl::SimpleAtob(mask[i], &shown) || shown) items[kept++] = items[i];
  }
  items.resize(kept);
}

bool IsPaddingItem(std::string_view item) {
  int64_t id = 0;
  return absl::SimpleAtoi(item, &id) && IsPaddingMark(id);
}

}  // namespace

absl::StatusOr<Documents> ReadTokenFiles(const DataSource& source, DataPart part,
                                         std::span<const std::string> fields, int64_t vocabulary,
                                         std::vector<Note>& notes) {
  const std::string out_of_range =
      absl::StrCat(" is not an id from 0 to ", vocabulary - 1,
                   vocabulary < kMaxVocabulary ? ", which is what `vocabulary` allows" : "");
  Fields wanted = source.FieldsOr(fields, "input_ids");
  std::string_view prefix = wanted.paths[0];
  const bool is_input = absl::ConsumeSuffix(&prefix, "input_ids");
  if (wanted.paths.size() == 1 && source.removes_padding) {
    wanted.paths.push_back(absl::StrCat(is_input ? prefix : "", "attention_mask"));
    wanted.optional = 1;
  }
  DocumentWriter writer;
  size_t hidden = 0;
  for (const DataFile& listed : source.files[part]) {
    ABSL_ASSIGN_OR_RETURN(const OpenedFile file,
                          source.Open(listed.path, Reading::Use::kIds, wanted, notes));
    const auto add_record = [&](const DataRow& row) {
      std::vector<std::string_view> items = ItemsOf(std::span(row.cells).first(wanted.required()));
      const std::vector<std::string_view> mask =
          ItemsOf(std::span(row.cells).last(wanted.optional));
      if (mask.size() == items.size()) {
        ApplyMask(mask, items);
        hidden += mask.size() - items.size();
      } else if (is_input && !mask.empty()) {
        return file.place().Error(
            row.line,
            absl::StrCat("it has ", items.size(), " ids, and an attention_mask of ", mask.size()));
      }
      while (!items.empty() && IsPaddingItem(items.back())) items.pop_back();
      items.erase(items.begin(), std::ranges::find_if_not(items, IsPaddingItem));
      std::vector<int32_t> ids;
      for (const std::string_view item : items) {
        int32_t& id = ids.emplace_back();
        if (absl::SimpleAtoi(item, &id) && id >= 0 && id < vocabulary) continue;
        return file.place().Error(row.line, absl::StrCat("'", item, "'", out_of_range));
      }
      writer.AddIds(ids);
      return absl::OkStatus();
    };
    const auto add_block = [&](std::span<const int32_t> ids, bool starts) {
      writer.AddIds(ids, starts);
    };
    ABSL_RETURN_IF_ERROR(ContentOf(file.reading.format) == Content::kIds
                             ? ForEachIdBlock(file, vocabulary, out_of_range, add_block)
                             : file.ForEachRow(add_record));
  }
  if (hidden > 0) {
    notes.push_back(
        Note::Inform("padding", absl::StrCat("left out the ", hidden, " ", kDataPartNames[part],
                                             " ids that attention_mask hides")));
  }
  return writer.Finish();
}

}  // namespace ablate
