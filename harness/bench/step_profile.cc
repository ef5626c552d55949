#include "harness/bench/step_profile.h"

#include <algorithm>
#include <map>
#include <vector>

#include "absl/strings/str_format.h"
#include "base/process/stopwatch.h"
#include "harness/bench/workload.h"
#include "harness/tensor/profile.h"

namespace ablate {
namespace {

using Costs = std::map<std::string_view, Profile::Cost>;

std::string Table(std::string_view title, const Costs& costs, int64_t steps, double seconds) {
  std::vector<std::pair<std::string_view, Profile::Cost>> rows(costs.begin(), costs.end());
  std::ranges::sort(rows, std::greater(), [](const auto& row) { return row.second.seconds; });
  double rest = seconds;
  for (const auto& [name, cost] : rows) rest -= cost.seconds;
  rows.emplace_back("(between ops)", Profile::Cost{rest});

  std::string text = absl::StrFormat("\n  %-22s %9s %7s %8s\n", title, "ms", "share", "GFLOP/s");
  for (const auto& [name, cost] : rows) {
    absl::StrAppendFormat(&text, "  %-22s %9.3f %6.1f%%", name, 1e3 * cost.seconds / steps,
                          100 * cost.seconds / seconds);
    if (cost.flops > 0) absl::StrAppendFormat(&text, " %8.1f", 3 * cost.flops / cost.seconds / 1e9);
    text += '\n';
  }
  return text;
}

}  // namespace

std::string ProfileStep(const StepCase& step_case, double seconds) {
  Profile profile;
  const Workload workload = TrainingWorkload(step_case, 1, &profile);
  const Stopwatch stopwatch;
  double elapsed = 0;
  int64_t steps = 0;
  for (; steps == 0 || elapsed < seconds; ++steps) {
    workload.run();
    elapsed = stopwatch.seconds();
  }

  Costs by_component;
  Costs by_op;
  for (const auto& [key, cost] : profile.costs) {
    for (Profile::Cost* sum : {&by_component[key.first], &by_op[key.second]}) {
      sum->seconds += cost.seconds;
      sum->flops += cost.flops;
    }
  }
  return absl::StrFormat("%s: %.3f ms a step on one thread, %.1f GFLOP/s\n%s%s", step_case.name,
                         1e3 * elapsed / steps, workload.flops * steps / elapsed / 1e9,
                         Table("op", by_op, steps, elapsed),
                         Table("component", by_component, steps, elapsed));
}

}  // namespace ablate
