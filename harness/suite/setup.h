#ifndef HARNESS_SUITE_SETUP_H_
#define HARNESS_SUITE_SETUP_H_

#include <cstdint>
#include <vector>

#include "base/json.h"
#include "harness/model/config.h"
#include "harness/training/config.h"

namespace ablate {

// One variant on one task at one size: all that its runs share.
struct Setup {
  ModelConfig model;
  TrainingConfig training;             // at the first of the rates, as written
  std::vector<double> learning_rates;  // ascending and distinct; more than one means: tune
  int64_t init_seed = 0;  // if not 0, varies the initial weights and nothing else of a run
};

// Canonical forms, for records, run identity and `describe`: every value is spelt out, in one order
// and one spelling, under the keys of a suite file.
Json ToJson(const ModelConfig& model);
Json ToJson(const TrainingConfig& training);

}  // namespace ablate

#endif  // HARNESS_SUITE_SETUP_H_
