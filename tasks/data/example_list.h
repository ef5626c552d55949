#ifndef TASKS_DATA_EXAMPLE_LIST_H_
#define TASKS_DATA_EXAMPLE_LIST_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tasks/data/cache/shared_text.h"

namespace ablate {

// No value holds a tab or a line break.
struct TextExample {
  std::vector<std::string> texts;    // one, or the members of a pair
  std::vector<std::string> answers;  // a label, or one or more references
  uint32_t chats = 0;                // bit i: whether text i is a chat
  uint32_t last_turn_bytes = 0;      // of the first chat

  bool operator==(const TextExample&) const = default;
};

// Examples in three runs of bytes, which may be mapped from a file.
class ExampleList {
 public:
  static constexpr size_t kSections = 3;

  ExampleList() = default;
  explicit ExampleList(std::span<const SharedText> sections)
      : prose_(sections[0]), labels_(sections[1]), index_(sections[2]) {}
  std::vector<SharedText> Sections() const { return {prose_, labels_, index_}; }

  int64_t size() const { return std::ssize(entries()); }
  bool empty() const { return size() == 0; }
  TextExample operator[](int64_t index) const;

  // Each value with a line break after it.
  std::string_view Texts(int64_t index) const;
  std::string_view Answers(int64_t index) const;

  // Likewise all texts and references, but no labels: what a tokenizer is fitted on.
  std::string_view prose() const { return prose_.view(); }

  // Numbering all answers in order: how many there are, and the example and place of one.
  int64_t CountAnswers() const { return empty() ? 0 : entries().back().answers_so_far; }
  std::pair<int64_t, int64_t> FindAnswer(int64_t number) const;

  // Of an example's texts, and of those of all.
  uint64_t TextHash(int64_t index) const;
  std::vector<uint64_t> SortedDistinctHashes() const;

  absl::StatusOr<std::string> ContentHash() const;

  class Writer {
   public:
    explicit Writer(bool labels) : has_labels_(labels) {}
    void Add(const TextExample& example);
    absl::StatusOr<ExampleList> Finish();

   private:
    bool has_labels_;
    int64_t answers_ = 0;
    Spool prose_;
    Spool labels_;
    Spool index_;
  };

 private:
  struct Entry {
    uint64_t texts_end;    // in `prose_`
    uint64_t answers_end;  // in `labels_` if there are any, or else in `prose_`
    int64_t answers_so_far;
    uint32_t chats;
    uint32_t last_turn_bytes;
  };
  std::span<const Entry> entries() const { return index_.As<Entry>(); }

  SharedText prose_;
  SharedText labels_;
  SharedText index_;
};

}  // namespace ablate

#endif  // TASKS_DATA_EXAMPLE_LIST_H_
