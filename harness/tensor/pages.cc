#include "harness/tensor/pages.h"

#include <sys/mman.h>

#include <new>

namespace ablate {

Pages::Pages(int64_t floats) {
  constexpr size_t kHugePage = 2 << 20;
  const size_t bytes = floats * sizeof(float);
  const size_t mapped = bytes + kHugePage;
  void* start = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  mapping_.reset(start, [mapped](void* address) { munmap(address, mapped); });

  size_t space = mapped;
  std::align(kHugePage, bytes, start, space);
  madvise(start, bytes, MADV_HUGEPAGE);
  floats_ = {static_cast<float*>(start), static_cast<size_t>(floats)};
}

}  // namespace ablate
