#include "tasks/data/corpus.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/sha256.h"
#include "base/text/unicode.h"
#include "tasks/data/documents.h"
#include "tasks/data/guards/guards.h"

namespace ablate {
namespace {

// Its sections are the text and the starts of each part.
absl::StatusOr<Converted> ReadParts(const DataSource& source, const CorpusRequest& request) {
  Converted converted;
  int64_t largest_id = 0;
  for (const DataPart part : kDataParts) {
    Documents documents;
    if (part == kTrainPart || !source.files[part].empty()) {
      std::vector<Note> own;
      ABSL_ASSIGN_OR_RETURN(documents, request.id_limit > 0
                                           ? ReadTokenFiles(source, part, request.fields,
                                                            request.id_limit, largest_id, own)
                                           : ReadDocuments(source, part, request.fields, own));
      if (documents.text.size() == 0) {
        return source.written.Error(absl::StrCat(source.files[part][0].path, " holds no text"));
      }
      converted.notes.insert(converted.notes.end(), own.begin(), own.end());
    }
    converted.sections.push_back(documents.text);
    converted.sections.push_back(documents.starts);
  }
  converted.facts = Json::Object{{"largest_id", largest_id}};
  return converted;
}

// Where to cut `share` of the documents off before `end`: at the nearest start of one, unless that
// changes the part's size by more than half.
size_t CutPoint(const Documents& documents, size_t end, double share, bool ids) {
  const auto size = static_cast<double>(documents.text.size());
  const double ideal = std::max(0.0, static_cast<double>(end) - share * size);
  const auto distance = [ideal](uint64_t start) {
    return std::abs(static_cast<double>(start) - ideal);
  };
  const std::span<const uint64_t> starts = documents.starts.As<uint64_t>();
  const auto offset = static_cast<size_t>(ideal);
  const auto after = std::ranges::upper_bound(starts, offset);
  const uint64_t nearest =
      after != starts.end() && distance(*after) < distance(after[-1]) ? *after : after[-1];
  if (distance(nearest) <= share * size / 2) return nearest;
  return ids ? offset - offset % sizeof(int32_t) : CharacterBoundary(documents.text.view(), offset);
}

void CutMissingParts(const Documents& documents, const DataSource& source, bool ids,
                     Corpus& corpus) {
  const std::span<const uint64_t> starts = documents.starts.As<uint64_t>();
  size_t end = documents.text.size();
  for (const DataPart part : {kTestPart, kValidationPart}) {
    if (source.shares[part] == 0) continue;
    const size_t cut = CutPoint(documents, end, source.shares[part], ids);
    corpus.parts[part] = documents.text.Part(cut, end);
    end = cut;
    if (starts.size() > 1 && !std::ranges::binary_search(starts, cut)) {
      const std::string_view unit =
          starts.size() > source.files[kTrainPart].size() ? "record" : "file";
      corpus.notes.push_back(
          Note::Inform("split_within_document",
                       absl::StrCat("the ", unit, "s are too few to hold out whole ones, so the ",
                                    kDataPartNames[part], " split starts within a ", unit)));
    }
  }
  corpus.parts[kTrainPart] = documents.text.Part(0, end);
}

// What takes a pass over all the splits: their hash, and notes on what any two share.
Converted Examine(const Corpus& corpus, bool may_overlap, bool ids) {
  std::string hashes = ids ? "ids" : "";
  for (const SharedText& part : corpus.parts) hashes += Sha256(part.view());
  std::vector<Note> notes;
  if (may_overlap) NoteOverlap(corpus.parts, ids, notes);
  return {.facts = Json::Object{{"hash", Sha256(hashes)}}, .notes = notes};
}

bool IsUsers(const DataSource& source) {
  return source.set == nullptr && source.built_in == nullptr;
}

absl::Status CheckRequest(const DataSource& source, const CorpusRequest& request) {
  const bool ids = request.id_limit > 0;
  const Content content = ContentOf(source.reading.format);
  if (content == Content::kExamples || (!IsUsers(source) && content != Content::kText)) {
    return source.written.Error("this task needs running text, and the data holds examples");
  }
  if (content == Content::kText && (ids || !request.fields.empty())) {
    return source.written.Error(ids ? "`tokenizer: tokens` needs token ids, and the data is text"
                                    : "`text` names a field, and running text has none");
  }
  if (!ids && content == Content::kIds) {
    return source.written.Error(
        "this `format` is that of token ids, which need `tokenizer: tokens`");
  }
  if (source.held_out_in_train.empty()) return absl::OkStatus();
  return source.written.Error(absl::StrCat(
      source.held_out_in_train,
      " is both trained on and held out, so its score would measure memorising; name it once, or "
      "give only `path` to have the splits cut from it"));
}

}  // namespace

absl::StatusOr<Corpus> LoadCorpus(const DataSource& source, const CorpusRequest& request) {
  ABSL_RETURN_IF_ERROR(CheckRequest(source, request));
  const bool ids = request.id_limit > 0;
  ABSL_ASSIGN_OR_RETURN(const Converted read,
                        source.Convert(absl::StrCat("corpus ", request.id_limit, " ",
                                                    absl::StrJoin(request.fields, "\t")),
                                       [&] { return ReadParts(source, request); }));
  Corpus corpus{.parts = {read.sections[0], read.sections[2], read.sections[4]},
                .notes = source.notes,
                .largest_id = *read.facts["largest_id"].integer()};
  corpus.notes.insert(corpus.notes.end(), read.notes.begin(), read.notes.end());
  CutMissingParts({read.sections[0], read.sections[1]}, source, ids, corpus);

  ABSL_ASSIGN_OR_RETURN(const Converted examined,
                        DeriveOnce(read.folder,
                                   absl::StrCat("splits ", corpus.parts[kTrainPart].size(), " ",
                                                corpus.parts[kValidationPart].size(), " ",
                                                corpus.parts[kTestPart].size()),
                                   [&] { return Examine(corpus, IsUsers(source), ids); }));
  corpus.notes.insert(corpus.notes.end(), examined.notes.begin(), examined.notes.end());
  corpus.hash = *examined.facts["hash"].string();
  corpus.cache_folder = examined.folder;
  return corpus;
}

size_t WordBoundary(std::string_view text, size_t offset) {
  constexpr size_t kMaxWordBytes = 64;
  if (offset == 0 || offset >= text.size()) return std::min(offset, text.size());
  const size_t gap = text.substr(offset - 1, kMaxWordBytes).find_first_of(" \n\xFF");
  return gap == std::string_view::npos ? CharacterBoundary(text, offset) : offset + gap;
}

std::vector<std::string_view> SamplePassages(std::string_view text, size_t bytes,
                                             size_t passage_bytes) {
  if (text.size() <= bytes) return {text};
  const size_t count = std::max<size_t>(1, bytes / passage_bytes);
  std::vector<std::string_view> passages;
  for (size_t i = 0; i < count; ++i) {
    const size_t offset = text.size() / count * i;
    const size_t begin = WordBoundary(text, offset);
    const size_t end = std::max(begin, WordBoundary(text, offset + bytes / count));
    passages.push_back(text.substr(begin, end - begin));
  }
  return passages;
}

}  // namespace ablate
