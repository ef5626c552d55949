#include "harness/tensor/frozen_choices.h"

#include <algorithm>

#include "absl/log/check.h"

namespace ablate {

void FrozenChoices::Freeze(std::span<std::byte> choice) {
  if (!replaying_) {
    kept_.emplace_back(choice.begin(), choice.end());
    return;
  }
  CHECK(next_ < kept_.size() && kept_[next_].size() == choice.size())
      << "a replayed pass makes other choices than the first";
  std::ranges::copy(kept_[next_++], choice.begin());
}

}  // namespace ablate
