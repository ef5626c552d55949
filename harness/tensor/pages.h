#ifndef HARNESS_TENSOR_PAGES_H_
#define HARNESS_TENSOR_PAGES_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace ablate {

inline constexpr int64_t kCacheLineFloats = 16;

// Zeroed floats straight from the system, on huge pages where it has them: they spare matrix
// products most of their address translations. Pages cost nothing until touched.
class Pages {
 public:
  Pages() = default;
  explicit Pages(int64_t floats);  // throws std::bad_alloc

  std::span<float> floats() const { return floats_; }

 private:
  std::shared_ptr<void> mapping_;
  std::span<float> floats_;
};

}  // namespace ablate

#endif  // HARNESS_TENSOR_PAGES_H_
