#ifndef HARNESS_CLI_SAMPLING_H_
#define HARNESS_CLI_SAMPLING_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "base/random.h"
#include "harness/model/model.h"
#include "harness/task/task.h"

namespace ablate {

struct Sampling {
  int64_t tokens = 0;      // the most
  double temperature = 0;  // 0 takes the likeliest token
  int64_t top_k = 0;       // 0 draws from all
  Random random;
};

// The tokens after `prompt`, short of its end token. The model reads at most `context` at once. A
// text that runs on beyond that is read again from its last part; an answer ends there.
absl::StatusOr<std::vector<int32_t>> ContinuePrompt(const Model& model, const Prompt& prompt,
                                                    int64_t context, Sampling sampling);

}  // namespace ablate

#endif  // HARNESS_CLI_SAMPLING_H_
