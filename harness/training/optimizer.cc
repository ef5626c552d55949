#include "harness/training/optimizer.h"

#include <algorithm>

#include "absl/base/no_destructor.h"
#include "absl/log/check.h"

namespace ablate {
namespace {

template <typename Kind>
std::vector<Kind>& Registered() {
  static absl::NoDestructor<std::vector<Kind>> kinds;
  return *kinds;
}

template <typename Kind>
bool Add(Kind kind) {
  std::vector<Kind>& kinds = Registered<Kind>();
  const auto place = std::ranges::lower_bound(kinds, kind.name, {}, &Kind::name);
  CHECK(place == kinds.end() || place->name != kind.name)
      << "two optimizers or two schedules are named " << kind.name;
  kinds.insert(place, std::move(kind));
  return true;
}

template <typename Kind>
const Kind& Named(std::string_view name) {
  const auto found = std::ranges::find(Registered<Kind>(), name, &Kind::name);
  CHECK(found != Registered<Kind>().end()) << "no optimizer or schedule '" << name << "'";
  return *found;
}

}  // namespace

const std::vector<OptimizerKind>& OptimizerKinds() { return Registered<OptimizerKind>(); }
const std::vector<ScheduleKind>& ScheduleKinds() { return Registered<ScheduleKind>(); }

const OptimizerKind& OptimizerOf(const TrainingConfig& config) {
  return Named<OptimizerKind>(config.optimizer.kind);
}

const ScheduleKind& ScheduleOf(const TrainingConfig& config) {
  return Named<ScheduleKind>(config.schedule.kind);
}

bool AddOptimizerKind(OptimizerKind kind) { return Add(std::move(kind)); }
bool AddScheduleKind(ScheduleKind kind) { return Add(std::move(kind)); }

}  // namespace ablate
