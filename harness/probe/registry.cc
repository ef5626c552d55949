#include "harness/probe/registry.h"

#include "absl/strings/str_cat.h"

namespace ablate {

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
