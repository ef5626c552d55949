// The figures of docs/method.md. SIMULATED_TABLES sets how many tables each one rests on.

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/files.h"
#include "base/random.h"
#include "gtest/gtest.h"
#include "tests/harness/search/made_up_study.h"

namespace ablate {
namespace {

int Tables() {
  const char* setting = std::getenv("SIMULATED_TABLES");
  return setting != nullptr ? std::stoi(setting) : 200;
}

double ChiSquared3(Random& random) {
  return std::pow(random.Normal(), 2) + std::pow(random.Normal(), 2) + std::pow(random.Normal(), 2);
}

// Each variant's mean loss on narang_catalogue's language model, the baseline's first.
std::vector<double> PublishedLosses() {
  std::vector<double> losses;
  for (const std::string_view line :
       absl::StrSplit(ReadFile("results/published/catalogue/scores_short.csv").value(), '\n')) {
    const std::vector<std::string> halves = absl::StrSplit(line, ",loss,");
    if (!line.starts_with("language_model") || halves.size() != 2) continue;
    const Json scores = Json::Parse(halves[1].substr(1, halves[1].rfind('"') - 1)).value();
    double& mean = losses.emplace_back();
    for (const Json& score : *scores.array()) mean += score.number().value_or(0) / 3;
  }
  return losses;
}

TEST(Simulation, RoundsSettleTheCataloguesEffects) {
  const std::vector<double> losses = PublishedLosses();
  ASSERT_EQ(losses.size(), 77);
  MadeUpStudy made_up(76, "seeds: auto");
  const int tables = Tables() / 5;
  double settled = 0;
  double runs = 0;
  for (int table = 0; table < tables; ++table) {
    const Decision decision = made_up.TrainAll([&](const RunRequest& run) {
      Random row = Random(table).Fork(static_cast<int64_t>(run.row().index));
      const double sd = run.row().is_baseline() ? 0.005 : 0.005 * std::sqrt(3 / ChiSquared3(row));
      return Outcome{.score = losses[run.row().index] + sd * Random(table).Fork(run.id).Normal()};
    });
    for (const Judgement& row : made_up.Verdicts(decision)) settled += row.open() ? 0 : 1;
    runs += static_cast<double>(made_up.records.size());
  }
  std::printf("%.1f%% of rows settled in %.0f runs\n", 100 * settled / 76 / tables, runs / tables);
  EXPECT_GE(settled / 76 / tables, 0.97);
  EXPECT_LE(runs / tables, 620);
}

struct Noise {
  const char* name;
  double (*draw)(Random&);
  bool all_or_nothing = false;
};

// Twenty copies of the baseline, with a margin too narrow to stop any early.
TEST(Simulation, AtMostOneTableInTwentyHoldsAFalseVerdict) {
  const std::vector<Noise> noises = {
      {"normal", [](Random& r) { return r.Normal(); }},
      {"heavy-tailed", [](Random& r) { return r.Normal() * std::sqrt(3 / ChiSquared3(r)); }},
      {"skewed", [](Random& r) { return std::exp(r.Normal()); }},
      {"spiky", [](Random& r) { return r.Normal() + (r.Uniform() < 0.1 ? 30 : 0); }},
      {"two-peaked", [](Random& r) { return r.Normal() + (r.Uniform() < 0.4 ? 100 : 0); }, true}};
  for (const Noise& noise : noises) {
    std::printf("%-13s", noise.name);
    for (const char* seeds : {"3", "10", "auto"}) {
      MadeUpStudy made_up(
          20, absl::StrCat("seeds: ", seeds),
          noise.all_or_nothing ? "margin: 1e-9, all_or_nothing: true" : "margin: 1e-9");
      double false_tables = 0;
      for (int table = 0; table < Tables(); ++table) {
        const Decision decision = made_up.TrainAll([&](const RunRequest& run) {
          Random random = Random(table).Fork(run.id);
          return Outcome{.score = noise.draw(random)};
        });
        false_tables += std::ranges::all_of(made_up.Verdicts(decision), &Judgement::open) ? 0 : 1;
      }
      std::printf("  seeds %s: %.1f%%", seeds, 100 * false_tables / Tables());
      EXPECT_LE(false_tables / Tables(), 0.05 + 2 * std::sqrt(0.05 * 0.95 / Tables()))
          << noise.name << ", seeds " << seeds;
    }
    std::printf("\n");
  }
}

}  // namespace
}  // namespace ablate
