#ifndef HARNESS_SEARCH_DOUBTS_H_
#define HARNESS_SEARCH_DOUBTS_H_

#include <cstdint>
#include <map>
#include <optional>

#include "absl/functional/function_ref.h"
#include "harness/search/run_request.h"
#include "results/analysis/table_judge.h"

namespace ablate {

// One row of a comparison, whose runs so far are done.
struct RowScores {
  const Row& row;
  const SeedScores& scores;
  const Candidate* chosen = nullptr;
  std::map<const Candidate*, double> tuning;  // the scores on the first tuning seed
};

// Trains a row's chosen setting on a seed once more, for the test split. Absent until that is done.
using Repeat = absl::FunctionRef<std::optional<Outcome>(const Row&, int64_t seed)>;

// The one doubt that more seeds may lift, by showing that there is no difference.
inline constexpr char kTunedOnTest[] = "tuned_on_test";

// A note that withholds the verdict, if the scores suggest that a user's trainer did not heed its
// settings, its seed or its split, and a repeated run does not clear it.
std::optional<Note> DoubtAbout(const RowScores& variant, const RowScores& baseline, Repeat repeat);

}  // namespace ablate

#endif  // HARNESS_SEARCH_DOUBTS_H_
