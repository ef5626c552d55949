#include "absl/strings/str_cat.h"
#include "tasks/data/guards/guards.h"

namespace ablate {

void NotePadding(std::span<const int32_t> ids, std::span<const uint64_t> starts, DataPart part,
                 std::vector<Note>& notes) {
  size_t repeats = 0;
  for (size_t i = 0; i < starts.size(); ++i) {
    size_t first = starts[i] / sizeof(int32_t);
    size_t end = i + 1 < starts.size() ? starts[i + 1] / sizeof(int32_t) : ids.size();
    for (; first + 1 < end && ids[end - 1] == ids[end - 2]; --end) ++repeats;
    for (; first + 1 < end && ids[first] == ids[first + 1]; ++first) ++repeats;
  }
  if (20 * repeats <= ids.size()) return;
  notes.push_back(Note::Inform(
      "padding", absl::StrCat(100 * repeats / ids.size(), "% of the ", kDataPartNames[part],
                              " ids are runs of one id at a row's end or start, as padding is; "
                              "they are scored like the rest, so save the rows without padding")));
}

}  // namespace ablate
