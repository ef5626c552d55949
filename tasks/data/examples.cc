#include "tasks/data/examples.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/random.h"
#include "base/sha256.h"
#include "tasks/data/example_files.h"

namespace ablate {
namespace {

using Examples = std::vector<TextExample>;

// Cleaned values hold no tab or line break, so those can separate them.
uint64_t TextHash(const TextExample& example) {
  return Random(0).Fork(absl::StrJoin(example.texts, "\t")).Bits();
}

std::vector<uint64_t> SortedDistinctHashes(const Examples& examples) {
  std::vector<uint64_t> hashes;
  for (const TextExample& example : examples) hashes.push_back(TextHash(example));
  std::ranges::sort(hashes);
  hashes.erase(std::ranges::unique(hashes).begin(), hashes.end());
  return hashes;
}

// The distinct texts with the lowest hashes go to test, and the next to validation.
void CutMissingParts(const DataSource& source, ExampleSplits& splits) {
  Examples all = std::exchange(splits.parts[kTrainPart], {});
  const std::vector<uint64_t> hashes = SortedDistinctHashes(all);
  const auto count = [&](DataPart part) -> int64_t {
    if (source.shares[part] == 0) return 0;
    return std::max<int64_t>(1, std::llround(source.shares[part] * std::ssize(hashes)));
  };
  for (TextExample& example : all) {
    const int64_t rank = std::ranges::lower_bound(hashes, TextHash(example)) - hashes.begin();
    DataPart part = kTrainPart;
    if (rank < count(kTestPart) + count(kValidationPart)) part = kValidationPart;
    if (rank < count(kTestPart)) part = kTestPart;
    splits.parts[part].push_back(std::move(example));
  }
  for (const DataPart part : {kValidationPart, kTestPart}) {
    if (count(part) == 0) continue;
    splits.notes.push_back(absl::StrCat("cut ", splits.parts[part].size(), " of ", all.size(),
                                        " training rows as the ", kDataPartNames[part], " split"));
  }
}

void NoteOverlap(ExampleSplits& splits) {
  const std::vector<uint64_t> trained = SortedDistinctHashes(splits.parts[kTrainPart]);
  for (const DataPart part : {kValidationPart, kTestPart}) {
    const int64_t shared = std::ranges::count_if(splits.parts[part], [&](const TextExample& row) {
      return std::ranges::binary_search(trained, TextHash(row));
    });
    if (shared == 0) continue;
    splits.notes.push_back(absl::StrCat(shared, " of ", splits.parts[part].size(), " ",
                                        kDataPartNames[part], " rows also occur in train"));
  }
}

// Shuffles even what it keeps whole, so that the first examples are a fair sample.
void ThinHeldOut(int64_t most, ExampleSplits& splits) {
  for (const DataPart part : {kValidationPart, kTestPart}) {
    Examples& examples = splits.parts[part];
    Random(0).Fork("held out").Shuffle(examples);
    if (std::ssize(examples) <= most) continue;
    if (part == kTestPart) {
      splits.notes.push_back(absl::StrCat("scores are on a fixed ", most, " of the ",
                                          examples.size(), " test rows (see held_out)"));
    }
    examples.resize(most);
  }
}

std::string ContentHash(const ExampleSplits& splits) {
  std::string hashes;
  for (const Examples& part : splits.parts) {
    std::string content;
    for (const TextExample& example : part) {
      absl::StrAppend(&content, absl::StrJoin(example.texts, "\t"), "\n",
                      absl::StrJoin(example.answers, "\t"), "\n");
    }
    hashes += Sha256(content);
  }
  return Sha256(hashes);
}

}  // namespace

absl::StatusOr<ExampleSplits> LoadExamples(const DataSource& source, const ExampleColumns& columns,
                                           int64_t most_held_out) {
  if (source.format == DataFormat::kText) {
    return source.written.Error("this task needs examples, and the data is running text");
  }
  if (source.set != nullptr && columns.labels && source.set->format == DataFormat::kJson) {
    return source.written.Error("this set has texts for answers, not labels; use seq2seq");
  }
  ExampleSplits splits{.notes = source.Notes()};
  for (const DataPart part : {kTrainPart, kValidationPart, kTestPart}) {
    if (source.files[part].empty()) continue;
    ABSL_ASSIGN_OR_RETURN(splits.parts[part],
                          ReadExampleFiles(source, source.files[part], columns, splits.notes));
  }
  CutMissingParts(source, splits);
  if (splits.parts[kTrainPart].empty()) {
    return source.written.Error("the data has too few distinct rows to hold some out and train");
  }
  NoteOverlap(splits);
  splits.hash = ContentHash(splits);
  ThinHeldOut(most_held_out, splits);
  return splits;
}

}  // namespace ablate
