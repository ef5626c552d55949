#ifndef HARNESS_EXECUTE_RUN_CACHE_H_
#define HARNESS_EXECUTE_RUN_CACHE_H_

#include <optional>
#include <string>

#include "results/store/record.h"

namespace ablate {

// The finished runs of all this user's studies, by id and machine type. It only saves time, so it
// has no errors. ABLATE_RUN_CACHE names its folder, and ABLATE_RUN_CACHE_GB limits it; 0 turns it
// off.
class RunCache {
 public:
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
