#include "harness/sweep/goals.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "base/names.h"
#include "harness/sweep/study.h"

namespace ablate {
namespace {

constexpr int64_t kKindsOfGoal = 3;

// Whether a row that starts from this one's weights, directly or not, is tuned.
bool FeedsTuning(const Grid& grid, size_t row) {
  return std::ranges::any_of(grid.Dependents(row), [&](size_t dependent) {
    return grid.tuned(dependent) || FeedsTuning(grid, dependent);
  });
}

void AddSeeds(size_t row, int64_t first, int64_t count, std::vector<Goal>& goals) {
  for (int64_t seed = first; seed < first + count; ++seed)
    goals.push_back({row, Goal::Kind::kSeed, seed});
}

std::vector<Goal> ScreeningGoals(const Grid& grid) {
  std::vector<Goal> goals;
  for (size_t row = 0; row < grid.rows(); ++row) {
    if (grid.tuned(row)) {
      for (int64_t i = 0; i < std::ssize(grid.setup(row).learning_rates); ++i) {
        goals.push_back({row, Goal::Kind::kTrial, i});
      }
      goals.push_back({row, Goal::Kind::kRate});
    } else if (FeedsTuning(grid, row)) {
      AddSeeds(row, kTuningSeed, 1, goals);
    }
    AddSeeds(row, grid.suite().first_seed, grid.suite().seeds, goals);
  }
  return goals;
}

absl::StatusOr<std::vector<Goal>> ConfirmationGoals(const Grid& grid,
                                                    const Confirmation& confirmation) {
  std::vector<std::string> names;
  for (const SuiteVariant& variant : grid.suite().variants) names.push_back(variant.name);
  for (const std::string& name : confirmation.variants) {
    if (std::ranges::count(names, name) == 0) {
      return absl::InvalidArgumentError(UnknownName("screened variant", name, names));
    }
  }
  std::vector<Goal> goals;
  for (size_t row = 0; row < grid.rows(); ++row) {
    if (row == grid.baseline(row) ||
        std::ranges::count(confirmation.variants, grid.variant(row)) > 0) {
      AddSeeds(row, kFirstConfirmationSeed, confirmation.seeds, goals);
    }
  }
  return goals;
}

// Deals out, in turn, the smallest groups that depend on no other. A group is one seed of a chain
// of pre-training, or all its seeds if they share a tuned rate or a measured number of steps.
std::vector<Goal> ShareOf(const Grid& grid, const Shard& shard, const std::vector<Goal>& goals) {
  std::map<std::pair<size_t, int64_t>, int64_t> groups;
  std::vector<Goal> share;
  for (const Goal& goal : goals) {
    const size_t origin = grid.Origin(goal.row);
    const bool whole =
        grid.suite().budget == Budget::kTime || grid.tuned(origin) || FeedsTuning(grid, origin);
    const auto group =
        groups.try_emplace({origin, whole ? 0 : goal.number}, std::ssize(groups)).first;
    if (group->second % shard.count == shard.index - 1) share.push_back(goal);
  }
  return share;
}

}  // namespace

absl::StatusOr<std::vector<Goal>> ListGoals(const Grid& grid, const SweepRequest& request) {
  if (request.confirmation.variants.empty())
    return ShareOf(grid, request.shard, ScreeningGoals(grid));
  return ConfirmationGoals(grid, request.confirmation);
}

std::vector<size_t> RowsOf(const Grid& grid, const std::vector<Goal>& goals) {
  std::set<size_t> rows;
  for (const Goal& goal : goals) {
    for (std::optional<size_t> row = goal.row; row && rows.insert(*row).second;)
      row = grid.pretraining(*row);
  }
  return {rows.begin(), rows.end()};
}

std::vector<size_t> WithBaselines(const Grid& grid, const std::vector<size_t>& rows) {
  std::set<size_t> all(rows.begin(), rows.end());
  for (const size_t row : rows) all.insert(grid.baseline(row));
  return {all.begin(), all.end()};
}

int64_t StageOf(const Grid& grid, const Goal& goal) {
  auto stage = static_cast<int64_t>(goal.kind);
  for (auto row = grid.pretraining(goal.row); row; row = grid.pretraining(*row))
    stage += kKindsOfGoal;
  return stage;
}

}  // namespace ablate
