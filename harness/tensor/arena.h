#ifndef HARNESS_TENSOR_ARENA_H_
#define HARNESS_TENSOR_ARENA_H_

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "harness/tensor/pages.h"

namespace ablate {

// One thread's memory for tensors. A released block goes to the next request of its size, while it
// is still in the cache, so a repeated step asks the system for nothing.
class Arena {
 public:
  // Where `shape_only`, blocks are counted but have no memory, and ops compute nothing.
  explicit Arena(bool shape_only = false) : shape_only_(shape_only) {}
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  // Room for `count` four-byte numbers, uninitialised. It must be released before the arena ends.
  std::shared_ptr<void> Allocate(int64_t count);

  bool shape_only() const { return shape_only_; }
  int64_t bytes() const { return bytes_; }

 private:
  float* Carve(int64_t floats);

  bool shape_only_;
  int64_t bytes_ = 0;
  std::map<int64_t, std::vector<float*>> released_;  // by size
  std::vector<Pages> slabs_;
  std::span<float> unused_;
};

}  // namespace ablate

#endif  // HARNESS_TENSOR_ARENA_H_
