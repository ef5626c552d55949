#ifndef HARNESS_EXECUTE_RUN_CACHE_H_
#define HARNESS_EXECUTE_RUN_CACHE_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "results/store/record.h"

namespace ablate {

// The finished runs of all this user's studies, by id and machine type. It only saves time, so a
// fault of its files is no error. ABLATE_RUN_CACHE names its folder.
class RunCache {
 public:
  // In bytes, from ABLATE_RUN_CACHE_GB. 0 turns the cache off.
  static absl::StatusOr<double> Limit();

  RunCache();

  // As this type of machine trained it.
  std::optional<RunRecord> Find(const std::string& id) const;
  void Add(const RunRecord& record) const;
  // Deletes the runs that were used longest ago, down to the limit.
  void Trim() const;

 private:
  std::string PathOf(const std::string& id, const Machine& machine) const;

  std::string folder_;
  double max_bytes_ = 0;
};

}  // namespace ablate

#endif  // HARNESS_EXECUTE_RUN_CACHE_H_
