#include "harness/tensor/arena.h"

#include <algorithm>
#include <bit>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace ablate {
namespace {

constexpr int64_t kSlabFloats = 16 << 20;

// Eight sizes to each doubling, so that tensors of nearly one size share blocks.
int64_t BlockSize(int64_t count) {
  const int64_t grain = std::max<int64_t>(kCacheLineFloats, std::bit_floor<uint64_t>(count) / 8);
  return (count + grain - 1) / grain * grain;
}

// Lets AddressSanitizer see overruns and stale pointers inside a slab.
void MarkUsable([[maybe_unused]] float* block, [[maybe_unused]] size_t floats,
                [[maybe_unused]] bool usable) {
#ifdef __SANITIZE_ADDRESS__
  if (block == nullptr) return;
  (usable ? __asan_unpoison_memory_region : __asan_poison_memory_region)(block,
                                                                         floats * sizeof(float));
#endif
}

}  // namespace

Arena::~Arena() {
  for (const Pages& slab : slabs_) MarkUsable(slab.floats().data(), slab.floats().size(), true);
}

std::shared_ptr<void> Arena::Allocate(int64_t count) {
  const int64_t size = BlockSize(count);
  std::vector<float*>& released = released_[size];
  // The spare line keeps equal blocks from all starting in one cache set.
  if (released.empty()) released.push_back(Carve(size + kCacheLineFloats));
  float* block = released.back();
  released.pop_back();
  MarkUsable(block, count, true);
  return {block, [&released, count](float* done) {
            MarkUsable(done, count, false);
            released.push_back(done);
          }};
}

float* Arena::Carve(int64_t floats) {
  bytes_ += floats * static_cast<int64_t>(sizeof(float));
  if (shape_only_) return nullptr;
  if (std::ssize(unused_) < floats) {
    unused_ = slabs_.emplace_back(std::max(floats, kSlabFloats)).floats();
  }
  float* block = unused_.data();
  unused_ = unused_.subspan(floats);
  MarkUsable(block, floats, false);
  return block;
}

}  // namespace ablate
