#ifndef TASKS_DATA_GUARDS_PASSAGE_INDEX_H_
#define TASKS_DATA_GUARDS_PASSAGE_INDEX_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "tasks/data/guards/passage_scanner.h"

namespace ablate {

// The excerpts of held-out data, by their keys.
class PassageIndex {
 public:
  // Gives a scanner some documents.
  using Feed = absl::FunctionRef<void(PassageScanner&)>;
  // `recurs` is whether the indexed data has the excerpt three times or more.
  using Visit = absl::FunctionRef<void(const Excerpt&, bool recurs)>;

  // No passage runs from the documents of one feed into those of the next.
  static absl::StatusOr<PassageIndex> Of(PassageRule rule, std::span<const Feed> feeds);

  // Visits the excerpts that the index has, and remembers them as found. Threads may share it.
  void Find(Feed feed, Visit visit) { LookUp(feed, /*only_found=*/false, visit); }
  // Visits only those that were found before.
  void FindAgain(Feed feed, Visit visit) { LookUp(feed, /*only_found=*/true, visit); }

 private:
  size_t Home(uint64_t key) const { return static_cast<__uint128_t>(key) * size_ >> 64; }
  uint64_t& SlotOf(uint64_t key);
  void LookUp(Feed feed, bool only_found, Visit visit);

  PassageRule rule_;
  size_t size_ = 0;
  std::shared_ptr<uint64_t[]> slots_;  // a key, with a flag and a count in its low bits; or 0
};

// The union of parts of one text, which are added in the order of their ends.
class Stretches {
 public:
  void Add(std::string_view part);
  const std::vector<std::string_view>& parts() const { return parts_; }
  size_t bytes() const { return bytes_; }

 private:
  std::vector<std::string_view> parts_;
  size_t bytes_ = 0;
};

}  // namespace ablate

#endif  // TASKS_DATA_GUARDS_PASSAGE_INDEX_H_
