#include "tasks/data/corpus.h"

#include <algorithm>
#include <cmath>
#include <future>
#include <optional>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/sha256.h"
#include "base/text/unicode.h"
#include "tasks/data/documents.h"
#include "tasks/data/guards/guards.h"
#include "tasks/data/guards/overlap.h"

namespace ablate {
namespace {

using Splits = std::array<Documents, 3>;

absl::StatusOr<Splits> ReadParts(const DataSource& source, const CorpusRequest& request,
                                 std::vector<Note>& notes) {
  Splits parts;
  std::optional<int32_t> pad;
  for (const DataPart part : kDataParts) {
    if (part != kTrainPart && source.files[part].empty()) continue;
    std::vector<Note> own;
    if (request.id_limit > 0) {
      ABSL_ASSIGN_OR_RETURN(parts[part],
                            ReadTokenFiles(source, part, request.fields, request.id_limit, own));
      ABSL_RETURN_IF_ERROR(RemovePadding(source, part, pad, parts[part], own));
    } else {
      ABSL_ASSIGN_OR_RETURN(parts[part], ReadDocuments(source, part, request.fields, own));
    }
    if (parts[part].text.size() == 0) {
      return source.written.Error(absl::StrCat(source.files[part][0].path, " holds no text"));
    }
    notes.insert(notes.end(), own.begin(), own.end());
  }
  return parts;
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

// Moves the end of train to each of `missing` that has a share, which is of the size of `whole`.
absl::Status CutFromTrain(const Documents& whole, std::initializer_list<DataPart> missing,
                          const DataSource& source, bool ids, Splits& parts,
                          std::vector<Note>& notes) {
  const std::span<const uint64_t> starts = whole.starts.As<uint64_t>();
  size_t end = whole.text.size();
  for (const DataPart part : missing) {
    if (source.shares[part] == 0) continue;
    const size_t cut = CutPoint(whole, end, source.shares[part], ids);
    ABSL_ASSIGN_OR_RETURN(parts[part], whole.Part(cut, end));
    end = cut;
    if (starts.size() > 1 && !std::ranges::binary_search(starts, cut)) {
      const std::string_view unit =
          starts.size() > source.files[kTrainPart].size() ? "record" : "file";
      notes.push_back(
          Note::Inform("split_within_document",
                       absl::StrCat("the ", unit, "s are too few to hold out whole ones, so the ",
                                    kDataPartNames[part], " split starts within a ", unit)));
    }
  }
  ABSL_ASSIGN_OR_RETURN(parts[kTrainPart], whole.Part(0, end));
  return absl::OkStatus();
}

// Cuts the splits that are missing, and leaves no two with a passage in common.
absl::StatusOr<Splits> MakeSplits(const Splits& read, const DataSource& source, bool ids,
                                  std::vector<Note>& notes) {
  const std::vector<Note> earlier = notes;
  Splits parts = read;
  const auto separate = [&](DataPart from, std::initializer_list<DataPart> others) {
    return SeparateTexts(source, ids, from, others, parts, notes);
  };
  ABSL_RETURN_IF_ERROR(
      CutFromTrain(read[kTrainPart], {kTestPart, kValidationPart}, source, ids, parts, notes));
  ABSL_RETURN_IF_ERROR(separate(kTrainPart, {kValidationPart, kTestPart}));
  const size_t validation = parts[kValidationPart].text.size();
  absl::Status apart = separate(kValidationPart, {kTestPart});
  const bool is_cut = source.shares[kValidationPart] > 0;
  if (!apart.ok() && !is_cut) return apart;
  if (apart.ok() && (!is_cut || 2 * parts[kValidationPart].text.size() >= validation)) return parts;

  // The end of train was mostly the test text. This order is sure, and takes twice as long.
  notes = earlier;
  parts = read;
  ABSL_RETURN_IF_ERROR(CutFromTrain(read[kTrainPart], {kTestPart}, source, ids, parts, notes));
  ABSL_RETURN_IF_ERROR(separate(kTrainPart, {kTestPart}));
  ABSL_RETURN_IF_ERROR(
      CutFromTrain(Documents(parts[kTrainPart]), {kValidationPart}, source, ids, parts, notes));
  ABSL_RETURN_IF_ERROR(separate(kTrainPart, {kValidationPart}));
  return parts;
}

// Its sections are the splits.
absl::StatusOr<Converted> ConvertCorpus(const DataSource& source, const CorpusRequest& request) {
  const bool ids = request.id_limit > 0;
  Converted converted;
  ABSL_ASSIGN_OR_RETURN(const Splits read, ReadParts(source, request, converted.notes));
  ABSL_ASSIGN_OR_RETURN(const Splits parts, MakeSplits(read, source, ids, converted.notes));
  // Slices of what was read would keep all of that on the disk, beside a train that was rewritten.
  const bool is_rewritten =
      parts[kTrainPart].text.view().data() != read[kTrainPart].text.view().data();
  std::future<std::string> hash = std::async(std::launch::async, [&] {
    std::string hashes = ids ? "ids" : "";
    for (const Documents& part : parts) hashes += Sha256(part.text.view());
    return Sha256(hashes);
  });
  int32_t largest_id = 0;
  for (const DataPart part : kDataParts) {
    SharedText& text = converted.sections.emplace_back(parts[part].text);
    if (parts[part].is_borrowed || (is_rewritten && source.shares[part] > 0)) {
      Spool copy;
      copy.Append(text.view());
      ABSL_ASSIGN_OR_RETURN(text, copy.Finish());
    }
    if (ids && text.size() > 0)
      largest_id = std::max(largest_id, std::ranges::max(text.As<int32_t>()));
  }
  converted.facts = Json::Object{{"hash", hash.get()}, {"largest_id", largest_id}};
  return converted;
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
  if (source.held_out_in_train.empty() || source.keeps_overlap) return absl::OkStatus();
  return source.written.Error(absl::StrCat(
      source.held_out_in_train,
      " is both trained on and held out, so its score would measure memorising; name it once, or "
      "give only `path` to have the splits cut from it"));
}

}  // namespace

absl::StatusOr<Corpus> LoadCorpus(const DataSource& source, const CorpusRequest& request) {
  ABSL_RETURN_IF_ERROR(CheckRequest(source, request));
  ABSL_ASSIGN_OR_RETURN(const Converted read,
                        source.Convert(absl::StrCat("corpus ", request.id_limit, " ",
                                                    absl::StrJoin(request.fields, "\t")),
                                       [&] { return ConvertCorpus(source, request); }));
  Corpus corpus{.parts = {read.sections[0], read.sections[1], read.sections[2]},
                .hash = *read.facts["hash"].string(),
                .notes = source.notes,
                .cache_folder = read.folder,
                .largest_id = *read.facts["largest_id"].integer()};
  corpus.notes.insert(corpus.notes.end(), read.notes.begin(), read.notes.end());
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
