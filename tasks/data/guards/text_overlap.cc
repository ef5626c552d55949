#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/text/unicode.h"
#include "tasks/data/cache/parallel.h"
#include "tasks/data/guards/overlap.h"
#include "tasks/data/guards/passage_index.h"

namespace ablate {
namespace {

constexpr size_t kPassageCharacters = 96;  // some twenty words
constexpr size_t kPassageIds = 48;
constexpr double kMinNotedShare = 0.02;
// A large split is searched in pieces, which do not depend on the number of threads.
constexpr size_t kPieceBytes = 8 << 20;
constexpr size_t kPieceOverlap = 64 << 10;

using Kind = Excerpt::Kind;

auto FeedOf(const Documents& documents) {
  return [&documents](PassageScanner& scanner) {
    documents.ForEach([&](std::string_view document) { scanner.Scan(document); });
  };
}

// A line that is short, or that recurs among the held-out ones, is a stock phrase and no copy.
bool IsCopy(const Excerpt& excerpt, bool recurs) {
  return excerpt.kind != Kind::kShortLine && (excerpt.kind != Kind::kLine || !recurs);
}

// With the white space that follows, so that none piles up where text is taken out.
std::string_view WithSpaceAfter(std::string_view part, const Documents& whole, bool ids) {
  const char* end = part.end();
  while (!ids && end < whole.text.view().end() && absl::ascii_isspace(*end)) ++end;
  return {part.begin(), end};
}

absl::StatusOr<Documents> Without(const Documents& documents, const Stretches& leaving, bool ids) {
  if (leaving.bytes() == 0) return documents;
  DocumentWriter writer;
  std::span<const std::string_view> gaps = leaving.parts();
  std::string_view due;  // the separator after the last document that was written
  std::string_view separator;
  documents.ForEach([&](std::string_view rest) {
    const bool is_closed = !ids && (rest.ends_with('\n') || rest.ends_with(kDocumentSeparator));
    separator = rest.substr(rest.size() - (is_closed ? 1 : 0));
    rest.remove_suffix(separator.size());
    for (bool started = false; !rest.empty();) {
      while (!gaps.empty() && gaps[0].end() <= rest.begin()) gaps = gaps.subspan(1);
      const bool is_cut = !gaps.empty() && gaps[0].begin() < rest.end();
      const std::string_view kept(rest.begin(),
                                  is_cut ? std::max(gaps[0].begin(), rest.begin()) : rest.end());
      rest = {is_cut ? std::min(gaps[0].end(), rest.end()) : rest.end(), rest.end()};
      if (kept.empty()) continue;
      if (!std::exchange(started, true)) {
        writer.text.Append(std::exchange(due, separator));
        writer.Start();
      }
      writer.text.Append(kept);
    }
  });
  if (writer.text.size() > 0) writer.text.Append(separator);
  return writer.Finish();
}

double ShareOf(const Stretches& stretches, const Documents& whole) {
  return static_cast<double>(stretches.bytes()) / static_cast<double>(whole.text.size());
}

std::string Percent(double share) {
  return share < 0.001 ? "under 0.1%" : absl::StrFormat("%.*f%%", share < 0.1 ? 1 : 0, 100 * share);
}

// Gives a scanner the documents of one piece, and enough of the next for what lies across the cut.
void ScanPiece(const Documents& documents, size_t piece, bool ids, PassageScanner& scanner) {
  const std::string_view text = documents.text.view();
  const std::span<const uint64_t> starts = documents.starts.As<uint64_t>();
  const auto cut = [&](size_t place) -> size_t {
    if (place >= text.size()) return text.size();
    const auto next = std::ranges::lower_bound(starts, place);
    if (next != starts.end() && *next - place < kPieceOverlap) return *next;
    return ids ? place : CharacterBoundary(text, place);
  };
  const size_t end = cut((piece + 1) * kPieceBytes + kPieceOverlap);
  size_t begin = cut(piece * kPieceBytes);
  for (auto next = std::ranges::upper_bound(starts, begin); begin < end; ++next) {
    const size_t stop = next == starts.end() ? end : std::min<size_t>(*next, end);
    scanner.Scan(text.substr(begin, stop - begin));
    if ((begin = stop) == end) break;
  }
}

// What the index has of some documents.
struct Copies {
  Stretches stretches;
  bool has_stock_text = false;  // short lines, or passages that recur
};

Copies FindCopies(PassageIndex& index, const Documents& documents, bool ids) {
  std::vector<Copies> pieces((documents.text.size() + kPieceBytes - 1) / kPieceBytes);
  ParallelFor(pieces.size(), [&](size_t i) {
    index.Find([&](PassageScanner& scanner) { ScanPiece(documents, i, ids, scanner); },
               [&](const Excerpt& excerpt, bool recurs) {
                 pieces[i].has_stock_text |=
                     excerpt.kind == (recurs ? Kind::kPassage : Kind::kShortLine);
                 if (IsCopy(excerpt, recurs))
                   pieces[i].stretches.Add(WithSpaceAfter(excerpt.text, documents, ids));
               });
  });
  Copies all;
  std::vector<std::string_view> parts;
  for (const Copies& piece : pieces) {
    all.has_stock_text |= piece.has_stock_text;
    parts.insert(parts.end(), piece.stretches.parts().begin(), piece.stretches.parts().end());
  }
  std::ranges::sort(parts, {}, [](std::string_view part) { return part.end(); });
  for (const std::string_view part : parts) all.stretches.Add(part);
  return all;
}

// What a held-out split shares with another.
struct Overlap {
  Stretches copies;
  Stretches boilerplate;       // passages that recur
  Stretches with_short_lines;  // the copies, and those lines unless they recur
};

Overlap FindShared(PassageIndex& index, const Documents& held_out, bool ids) {
  Overlap shared;
  index.FindAgain(FeedOf(held_out), [&](const Excerpt& excerpt, bool recurs) {
    if (!IsCopy(excerpt, recurs) && recurs) return;
    const std::string_view text = WithSpaceAfter(excerpt.text, held_out, ids);
    shared.with_short_lines.Add(text);
    if (IsCopy(excerpt, recurs)) shared.copies.Add(text);
    if (excerpt.kind == Kind::kPassage && recurs) shared.boilerplate.Add(text);
  });
  return shared;
}

absl::Status Remove(const Stretches& leaving, std::string_view why, const DataSource& source,
                    bool ids, DataPart part, Documents& documents, std::vector<Note>& notes) {
  if (leaving.bytes() == 0) return absl::OkStatus();
  const size_t before = documents.text.size();
  ABSL_RETURN_IF_ERROR(RequireEnoughLeft(source, part, before - leaving.bytes(), before));
  notes.push_back(Note::Inform(
      "overlap_removed",
      absl::StrCat("left out ", ids ? leaving.bytes() / sizeof(int32_t) : leaving.bytes(),
                   ids ? " ids" : " bytes", " of ", kDataPartNames[part], " (",
                   Percent(ShareOf(leaving, documents)), "), ", why)));
  ABSL_ASSIGN_OR_RETURN(documents, Without(documents, leaving, ids));
  return absl::OkStatus();
}

}  // namespace

absl::Status RequireEnoughLeft(const DataSource& source, DataPart part, size_t left,
                               size_t before) {
  if (10 * left >= before) return absl::OkStatus();
  constexpr std::array<std::string_view, 3> kCauses = {
      " of the training data is also held out, so a score would measure memorising. Give splits "
      "that differ",
      " of the validation data is also in another split, so tuning would flatter the score. Give "
      "splits that differ, or leave `validation` out",
      " of the test data repeats itself and is also in another split, so a score would measure "
      "memorising. Give data with fewer repeats"};
  return source.written.Error(
      absl::StrCat(100 - 100 * left / before, "%", kCauses[part],
                   ", or put `overlap: keep` under `data` if that is the set's protocol"));
}

absl::Status SeparateTexts(const DataSource& source, bool ids, DataPart from,
                           std::span<const DataPart> others, std::array<Documents, 3>& parts,
                           std::vector<Note>& notes) {
  if (parts[from].text.size() == 0) return absl::OkStatus();
  std::array<Documents, 2> held_out;
  for (size_t i = 0; i < others.size(); ++i) held_out[i] = parts[others[i]];
  const PassageRule rule =
      PassageRule::For(ids, ids ? kPassageIds : kPassageCharacters,
                       parts[from].text.size() + held_out[0].text.size() + held_out[1].text.size());
  ABSL_ASSIGN_OR_RETURN(PassageIndex index,
                        PassageIndex::Of(rule, {{FeedOf(held_out[0]), FeedOf(held_out[1])}}));
  const Copies copies = FindCopies(index, parts[from], ids);
  const bool needs_second_look = source.keeps_overlap || copies.has_stock_text;
  ABSL_RETURN_IF_ERROR(
      Remove(source.keeps_overlap ? Stretches() : copies.stretches,
             from == kTrainPart ? "which are also held out" : "which are also in test", source, ids,
             from, parts[from], notes));
  for (const DataPart part : others) {
    if (!needs_second_look || parts[part].text.size() == 0) continue;
    const Overlap shared = FindShared(index, parts[part], ids);
    const std::string pair = absl::StrCat(" of the ", kDataPartNames[part], " text also occurs in ",
                                          kDataPartNames[from]);
    if (source.keeps_overlap) {
      const double share = ShareOf(shared.copies, parts[part]);
      if (share >= kMinNotedShare)
        notes.push_back(
            Note::Inform("overlap", absl::StrCat(Percent(share), pair, ", and is kept")));
      continue;
    }
    const size_t short_lines = shared.with_short_lines.bytes() - shared.copies.bytes();
    if (from == kTrainPart && part == kTestPart && 2 * short_lines > parts[part].text.size()) {
      notes.push_back(Note::Withhold(
          "overlap", absl::StrCat("most", pair,
                                  ", in lines too short to take out; give splits that differ, or "
                                  "put `overlap: keep` under `data`")));
    }
    ABSL_RETURN_IF_ERROR(Remove(shared.boilerplate,
                                absl::StrCat("which recur in it and in ", kDataPartNames[from]),
                                source, ids, part, parts[part], notes));
  }
  return absl::OkStatus();
}

}  // namespace ablate
