#include "tasks/data/example_list.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/random.h"
#include "base/sha256.h"

namespace ablate {
namespace {

std::vector<std::string> Values(std::string_view lines) {
  lines.remove_suffix(1);
  return absl::StrSplit(lines, '\n');
}

// From values on lines of their own, one line with tabs between them.
std::string OnOneLine(std::string_view lines) {
  std::string line(lines.substr(0, lines.size() - 1));
  std::ranges::replace(line, '\n', '\t');
  return line;
}

void WriteLines(const std::vector<std::string>& values, Spool& spool) {
  for (const std::string& value : values) {
    spool.Append(value);
    spool.Write('\n');
  }
}

}  // namespace

TextExample ExampleList::operator[](int64_t index) const {
  const Entry& entry = entries()[index];
  return {Values(Texts(index)), Values(Answers(index)), entry.chats, entry.last_turn_bytes};
}

std::string_view ExampleList::Texts(int64_t index) const {
  const Entry before = index > 0 ? entries()[index - 1] : Entry{};
  const size_t begin = labels_.size() > 0 ? before.texts_end : before.answers_end;
  return prose().substr(begin, entries()[index].texts_end - begin);
}

std::string_view ExampleList::Answers(int64_t index) const {
  const Entry& entry = entries()[index];
  if (labels_.size() == 0)
    return prose().substr(entry.texts_end, entry.answers_end - entry.texts_end);
  const size_t begin = index > 0 ? entries()[index - 1].answers_end : 0;
  return labels_.view().substr(begin, entry.answers_end - begin);
}

std::pair<int64_t, int64_t> ExampleList::FindAnswer(int64_t number) const {
  const std::span<const Entry> all = entries();
  const int64_t index =
      std::ranges::upper_bound(all, number, {}, &Entry::answers_so_far) - all.begin();
  return {index, number - (index > 0 ? all[index - 1].answers_so_far : 0)};
}

uint64_t ExampleList::TextHash(int64_t index) const {
  return Random(0).Fork(OnOneLine(Texts(index))).Bits();
}

std::vector<uint64_t> ExampleList::SortedDistinctHashes() const {
  std::vector<uint64_t> hashes(size());
  for (int64_t i = 0; i < size(); ++i) hashes[i] = TextHash(i);
  std::ranges::sort(hashes);
  hashes.erase(std::ranges::unique(hashes).begin(), hashes.end());
  return hashes;
}

absl::StatusOr<std::string> ExampleList::ContentHash() const {
  Spool lines;
  for (int64_t i = 0; i < size(); ++i) {
    lines.Append(absl::StrCat(OnOneLine(Texts(i)), "\n", OnOneLine(Answers(i)), "\n"));
    const Entry& entry = entries()[i];
    if (entry.chats != 0)
      lines.Append(absl::StrCat("\t", entry.chats, " ", entry.last_turn_bytes, "\n"));
  }
  ABSL_ASSIGN_OR_RETURN(const SharedText content, lines.Finish());
  return Sha256(content.view());
}

void ExampleList::Writer::Add(const TextExample& example) {
  WriteLines(example.texts, prose_);
  const size_t texts_end = prose_.size();
  Spool& answers = has_labels_ ? labels_ : prose_;
  WriteLines(example.answers, answers);
  answers_ += std::ssize(example.answers);
  index_.Write(Entry{texts_end, answers.size(), answers_, example.chats, example.last_turn_bytes});
}

absl::StatusOr<ExampleList> ExampleList::Writer::Finish() {
  ExampleList list;
  ABSL_ASSIGN_OR_RETURN(list.prose_, prose_.Finish());
  ABSL_ASSIGN_OR_RETURN(list.labels_, labels_.Finish());
  ABSL_ASSIGN_OR_RETURN(list.index_, index_.Finish());
  return list;
}

}  // namespace ablate
