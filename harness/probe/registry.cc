#include "harness/probe/registry.h"

#include <algorithm>
#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/log/check.h"
#include "absl/strings/str_cat.h"

namespace ablate {
namespace {

std::vector<ProbeKind>& Registered() {
  static absl::NoDestructor<std::vector<ProbeKind>> kinds;
  return *kinds;
}

}  // namespace

bool RegisterProbeKind(ProbeKind kind, std::source_location where) {
  const auto place = std::ranges::lower_bound(Registered(), kind.name, {}, &ProbeKind::name);
  CHECK(place == Registered().end() || place->name != kind.name) << "two probes: " << kind.name;
  kind.source_file = where.file_name();
  Registered().insert(place, std::move(kind));
  return true;
}

const std::vector<ProbeKind>& ProbeKinds() { return Registered(); }

absl::Status CheckSetSize(int64_t examples, const Task& task, const Node& where) {
  const int64_t available = task.info().training_examples.value_or(examples);
  if (examples <= available) return absl::OkStatus();
  return where.Error(absl::StrCat("`examples` asks for ", examples, ", but the task has only ",
                                  available, " to train on"));
}

std::string CurveMetric(std::string_view name, std::string_view axis, double x) {
  return absl::StrCat(name, "@", axis, "=", Node::Real(x).text);
}

}  // namespace ablate
