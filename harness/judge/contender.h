#ifndef HARNESS_JUDGE_CONTENDER_H_
#define HARNESS_JUDGE_CONTENDER_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/judge/ledger.h"
#include "harness/sweep/sweep.h"

namespace ablate {

// The one row that a suite puts before the judge: its variant, or the baseline if it has none.
absl::StatusOr<const Row*> JudgedRow(const Study& study);

// The champion or the challenger, ready to be trained from what the ledger holds of it.
class Contender {
 public:
  // `options` gives the command, the folder, and the place of the suite.
  static absl::StatusOr<Contender> Open(const Try& entry, SweepOptions options,
                                        SweepListener& listener);

  const Row& row() const { return *row_; }
  const Suite& suite() const { return sweep_->study().suite; }
  std::string Code() const;  // as Try::code

  // At the tuned setting of `entry`, which gets one if it has none. A fault that comes before any
  // run is given as one record.
  absl::StatusOr<std::vector<RunRecord>> Train(const std::vector<int64_t>& seeds, Try& entry);

 private:
  std::unique_ptr<Sweep> sweep_;
  const Row* row_ = nullptr;
};

}  // namespace ablate

#endif  // HARNESS_JUDGE_CONTENDER_H_
