#ifndef TASKS_TEXT_TOKEN_LOSSES_H_
#define TASKS_TEXT_TOKEN_LOSSES_H_

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "tasks/common/batcher.h"

namespace ablate {

// A language model's loss at each place of its windows.
class LossByPosition {
 public:
  explicit LossByPosition(std::span<const ExampleOutcome> outcomes);

  double Mean(int64_t begin, int64_t end) const;
  std::map<int64_t, double> InStretches(int64_t length) const;  // by where each ends

 private:
  std::vector<double> sums_;
  std::vector<double> counts_;
};

// The mean loss on tokens that complete a pair which the window has shown before, as "b" does in
// "a b ... a b" (Arora et al. 2023). A model that can copy finds them easy. Absent if there is
// none.
std::optional<double> LossOnRepeats(std::span<const TokenExample> examples,
                                    std::span<const ExampleOutcome> outcomes);

}  // namespace ablate

#endif  // TASKS_TEXT_TOKEN_LOSSES_H_
