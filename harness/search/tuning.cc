#include "harness/search/tuning.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>
#include <vector>

#include "results/stats/descriptive.h"

namespace ablate {
namespace {

// As shares of the leader's score.
constexpr double kNear = 0.01;
constexpr double kHopeless = 0.1;
constexpr double kMinNoise = 0.005;  // of a difference: two seeds may agree by luck

struct Entry {
  Setting setting;
  RunStatus status = RunStatus::kOk;  // on its latest seed
  std::vector<double> merits;         // validation scores, negated if lower is better
  std::vector<double> losses;

  // Greater is better. A setting that left the race cannot win it.
  auto Rank() const {
    return std::tuple(status == RunStatus::kOk, merits.size(), merits.empty() ? 0 : MeanOf(merits),
                      losses.empty() ? 0 : -MeanOf(losses));
  }
};

std::optional<Setting> StepBeyond(const Setting& edge, const Setting& neighbour) {
  const std::optional<double> rate = RateBeyond(edge.Rate(), neighbour.Rate());
  if (!rate) return std::nullopt;
  if (edge.candidate->config->tuned_rate == 0) return Setting{edge.candidate, *rate};
  for (const Candidate& candidate : edge.candidate->row->candidates) {
    const Setting next = {&candidate, edge.learning_rate};
    if (next.Rate() == *rate && next.DiffersOnlyInRate(edge)) return next;
  }
  return std::nullopt;
}

// One step further out, in the ratio of the two outermost rates; downwards if everything diverged.
std::optional<Setting> Extension(std::vector<Entry> line) {
  const Entry best = std::ranges::max(line, {}, &Entry::Rank);
  std::erase_if(line,
                [&](const Entry& entry) { return !entry.setting.DiffersOnlyInRate(best.setting); });
  std::ranges::sort(line, {}, [](const Entry& entry) { return entry.setting.Rate(); });
  if (line.size() < 2) return std::nullopt;
  if (best.merits.empty()) {
    return line[0].status == RunStatus::kDiverged ? StepBeyond(line[0].setting, line[1].setting)
                                                  : std::nullopt;
  }
  if (std::ranges::count(line, best.merits, &Entry::merits) > 1) return std::nullopt;
  if (line.front().merits == best.merits) return StepBeyond(best.setting, line[1].setting);
  if (line.back().merits == best.merits)
    return StepBeyond(best.setting, line[line.size() - 2].setting);
  return std::nullopt;
}

// If the leader is at the floor, the lowest untried rate among or between `auto`'s first rates and
// those that were tried.
std::optional<Setting> Gap(const std::vector<Entry>& entries, const TuningRule& rule) {
  const Entry& best = *std::ranges::max_element(entries, {}, &Entry::Rank);
  if (!rule.floor || best.merits.empty() ||
      best.merits.front() > (rule.higher_is_better ? *rule.floor : -*rule.floor))
    return std::nullopt;
  const double first = best.setting.candidate->config->learning_rates.front();
  std::set<int64_t> tried;  // as steps up from `first`
  for (const Entry& entry : entries) {
    if (entry.setting.DiffersOnlyInRate(best.setting))
      tried.insert(std::lround(std::log(entry.setting.Rate() / first) / std::log(kRateStep)));
  }
  const int64_t last = std::max<int64_t>(kFirstAutoRates - 1, *tried.rbegin());
  for (int64_t step = std::min<int64_t>(0, *tried.begin()); step <= last; ++step) {
    if (!tried.contains(step))
      return Setting{best.setting.candidate, TypableRate(first * std::pow(kRateStep, step))};
  }
  return std::nullopt;
}

// `racing` has the leader first. One seed cannot show the noise, so the better half stays. From two
// on, a setting stays while it trails by less than two standard errors.
void DropLosers(const TuningRule& rule, std::vector<Entry*>& racing) {
  const Entry& leader = *racing.front();
  const double size = std::abs(MeanOf(leader.merits));
  const size_t seeds = leader.merits.size();
  const auto gap = [&](const Entry* entry) {
    return MeanOf(leader.merits) - MeanOf(entry->merits);
  };
  double reach = std::max(kNear * size, gap(racing[std::max<size_t>(1, (racing.size() - 1) / 2)]));
  if (!rule.all_or_nothing) reach = std::min(reach, kHopeless * size);
  if (seeds > 1) {
    double variance = 0;
    for (const Entry* entry : racing) {
      std::vector<double> differences = leader.merits;
      for (size_t i = 0; i < seeds; ++i) differences[i] -= entry->merits[i];
      variance += std::pow(SampleSd(differences), 2) / static_cast<double>(racing.size() - 1);
    }
    reach = 2 * std::max(std::sqrt(variance), kMinNoise * size) / std::sqrt(seeds);
  }
  std::erase_if(racing, [&](const Entry* entry) { return gap(entry) > reach; });
  const auto ties = [&](const Entry* entry) { return entry->merits == leader.merits; };
  if (seeds > 1 && std::ranges::all_of(racing, ties)) racing.resize(1);
}

}  // namespace

TuningResult Tune(std::span<const Setting> grid, const TuningRule& rule,
                  absl::FunctionRef<std::optional<Outcome>(const Setting&, int64_t seed)> trial) {
  bool waiting = false;
  bool broken = false;
  const auto add_seed = [&](Entry& entry) {
    const std::optional<Outcome> outcome =
        trial(entry.setting, TuningSeed(std::ssize(entry.merits)));
    waiting |= !outcome;
    broken |=
        outcome && outcome->status != RunStatus::kOk && outcome->status != RunStatus::kDiverged;
    if (!outcome || (entry.status = outcome->status) != RunStatus::kOk) return;
    const double bonus =
        entry.setting == grid.front() ? rule.head_start * std::abs(outcome->score) : 0;
    entry.merits.push_back(bonus + (rule.higher_is_better ? outcome->score : -outcome->score));
    entry.losses.push_back(std::isfinite(outcome->loss) ? outcome->loss : 0);
  };
  std::vector<Entry> entries;
  for (const Setting& setting : grid) add_seed(entries.emplace_back(Entry{setting}));
  for (int extensions = 0; !waiting && !broken;) {
    std::optional<Setting> next = Gap(entries, rule);
    if (!next && extensions++ < rule.max_extensions) next = Extension(entries);
    if (!next) break;
    add_seed(entries.emplace_back(Entry{*next}));
  }
  if (waiting || broken) return {.over = !waiting};

  std::vector<Entry*> racing;
  racing.reserve(entries.size());
  for (Entry& entry : entries) racing.push_back(&entry);
  for (int64_t seeds = 1; seeds < rule.max_seeds; ++seeds) {
    std::erase_if(racing, [](const Entry* entry) { return entry->status != RunStatus::kOk; });
    std::ranges::sort(racing, std::greater(),
                      [](const Entry* entry) { return std::pair(entry->Rank(), entry); });
    if (racing.size() > 1) DropLosers(rule, racing);
    if (racing.size() < 2) break;
    for (Entry* entry : racing) add_seed(*entry);
    if (waiting || broken) return {.over = !waiting};
  }
  const Entry& best = *std::ranges::max_element(entries, {}, &Entry::Rank);
  return {true, best.merits.empty() ? std::nullopt : std::optional(best.setting)};
}

}  // namespace ablate
