#include "results/analysis/earlier_rows.h"

#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace ablate {
namespace {

// The variants of the records that `plan` does not list.
std::set<std::string> UnlistedVariants(const ResultStore& store, const StoredPlan& plan) {
  std::set<std::string> listed;
  for (const PlanRow& row : plan.rows) {
    for (const auto* runs : {&row.tuning, &row.runs, &row.confirmation}) {
      for (const PlanRun& run : *runs) listed.insert(run.id);
    }
  }
  std::set<std::string> variants;
  for (const std::string& id : store.RecordIds()) {
    if (listed.contains(id)) continue;
    if (const absl::StatusOr<RunRecord> record = store.LoadRecord(id); record.ok())
      variants.insert(record->variant);
  }
  for (const PlanRow& row : plan.rows) variants.erase(row.variant);
  return variants;
}

}  // namespace

std::vector<std::string> AddEarlierRows(const ResultStore& store, StoredPlan& plan) {
  std::vector<std::string> warnings;
  std::map<std::string, std::set<std::string>> left_out;
  for (const absl::StatusOr<StoredPlan>& earlier : store.LoadEarlierPlans()) {
    if (!earlier.ok()) {
      warnings.emplace_back(earlier.status().message());
      continue;
    }
    for (auto& [cause, variants] : AddEarlierRows(*earlier, plan)) left_out[cause].merge(variants);
  }
  std::set<std::string> unexplained = UnlistedVariants(store, plan);
  for (const auto& [cause, variants] : left_out) {
    for (const std::string& variant : variants) unexplained.erase(variant);
    warnings.push_back(absl::StrCat("earlier runs of ", absl::StrJoin(variants, ", "),
                                    " cannot stand beside the latest command's: ", cause));
  }
  if (!unexplained.empty()) {
    warnings.push_back(absl::StrCat(
        store.folder(), " has runs of ", absl::StrJoin(unexplained, ", "),
        ", but no plan that lists them; to show them, add them to --variants and run the suite"));
  }
  return warnings;
}

}  // namespace ablate
