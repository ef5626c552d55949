#include "tasks/data/guards/passage_index.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "absl/status/status_macros.h"
#include "tasks/data/cache/shared_text.h"

namespace ablate {
namespace {

constexpr uint64_t kCountBits = 3;  // up to 3
constexpr uint64_t kFoundBit = 4;
constexpr uint64_t kKeyBits = ~(kCountBits | kFoundBit);
constexpr size_t kSlotsAhead = 32;  // fetched from memory at once

}  // namespace

absl::StatusOr<PassageIndex> PassageIndex::Of(PassageRule rule, std::span<const Feed> feeds) {
  Spool spool;
  const auto keep = [&spool](const Excerpt& excerpt) { spool.Write(excerpt.key); };
  for (const Feed feed : feeds) {
    PassageScanner scanner(rule, keep);
    feed(scanner);
  }
  ABSL_ASSIGN_OR_RETURN(const SharedText written, spool.Finish());
  const std::span<const uint64_t> keys = written.As<uint64_t>();
  PassageIndex index;
  index.rule_ = rule;
  index.size_ = 2 * keys.size() + 1;
  ABSL_ASSIGN_OR_RETURN(index.slots_, WorkingWords(index.size_));
  for (size_t i = 0; i < keys.size(); ++i) {
    if (i + kSlotsAhead < keys.size())
      __builtin_prefetch(&index.slots_[index.Home(keys[i + kSlotsAhead])]);
    uint64_t& slot = index.SlotOf(keys[i]);
    slot = (keys[i] & kKeyBits) | std::min((slot & kCountBits) + 1, kCountBits);
  }
  return index;
}

uint64_t& PassageIndex::SlotOf(uint64_t key) {
  size_t place = Home(key);
  while (true) {
    const uint64_t slot = std::atomic_ref(slots_[place]).load(std::memory_order_relaxed);
    if (slot == 0 || ((slot ^ key) & kKeyBits) == 0) return slots_[place];
    place = place + 1 < size_ ? place + 1 : 0;
  }
}

void PassageIndex::LookUp(Feed feed, bool only_found, Visit visit) {
  std::array<Excerpt, kSlotsAhead> waiting;
  size_t count = 0;
  const auto settle = [&](const Excerpt& excerpt) {
    const std::atomic_ref place(SlotOf(excerpt.key));
    const uint64_t slot = place.load(std::memory_order_relaxed);
    if (slot == 0 || (only_found && (slot & kFoundBit) == 0)) return;
    place.store(slot | kFoundBit, std::memory_order_relaxed);
    visit(excerpt, (slot & kCountBits) == kCountBits);
  };
  const auto queue = [&](const Excerpt& excerpt) {
    __builtin_prefetch(&slots_[Home(excerpt.key)]);
    if (count >= kSlotsAhead) settle(waiting[count % kSlotsAhead]);
    waiting[count++ % kSlotsAhead] = excerpt;
  };
  {
    PassageScanner scanner(rule_, queue);
    feed(scanner);
  }
  for (size_t i = count - std::min(count, kSlotsAhead); i < count; ++i)
    settle(waiting[i % kSlotsAhead]);
}

void Stretches::Add(std::string_view part) {
  for (; !parts_.empty() && part.begin() <= parts_.back().end(); parts_.pop_back()) {
    part = {std::min(part.begin(), parts_.back().begin()),
            std::max(part.end(), parts_.back().end())};
    bytes_ -= parts_.back().size();
  }
  parts_.push_back(part);
  bytes_ += part.size();
}

}  // namespace ablate
