#ifndef HARNESS_TENSOR_FROZEN_CHOICES_H_
#define HARNESS_TENSOR_FROZEN_CHOICES_H_

#include <cstddef>
#include <span>
#include <vector>

namespace ablate {

// Keeps one pass's discrete choices (top-k, halting, the side of a ReLU) and imposes them on later
// passes, which makes the model smooth enough for finite differences.
class FrozenChoices {
 public:
  // Later passes repeat what has been kept so far. Call before each.
  void Replay() {
    replaying_ = true;
    next_ = 0;
  }

  // Keeps `choice`, or overwrites it with the one kept at this point.
  void Freeze(std::span<std::byte> choice);

 private:
  std::vector<std::vector<std::byte>> kept_;
  size_t next_ = 0;
  bool replaying_ = false;
};

}  // namespace ablate

#endif  // HARNESS_TENSOR_FROZEN_CHOICES_H_
