#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/text/unicode.h"
#include "tasks/data/guards/overlap.h"
#include "tasks/data/guards/passage_index.h"

namespace ablate {
namespace {

// Examples from one template share shorter passages, and more of them than running text does.
constexpr size_t kExamplePassageCharacters = 128;
constexpr size_t kMinSharedBytes = 320;

auto TextsOf(const ExampleList& examples, int64_t index) {
  const std::string_view lines = examples.Texts(index);
  return absl::StrSplit(lines.substr(0, lines.size() - 1), '\n');
}

// The same whatever the texts' order, letter case, spacing and closing punctuation.
uint64_t LooseHash(const ExampleList& examples, int64_t index) {
  uint64_t hash = 0;
  for (const std::string_view text : TextsOf(examples, index)) {
    const std::string folded = FoldText(text);
    const size_t last = folded.find_last_not_of(".!?");
    hash += std::hash<std::string_view>()(
        std::string_view(folded).substr(0, last == std::string::npos ? last : last + 1));
  }
  return hash;
}

std::vector<uint64_t> SortedLooseHashes(std::span<const ExampleList> lists) {
  std::vector<uint64_t> hashes;
  for (const ExampleList& examples : lists) {
    for (int64_t i = 0; i < examples.size(); ++i) hashes.push_back(LooseHash(examples, i));
  }
  std::ranges::sort(hashes);
  return hashes;
}

// What recurs among the held-out texts is their prompt, and does not count.
bool SharesPassages(PassageIndex& index, std::string_view text) {
  if (text.size() < kMinSharedBytes) return false;
  Stretches all;
  Stretches recurring;
  index.Find([text](PassageScanner& scanner) { scanner.Scan(text); },
             [&](const Excerpt& excerpt, bool recurs) {
               all.Add(excerpt.text);
               if (recurs && excerpt.kind == Excerpt::Kind::kPassage) recurring.Add(excerpt.text);
             });
  return all.bytes() - recurring.bytes() >= kMinSharedBytes;
}

absl::StatusOr<std::vector<bool>> FindCopies(const ExampleList& examples,
                                             std::span<const ExampleList> held_out) {
  const auto feed = [held_out](PassageScanner& scanner) {
    for (const ExampleList& list : held_out) {
      for (int64_t i = 0; i < list.size(); ++i) {
        for (const std::string_view text : TextsOf(list, i)) {
          if (text.size() >= kMinSharedBytes) scanner.Scan(text);
        }
      }
    }
  };
  size_t bytes = examples.prose().size();
  for (const ExampleList& list : held_out) bytes += list.prose().size();
  ABSL_ASSIGN_OR_RETURN(
      PassageIndex index,
      PassageIndex::Of(PassageRule::For(false, kExamplePassageCharacters, bytes), {{feed}}));
  const std::vector<uint64_t> hashes = SortedLooseHashes(held_out);
  std::vector<bool> copies(examples.size());
  for (int64_t i = 0; i < examples.size(); ++i) {
    const auto texts = TextsOf(examples, i);
    copies[i] = std::ranges::binary_search(hashes, LooseHash(examples, i)) ||
                std::all_of(texts.begin(), texts.end(),
                            [&](std::string_view text) { return SharesPassages(index, text); });
  }
  return copies;
}

void NoteKeptExamples(const std::array<ExampleList, 3>& parts, std::vector<Note>& notes) {
  for (const DataPart other : {kTrainPart, kValidationPart}) {
    const std::vector<uint64_t> hashes = SortedLooseHashes({&parts[other], 1});
    for (const DataPart part : {kValidationPart, kTestPart}) {
      int64_t shared = 0;
      for (int64_t i = 0; part != other && i < parts[part].size(); ++i) {
        shared += std::ranges::binary_search(hashes, LooseHash(parts[part], i)) ? 1 : 0;
      }
      if (shared == 0) continue;
      notes.push_back(Note::Inform(
          "overlap",
          absl::StrCat(shared, " of ", parts[part].size(), " ", kDataPartNames[part],
                       " rows also occur in ", kDataPartNames[other], ", and are kept")));
    }
  }
}

}  // namespace

absl::Status SeparateExamples(const DataSource& source, bool labels,
                              std::array<ExampleList, 3>& parts, std::vector<Note>& notes) {
  if (source.keeps_overlap) {
    NoteKeptExamples(parts, notes);
    return absl::OkStatus();
  }
  for (const DataPart from : {kTrainPart, kValidationPart}) {
    const ExampleList all = parts[from];
    const std::span<const ExampleList> held_out = std::span(parts).subspan(from + 1);
    if (all.empty() || std::ranges::all_of(held_out, &ExampleList::empty)) continue;
    ABSL_ASSIGN_OR_RETURN(const std::vector<bool> copies, FindCopies(all, held_out));
    const int64_t leaving = std::ranges::count(copies, true);
    if (leaving == 0) continue;
    ABSL_RETURN_IF_ERROR(RequireEnoughLeft(source, from, all.size() - leaving, all.size()));
    ExampleList::Writer writer(labels);
    for (int64_t i = 0; i < all.size(); ++i) {
      if (!copies[i]) writer.Add(all[i]);
    }
    ABSL_ASSIGN_OR_RETURN(parts[from], writer.Finish());
    notes.push_back(Note::Inform(
        "overlap_removed",
        absl::StrCat("left out ", leaving, " of ", all.size(), " ", kDataPartNames[from],
                     " rows, which are also ", from == kTrainPart ? "held out" : "in test")));
  }
  return absl::OkStatus();
}

}  // namespace ablate
