#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "tasks/data/guards/guards.h"

namespace ablate {
namespace {

constexpr double kMinNotedOverlap = 0.02;
constexpr size_t kProbes = 1024;  // places in the held-out text
constexpr size_t kStride = 64;    // between the passages of the other text that are looked up
constexpr size_t kPassageBytes = 128;
constexpr size_t kPassageIds = 48;
constexpr size_t kMinLineBytes = 40;  // shorter ones, such as headings, recur innocently

// The line or record around `at`, or nothing if it is long enough to be found by its passages.
std::string_view Around(std::string_view text, size_t at, std::string_view ends) {
  constexpr size_t kReach = 1024;
  const size_t from = at - std::min(at, kReach);
  const std::string_view near = text.substr(from, 2 * kReach);
  const size_t begin = at == from ? std::string_view::npos : near.find_last_of(ends, at - from - 1);
  const size_t end = near.find_first_of(ends, at - from);
  if ((begin == std::string_view::npos && from > 0) ||
      (end == std::string_view::npos && from + near.size() < text.size()))
    return {};
  return near.substr(begin + 1, end - (begin + 1));
}

template <typename Visit>
void ForEachPiece(std::string_view text, char end, const Visit& visit) {
  for (size_t begin = 0; begin < text.size();) {
    const size_t size = std::min(text.find(end, begin), text.size()) - begin;
    visit(text.substr(begin, size));
    begin += size + 1;
  }
}

// Estimates the share of `held_out` that occurs word for word in `other`: in a long passage, a long
// line or a whole record. One pass over `other`.
double SharedShare(std::string_view held_out, std::string_view other, bool ids) {
  if (held_out.empty() || other.empty()) return 0;
  const size_t unit = ids ? sizeof(int32_t) : 1;
  const size_t passage = ids ? kPassageIds * unit : kPassageBytes;
  const std::array<char, 2> ends = {kDocumentSeparator, '\n'};
  const bool has_records = !ids && other.find(kDocumentSeparator) != std::string_view::npos;

  // A probe has a passage at each offset within a stride, so one of them lines up with a copy.
  std::vector<std::vector<std::string_view>> probes(kProbes);
  absl::flat_hash_map<std::string_view, bool> found;
  for (size_t i = 0; i < kProbes; ++i) {
    const size_t at = held_out.size() / unit * i / kProbes * unit;
    if (held_out.size() >= passage + kStride) {
      const size_t first = std::min(at, held_out.size() - passage - kStride);
      for (size_t shift = 0; shift < kStride; shift += unit) {
        probes[i].push_back(held_out.substr(first + shift, passage));
      }
    }
    if (!ids) {
      const std::string_view line = Around(held_out, at, {ends.data(), 2});
      if (line.size() >= kMinLineBytes) probes[i].push_back(line);
      const std::string_view record = has_records ? Around(held_out, at, {ends.data(), 1}) : "";
      if (!record.empty()) probes[i].push_back(record);
    }
    for (const std::string_view piece : probes[i]) found[piece] = false;
  }
  if (held_out.size() < passage + kStride && held_out.size() >= kMinLineBytes &&
      other.find(held_out) != std::string_view::npos) {
    return 1;
  }

  const auto look_up = [&found](std::string_view piece) {
    if (const auto entry = found.find(piece); entry != found.end()) entry->second = true;
  };
  for (size_t at = 0; at + passage <= other.size(); at += kStride)
    look_up(other.substr(at, passage));
  if (!ids) {
    ForEachPiece(other, kDocumentSeparator, [&](std::string_view record) {
      if (has_records) look_up(record);
      ForEachPiece(record, '\n', look_up);
    });
  }
  const auto shared = std::ranges::count_if(probes, [&](const auto& pieces) {
    return std::ranges::any_of(pieces, [&](std::string_view piece) { return found[piece]; });
  });
  return static_cast<double>(shared) / kProbes;
}

}  // namespace

void NoteOverlap(const std::array<SharedText, 3>& parts, bool ids, std::vector<Note>& notes) {
  for (const auto& [part, other] : {std::pair(kTestPart, kTrainPart),
                                    {kValidationPart, kTrainPart},
                                    {kTestPart, kValidationPart}}) {
    const double share = SharedShare(parts[part].view(), parts[other].view(), ids);
    if (share < kMinNotedOverlap) continue;
    notes.push_back(Note::Inform(
        "overlap",
        absl::StrCat("about ", std::lround(100 * share), "% of the ", kDataPartNames[part],
                     " text also occurs word for word in ", kDataPartNames[other],
                     other == kTrainPart ? ", so its score rewards memorising"
                                         : ", so tuning flatters its score")));
  }
}

void NoteOverlap(const std::array<ExampleList, 3>& parts, std::vector<Note>& notes) {
  for (const DataPart other : {kTrainPart, kValidationPart}) {
    const std::vector<uint64_t> hashes = parts[other].SortedDistinctHashes();
    for (const DataPart part : {kValidationPart, kTestPart}) {
      if (part == other) continue;
      const ExampleList& rows = parts[part];
      int64_t shared = 0;
      for (int64_t i = 0; i < rows.size(); ++i) {
        shared += std::ranges::binary_search(hashes, rows.TextHash(i)) ? 1 : 0;
      }
      if (shared == 0) continue;
      notes.push_back(Note::Inform(
          "overlap", absl::StrCat(shared, " of ", rows.size(), " ", kDataPartNames[part],
                                  " rows also occur in ", kDataPartNames[other])));
    }
  }
}

}  // namespace ablate
