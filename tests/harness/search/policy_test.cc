#include <cmath>
#include <set>

#include "base/random.h"
#include "gtest/gtest.h"
#include "harness/search/tuning.h"
#include "tests/harness/search/made_up_study.h"

namespace ablate {
namespace {

double Noise(const RunRequest& run) { return Random(1).Fork(run.id).Normal(); }

double SettingOf(const RunRequest& run, std::string_view key) {
  const Node* const setting = run.setting.candidate->config->settings.Find(key);
  return setting == nullptr ? 0 : setting->AsReal().value();
}

std::set<std::string> Ids(const MadeUpStudy& made_up) {
  std::set<std::string> ids;
  for (const auto& [id, outcome] : made_up.records) ids.insert(id);
  return ids;
}

// v1 is clearly better, v2 is the same but noisy, and v3 fails.
Outcome ThreeFates(const RunRequest& run) {
  if (SettingOf(run, "v3") > 0) return {.status = RunStatus::kFailed};
  return {.score = 2 - SettingOf(run, "v1") + (0.001 + SettingOf(run, "v2")) * Noise(run) +
                   SettingOf(run, "x") * 1e-4};
}

TEST(Policy, AFixedNumberOfSeedsIsAskedForAtOnceAndInOrder) {
  const MadeUpStudy made_up(2, "seeds: 4");
  const Decision decision = made_up.Next();
  ASSERT_EQ(decision.next.size(), 12);
  EXPECT_TRUE(std::ranges::is_sorted(decision.next, {}, &RunRequest::seed));
  EXPECT_EQ(decision.Total(&RowState::remaining), 12);
}

TEST(Policy, RoundsStopSpendingOnRowsThatAreSettledOrFail) {
  MadeUpStudy made_up(3, "seeds: auto");
  EXPECT_EQ(made_up.Next().next.size(), 12);
  const Decision decision = made_up.TrainAll(ThreeFates);
  std::vector<size_t> seeds;
  seeds.reserve(decision.rows.size());
  for (const RowState& row : decision.rows) seeds.push_back(row.runs.size());
  EXPECT_EQ(seeds, (std::vector<size_t>{20, 3, 20, 3}));
  EXPECT_EQ(made_up.Verdicts(decision)[0].verdict, Verdict::kBetter);
  EXPECT_EQ(made_up.Verdicts(decision)[1].verdict, Verdict::kInconclusive);
  EXPECT_EQ(decision.Total(&RowState::failed), 3);
}

TEST(Policy, ARowThatIsSureToGoOnDoesNotWaitForTheRound) {
  MadeUpStudy made(3, "seeds: auto", "margin: 0.001");
  for (const RunRequest& run : made.Next().next) {
    const size_t row = run.row().index;  // v1 is unclear, v2 is clear, and v3 is slow
    const auto seed = static_cast<double>(run.seed);
    if (row < 3)
      made.records[run.id] = {.score = row == 0 ? seed : row == 1 ? 4 - seed : 9 + 1.01 * seed};
  }
  std::set<size_t> ahead;
  for (const RunRequest& run : made.Next().next) {
    if (run.seed == 4) ahead.insert(run.row().index);
  }
  EXPECT_EQ(ahead, (std::set<size_t>{0, 1}));
}

TEST(Policy, TheRunsDoNotDependOnTheirOrderOrOnOtherRecords) {
  MadeUpStudy made_up(3, "seeds: auto\nmax_seeds: 8\ntune: {x: [1, 2, 3]}");
  const Decision together = made_up.TrainAll(ThreeFates);
  const std::set<std::string> ids = Ids(made_up);
  made_up.TrainAll(ThreeFates, 1);
  EXPECT_EQ(Ids(made_up), ids);

  MadeUpStudy larger(3, "seeds: 30\ntune: {x: [1, 2, 3]}");
  larger.TrainAll(ThreeFates);
  made_up.records = larger.records;
  for (const Row& row : made_up.study.rows)
    EXPECT_EQ(made_up.Next().rows[row.index].scores, together.rows[row.index].scores);
}

TEST(Policy, ShardsDivideTheRunsWithNoOverlap) {
  for (const char* keys : {"seeds: 4", "seeds: auto\nsizes: {a: {x: 1}, b: {x: 2}}"}) {
    MadeUpStudy made_up(2, keys);
    made_up.TrainAll(ThreeFates);
    std::set<std::string> remaining = Ids(made_up);
    for (const int64_t shard : {1, 2}) {
      made_up.TrainAll(ThreeFates, SIZE_MAX, {.shard = shard, .shards = 2});
      EXPECT_FALSE(made_up.records.empty()) << keys;
      for (const std::string& id : Ids(made_up)) EXPECT_EQ(remaining.erase(id), 1) << keys;
    }
    EXPECT_TRUE(remaining.empty()) << keys;
  }
}

TEST(Policy, ShardsOfATunedTableShareOnlyTheBaseline) {
  MadeUpStudy made_up(2, "seeds: 4\ntune: {x: [1, 2]}");
  for (const int64_t shard : {1, 2}) {
    std::set<std::string> trained;
    made_up.TrainAll(
        [&](const RunRequest& run) {
          trained.insert(run.row().variant->name);
          return ThreeFates(run);
        },
        SIZE_MAX, {.shard = shard, .shards = 2});
    EXPECT_EQ(trained, (std::set<std::string>{"baseline", shard == 1 ? "v2" : "v1"}));
  }
}

// On validation each variant prefers x = 1 and the baseline x = 0. On test, x = 1 costs 0.5.
TEST(Policy, ADifferenceMustAlsoShowAtOneSetting) {
  MadeUpStudy made_up(3, "seeds: auto\ntune: {x: [0, 1]}", "margin: 0.05");
  const Decision decision = made_up.TrainAll([](const RunRequest& run) {
    const double x = SettingOf(run, "x");
    if (run.purpose == Purpose::kTuning)
      return Outcome{.score = 2 + (run.row().is_baseline() ? x : -x)};
    return Outcome{.score = 2 + x / 2 + SettingOf(run, "v2") - SettingOf(run, "v3") +
                            0.005 * Noise(run)};
  });
  const std::vector<Judgement> verdicts = made_up.Verdicts(decision);
  EXPECT_EQ(verdicts[0].verdict, Verdict::kEquivalent);
  EXPECT_EQ(verdicts[1].verdict, Verdict::kWorse);
  EXPECT_NEAR(verdicts[1].delta.value_or(0), 1, 0.02);
  EXPECT_EQ(verdicts[2].verdict, Verdict::kBetter);
  EXPECT_NEAR(verdicts[2].delta.value_or(0), -0.5, 0.02);
  EXPECT_TRUE(decision.rows[0].borrowed.at("v2").runs.empty());
  EXPECT_FALSE(decision.rows[0].borrowed.at("v3").runs.empty());
}

TEST(Policy, AConfirmationTakesFreshSeedsOfItsRowsAlone) {
  const MadeUpStudy made_up(3, "seeds: auto");
  const Decision decision = made_up.Next({.confirm = {"v2"}, .confirmation_seeds = 5});
  ASSERT_EQ(decision.next.size(), 10);
  for (const RunRequest& run : decision.next) {
    EXPECT_GE(run.seed, kFirstConfirmationSeed);
    EXPECT_TRUE(run.row().is_baseline() || run.row().variant->name == "v2");
  }
}

TEST(Policy, JointTuningDropsTheHopelessAndSpendsOnCloseCalls) {
  MadeUpStudy made_up(1, "seeds: 1\ntune: {x: [0, 1], y: [0, 1]}");
  const auto trainer = [](const RunRequest& run) {  // x = 1 is hopeless, and y hardly matters
    return Outcome{.score =
                       2 + SettingOf(run, "x") + 0.001 * SettingOf(run, "y") + 0.002 * Noise(run)};
  };
  for (const RowState& row : made_up.TrainAll(trainer).rows) {
    std::map<double, int> runs_by_x;
    for (const RunRequest& run : row.tuning) ++runs_by_x[SettingOf(run, "x")];
    EXPECT_EQ(runs_by_x, (std::map<double, int>{{0, 8}, {1, 2}}));
    EXPECT_EQ(SettingOf(row.runs.at(0), "x"), 0);
    for (const RunRequest& run : row.tuning) EXPECT_NE(run.seed, row.runs[0].seed);
  }
}

// The rates that are tried, in order, and then the best.
std::vector<double> Tried(const std::vector<double>& rates,
                          const std::function<Outcome(double)>& outcome,
                          const TuningRule& rule = {}) {
  RowConfig config;
  config.learning_rates = {3e-3};
  const Candidate candidate = {.config = &config};
  std::vector<Setting> grid;
  grid.reserve(rates.size());
  for (const double rate : rates) grid.push_back({&candidate, rate});
  std::vector<double> tried;
  const TuningResult result = Tune(grid, rule, [&](const Setting& setting, int64_t) {
    return outcome(tried.emplace_back(setting.learning_rate));
  });
  tried.push_back(result.best.value_or(Setting()).learning_rate);
  return tried;
}

TEST(Tuning, ExtendsOnlyPastAnEdgeThatIsStrictlyBest) {
  using Rates = std::vector<double>;
  const auto best_at = [](double best) {
    return [best](double rate) { return Outcome{.score = std::abs(std::log(rate / best))}; };
  };
  EXPECT_EQ(Tried({1e-3, 3e-3, 1e-2}, best_at(3e-3)), (Rates{1e-3, 3e-3, 1e-2, 3e-3}));
  EXPECT_EQ(Tried({1e-3, 3e-3, 1e-2}, best_at(1e-2)), (Rates{1e-3, 3e-3, 1e-2, 0.0333, 1e-2}));
  EXPECT_EQ(Tried({1e-3, 2e-3}, best_at(1e-9)),
            (Rates{1e-3, 2e-3, 5e-4, 2.5e-4, 1.25e-4, 1.25e-4}));
  EXPECT_EQ(Tried({1, 10}, [](double) { return Outcome{RunStatus::kDiverged}; }),
            (Rates{1, 10, 0.1, 0.01, 0.001, 0}));
  EXPECT_EQ(
      Tried({1, 10},
            [](double rate) { return Outcome{rate > 1 ? RunStatus::kFailed : RunStatus::kOk}; }),
      (Rates{1, 10, 0}));
  EXPECT_EQ(Tried({1, 10}, [](double rate) { return Outcome{.score = 1, .loss = 1 / rate}; }),
            (Rates{1, 10, 10}));
}

TEST(Tuning, ARowAtTheFloorAlsoTriesTheUsualRates) {
  using Rates = std::vector<double>;
  const TuningRule rule = {.higher_is_better = true, .floor = 0.14};
  const auto solves_at = [](double good) {  // elsewhere, noise favours higher rates
    return [good](double rate) { return Outcome{.score = rate == good ? 1 : 0.03 + rate / 100}; };
  };
  EXPECT_EQ(Tried({0.048, 0.096}, solves_at(0.012), rule),
            (Rates{0.048, 0.096, 0.003, 0.006, 0.012, 0.012}));
  EXPECT_EQ(Tried({0.003, 0.006}, solves_at(0.012), rule),
            (Rates{0.003, 0.006, 0.012, 0.024, 0.012}));
  EXPECT_EQ(Tried({0.048, 0.096}, solves_at(0.048), rule), (Rates{0.048, 0.096, 0.024, 0.048}));
  const auto loss = [](double rate) { return Outcome{.score = rate == 0.003 ? 1.0 : 3.0}; };
  EXPECT_EQ(Tried({3.75e-4, 7.5e-4}, loss, {.floor = 2.5}),
            (Rates{3.75e-4, 7.5e-4, 0.0015, 0.003, 0.006, 0.003}));
}

}  // namespace
}  // namespace ablate
