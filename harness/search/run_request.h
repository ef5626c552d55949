#ifndef HARNESS_SEARCH_RUN_REQUEST_H_
#define HARNESS_SEARCH_RUN_REQUEST_H_

#include <cstdint>
#include <string>

#include "harness/plan/row.h"
#include "results/store/record.h"

namespace ablate {

// Tuning scores the validation split, and the others the test split. Each has seeds of its own.
enum class Purpose : uint8_t { kTuning, kReporting, kConfirming };

constexpr int64_t TuningSeed(int64_t index) { return index == 0 ? 0 : 2'000'000'000 + index; }
inline constexpr int64_t kFirstConfirmationSeed = 1'000'000'001;

struct RunRequest {
  Setting setting;
  int64_t seed = 0;
  Purpose purpose = Purpose::kReporting;

  std::string id;
  std::string pretraining_id;  // empty if it starts from nothing
  bool keep_weights = false;
  const Row* lender = nullptr;  // if it is at the setting that this other row chose
  bool repeats = false;         // a stored run, to see whether its score comes again

  const Row& row() const { return *setting.candidate->row; }
};

// What the search reads of a run's record.
struct Outcome {
  RunStatus status = RunStatus::kOk;
  double score = 0;  // the main metric
  double loss = 0;   // on validation, which breaks ties in tuning
  bool has_weights = false;
  double seconds = 0;
  int64_t steps = 0;
  bool gave_up = false;  // it failed, and by its own choice
};

}  // namespace ablate

#endif  // HARNESS_SEARCH_RUN_REQUEST_H_
