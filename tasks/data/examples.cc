#include "tasks/data/examples.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/random.h"
#include "base/sha256.h"
#include "tasks/data/guards/overlap.h"

namespace ablate {
namespace {

// The distinct texts with the lowest hashes go to test, and the next to validation.
absl::Status CutMissingParts(const DataSource& source, bool labels, ExampleSplits& splits) {
  if (source.shares[kValidationPart] == 0 && source.shares[kTestPart] == 0) return absl::OkStatus();
  const ExampleList all = splits.parts[kTrainPart];
  const std::vector<uint64_t> hashes = all.SortedDistinctHashes();
  const auto count = [&](DataPart part) -> int64_t {
    if (source.shares[part] == 0) return 0;
    return std::max<int64_t>(1, std::llround(source.shares[part] * std::ssize(hashes)));
  };
  const auto is_among_lowest = [&](uint64_t hash, int64_t lowest) {
    return lowest >= std::ssize(hashes) || hash < hashes[lowest];
  };
  using Writer = ExampleList::Writer;
  std::array<Writer, 3> writers = {Writer(labels), Writer(labels), Writer(labels)};
  for (int64_t i = 0; i < all.size(); ++i) {
    const uint64_t hash = all.TextHash(i);
    DataPart part = kTrainPart;
    if (is_among_lowest(hash, count(kTestPart) + count(kValidationPart))) part = kValidationPart;
    if (is_among_lowest(hash, count(kTestPart))) part = kTestPart;
    writers[part].Add(all[i]);
  }
  ABSL_ASSIGN_OR_RETURN(splits.parts[kTrainPart], writers[kTrainPart].Finish());
  for (const DataPart part : {kValidationPart, kTestPart}) {
    if (count(part) == 0) continue;
    ABSL_ASSIGN_OR_RETURN(splits.parts[part], writers[part].Finish());
    splits.notes.push_back(Note::Inform(
        "cut_split", absl::StrCat("cut ", splits.parts[part].size(), " of ", all.size(),
                                  " training rows as the ", kDataPartNames[part], " split")));
  }
  return absl::OkStatus();
}

// Scored apart, each reference of a source would count the others as mistakes.
absl::Status GatherReferences(DataPart part, ExampleSplits& splits) {
  const ExampleList rows = splits.parts[part];
  std::vector<std::pair<uint64_t, int64_t>> by_source(rows.size());
  for (int64_t i = 0; i < rows.size(); ++i) by_source[i] = {rows.TextHash(i), i};
  std::ranges::sort(by_source);
  const auto disagree = [&](const auto& a, const auto& b) {
    return a.first == b.first && rows.Answers(a.second) != rows.Answers(b.second);
  };
  int64_t others = 0;
  for (int64_t i = 1; i < rows.size(); ++i)
    others += disagree(by_source[i - 1], by_source[i]) ? 1 : 0;
  if (others == 0) return absl::OkStatus();
  if (100 * others < rows.size()) {  // a stray repeat, not the data's layout
    splits.notes.push_back(Note::Inform(
        "repeated_sources",
        absl::StrCat(others, " of ", rows.size(), " ", kDataPartNames[part],
                     " rows repeat a source with another reference; so few are scored apart")));
    return absl::OkStatus();
  }

  ExampleList::Writer writer(/*labels=*/false);
  for (int64_t i = 0; i < rows.size(); ++i) {
    const uint64_t hash = rows.TextHash(i);
    auto same = std::ranges::lower_bound(by_source, std::pair(hash, int64_t{0}));
    if (same->second != i) continue;
    TextExample example = rows[i];
    for (++same; same != by_source.end() && same->first == hash; ++same) {
      TextExample other = rows[same->second];
      for (std::string& answer : other.answers) {
        if (std::ranges::count(example.answers, answer) > 0) continue;
        example.answers.push_back(std::move(answer));
      }
    }
    writer.Add(example);
  }
  ABSL_ASSIGN_OR_RETURN(splits.parts[part], writer.Finish());
  splits.notes.push_back(
      Note::Inform("gathered_references",
                   absl::StrCat("the ", rows.size(), " ", kDataPartNames[part], " rows have ",
                                splits.parts[part].size(),
                                " sources; each is scored once, against all its references")));
  return absl::OkStatus();
}

// Shuffles even what it keeps whole, so that the first examples are a fair sample.
absl::Status ThinHeldOut(int64_t most, bool labels, ExampleSplits& splits) {
  for (const DataPart part : {kValidationPart, kTestPart}) {
    const ExampleList all = splits.parts[part];
    std::vector<int64_t> order(all.size());
    std::iota(order.begin(), order.end(), 0);
    Random(0).Fork("held out").Shuffle(order);
    ExampleList::Writer writer(labels);
    for (int64_t i = 0; i < std::min(most, all.size()); ++i) writer.Add(all[order[i]]);
    ABSL_ASSIGN_OR_RETURN(splits.parts[part], writer.Finish());
    if (part == kTestPart && all.size() > most) {
      splits.notes.push_back(
          Note::Inform("held_out_sample", absl::StrCat("scores are on a fixed ", most, " of the ",
                                                       all.size(), " test rows (see held_out)")));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Converted> ReadSplits(const DataSource& source, const ExampleColumns& columns) {
  ExampleSplits splits;
  for (const DataPart part : kDataParts) {
    if (source.files[part].empty()) continue;
    std::vector<Note> notes;
    ABSL_ASSIGN_OR_RETURN(splits.parts[part], ReadExampleFiles(source, part, columns, notes));
    Abridge(notes);
    splits.notes.insert(splits.notes.end(), notes.begin(), notes.end());
  }
  if (!source.keeps_overlap) {
    ABSL_RETURN_IF_ERROR(SeparateExamples(source, columns.labels, splits.parts, splits.notes));
  }
  const int64_t rows = splits.parts[kTrainPart].size();
  ABSL_RETURN_IF_ERROR(CutMissingParts(source, columns.labels, splits));
  if (splits.parts[kTrainPart].empty()) {
    return source.written.Error(
        absl::StrCat("the data has ", rows,
                     " examples, with too few distinct texts to hold some out and train"));
  }
  if (source.keeps_overlap || splits.parts[kTrainPart].size() < rows) {
    ABSL_RETURN_IF_ERROR(SeparateExamples(source, columns.labels, splits.parts, splits.notes));
  }
  Converted converted;
  std::string hashes;
  for (const DataPart part : kDataParts) {
    if (part != kTrainPart && !columns.labels) {
      ABSL_RETURN_IF_ERROR(GatherReferences(part, splits));
    }
    ABSL_ASSIGN_OR_RETURN(const std::string hash, splits.parts[part].ContentHash());
    hashes += hash;
    std::ranges::copy(splits.parts[part].Sections(), std::back_inserter(converted.sections));
  }
  converted.facts = Json::Object{{"hash", Sha256(hashes)}};
  converted.notes = splits.notes;
  return converted;
}

}  // namespace

absl::StatusOr<ExampleSplits> LoadExamples(const DataSource& source, const ExampleColumns& columns,
                                           int64_t most_held_out) {
  if (source.reading.format == DataFormat::kText) {
    return source.written.Error("this task needs examples, and the data is running text");
  }
  if (ContentOf(source.reading.format) == Content::kIds) {
    return source.written.Error("this task needs examples, and the data is token ids");
  }
  if (source.set != nullptr && columns.labels && source.set->format == DataFormat::kJson) {
    return source.written.Error("this set has texts for answers, not labels; use seq2seq");
  }
  const std::string recipe =
      absl::StrFormat("examples %d\n%s\n%s", columns.labels, absl::StrJoin(columns.texts, "\t"),
                      absl::StrJoin(columns.answers, "\t"));
  ABSL_ASSIGN_OR_RETURN(const Converted read,
                        source.Convert(recipe, [&] { return ReadSplits(source, columns); }));
  ExampleSplits splits{
      .hash = *read.facts["hash"].string(), .notes = source.notes, .cache_folder = read.folder};
  splits.notes.insert(splits.notes.end(), read.notes.begin(), read.notes.end());
  for (const DataPart part : kDataParts) {
    splits.parts[part] =
        ExampleList(std::span(read.sections).subspan(part * ExampleList::kSections));
  }
  ABSL_RETURN_IF_ERROR(ThinHeldOut(most_held_out, columns.labels, splits));
  return splits;
}

}  // namespace ablate
