// Any bytes are refused or parsed as a record, a timing or a plan, and what is parsed survives
// being written and read again.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/log/check.h"
#include "results/store/plan.h"
#include "results/store/record.h"

namespace {

template <typename T>
void CheckStable(std::string_view text, absl::StatusOr<T> (*parse)(std::string_view),
                 std::string (*serialize)(const T&)) {
  const absl::StatusOr<T> parsed = parse(text);
  if (!parsed.ok()) return;
  const std::string written = serialize(*parsed);
  const absl::StatusOr<T> again = parse(written);
  CHECK_OK(again.status());
  CHECK_EQ(serialize(*again), written);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  CheckStable(text, ablate::ParseRecord, ablate::SerializeRecord);
  CheckStable(text, ablate::ParseTiming, ablate::SerializeTiming);
  CheckStable(text, ablate::ParsePlan, ablate::SerializePlan);
  return 0;
}
