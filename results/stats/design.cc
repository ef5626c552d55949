#include "results/stats/design.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "absl/strings/str_join.h"

namespace ablate {
namespace {

using Subset = uint64_t;  // a bit for each part

Subset Only(size_t part) { return Subset{1} << part; }

std::string Join(const std::vector<std::string>& parts, Subset subset, std::string_view between) {
  std::vector<std::string_view> chosen;
  for (size_t part = 0; part < parts.size(); ++part) {
    if ((subset & Only(part)) != 0) chosen.push_back(parts[part]);
  }
  return absl::StrJoin(chosen, between);
}

// Those that are not empty, the smallest first.
std::vector<Subset> Subsets(size_t parts) {
  std::vector<Subset> subsets;
  for (Subset subset = 1; subset < Only(parts); ++subset) subsets.push_back(subset);
  std::ranges::sort(subsets, {},
                    [](Subset subset) { return std::pair(std::popcount(subset), subset); });
  return subsets;
}

}  // namespace

std::vector<std::string> StudyDesign::Rows() const {
  if (parts.empty()) return {};
  std::vector<std::string> rows;
  if (kind == DesignKind::kFactorial) {
    for (const Subset subset : Subsets(parts.size())) rows.push_back(Join(parts, subset, "+"));
    return rows;
  }
  rows.push_back(absl::StrJoin(parts, "+"));
  for (size_t part = 0; part < parts.size(); ++part) rows.push_back(Join(parts, ~Only(part), "+"));
  return rows;
}

std::vector<Contrast> StudyDesign::Effects(const std::string& baseline) const {
  if (parts.empty()) return {};
  const auto row = [&](Subset subset) { return subset == 0 ? baseline : Join(parts, subset, "+"); };
  const Subset all = Only(parts.size()) - 1;
  std::vector<Contrast> effects;
  if (kind == DesignKind::kLeaveOneOut) {
    Contrast interaction = {"interaction", {{row(all), -1}, {baseline, 1}}};
    for (size_t part = 0; part < parts.size(); ++part) {
      effects.push_back({parts[part], {{row(all), 1}, {row(all & ~Only(part)), -1}}});
      for (const auto& [name, weight] : effects.back().weights) interaction.weights[name] += weight;
    }
    effects.push_back(interaction);
    return effects;
  }
  for (const Subset varied : Subsets(parts.size())) {
    if (std::popcount(varied) > 2) break;
    Contrast& effect = effects.emplace_back(Contrast{Join(parts, varied, " × ")});
    const double share = std::pow(0.5, std::popcount(all & ~varied));
    for (Subset subset = 0; subset <= all; ++subset) {
      effect.weights[row(subset)] = std::popcount(varied & ~subset) % 2 == 0 ? share : -share;
    }
  }
  return effects;
}

}  // namespace ablate
