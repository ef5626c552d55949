// The figures of docs/method.md.

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "base/files.h"
#include "base/random.h"
#include "gtest/gtest.h"
#include "results/report/sections.h"
#include "tests/harness/search/made_up_study.h"

namespace ablate {
namespace {

constexpr int kTables = 2000;

// On three seeds the true rate is near its bound, so it takes more tables to see that it is below.
int TablesFor(std::string_view seeds) { return seeds == "3" ? 10 * kTables : kTables; }

double ChiSquared3(Random& random) {
  return std::pow(random.Normal(), 2) + std::pow(random.Normal(), 2) + std::pow(random.Normal(), 2);
}

// Each variant's mean loss on narang_catalogue's language model, the baseline's first.
std::vector<double> PublishedLosses() {
  std::vector<double> losses;
  for (const std::string_view line :
       absl::StrSplit(ReadFile("tests/harness/search/catalogue_losses.csv").value(), '\n')) {
    const std::vector<std::string> halves = absl::StrSplit(line, ",loss,");
    if (!line.starts_with("language_model") || halves.size() != 2) continue;
    const Json scores = Json::Parse(halves[1].substr(1, halves[1].rfind('"') - 1)).value();
    double& mean = losses.emplace_back();
    for (const Json& score : *scores.array()) mean += score.number().value_or(0) / 3;
  }
  return losses;
}

// The line must stand in the manual, so that its figures are those of today's code.
void ExpectInManual(const std::string& line) {
  EXPECT_TRUE(absl::StrContains(ReadFile("docs/method.md").value(), line))
      << "docs/method.md lacks: " << line;
}

// " 4.7% |", the share of tables for which `is_false` holds.
std::string Share(int tables, double most, const std::function<bool(int table)>& is_false) {
  double count = 0;
  for (int table = 0; table < tables; ++table) count += is_false(table) ? 1 : 0;
  EXPECT_LE(count / tables, most);
  return absl::StrFormat(" %.1f%% |", 100 * count / tables);
}

bool Differs(const Judgement& row) {
  return row.verdict == Verdict::kBetter || row.verdict == Verdict::kWorse;
}

MadeUpStudy::Trainer NormalNoise(int table, double setting_gap = 0) {
  return [=](const RunRequest& run) {
    const Node* const x = run.setting.candidate->config->settings.Find("x");
    return Outcome{.score = 100 + (x != nullptr ? setting_gap * *x->AsReal() : 0) +
                            Random(table).Fork(run.id).Normal()};
  };
}

TEST(Simulation, RoundsSettleTheCataloguesEffects) {
  constexpr int kCatalogues = 200;
  const std::vector<double> losses = PublishedLosses();
  ASSERT_EQ(losses.size(), 77);
  for (const bool tuned : {false, true}) {
    MadeUpStudy made_up(76, tuned ? "seeds: auto\ntune: {x: [0, 1]}" : "seeds: auto",
                        absl::StrCat("margin: ", losses[0] / 100));
    double settled = 0;
    double reported = 0;
    double borrowed = 0;
    for (int table = 0; table < kCatalogues; ++table) {
      const Decision decision = made_up.TrainAll([&](const RunRequest& run) {
        Random row = Random(table).Fork(static_cast<int64_t>(run.row().index));
        const double sd = run.row().is_baseline() ? 0.005 : 0.005 * std::sqrt(3 / ChiSquared3(row));
        const double off_best = tuned && run.setting.candidate != &run.row().first() ? 0.01 : 0;
        return Outcome{.score = losses[run.row().index] + off_best +
                                sd * Random(table).Fork(run.id).Normal()};
      });
      for (const Judgement& row : made_up.Verdicts(decision)) settled += row.open() ? 0 : 1;
      std::set<std::string> loans;
      for (const RowState& row : decision.rows) {
        reported += static_cast<double>(row.runs.size());
        for (const auto& [lender, loan] : row.borrowed) {
          for (const RunRequest& run : loan.runs) loans.insert(run.id);
        }
      }
      borrowed += static_cast<double>(loans.size());
    }
    ExpectInManual(absl::StrFormat(
        "| %s | %.1f%% | %.0f | %.0f |", tuned ? "Two settings, 0.01 apart" : "None",
        100 * settled / 76 / kCatalogues, reported / kCatalogues, borrowed / kCatalogues));
    EXPECT_GE(settled / 76 / kCatalogues, 0.97);
    EXPECT_LE(reported / kCatalogues, 660);
  }
}

struct Noise {
  const char* name;
  double (*draw)(Random&);
  bool all_or_nothing = false;
};

// Twenty copies of the baseline, with a margin too narrow to stop any early.
TEST(Simulation, AtMostOneTableInTwentyHoldsAFalseVerdict) {
  const std::vector<Noise> noises = {
      {"Normal", [](Random& r) { return r.Normal(); }},
      {"Heavy-tailed: Student's t with 3 degrees",
       [](Random& r) { return r.Normal() * std::sqrt(3 / ChiSquared3(r)); }},
      {"Skewed: log-normal", [](Random& r) { return std::exp(r.Normal()); }},
      {"Spiky: one seed in ten is 30 sd off",
       [](Random& r) { return r.Normal() + (r.Uniform() < 0.1 ? 30 : 0); }},
      {"Two-peaked: 60% succeed, on an all-or-nothing task",
       [](Random& r) { return r.Normal() + (r.Uniform() < 0.4 ? 100 : 0); }, true}};
  for (const Noise& noise : noises) {
    std::string line = absl::StrCat("| ", noise.name, " |");
    for (const char* seeds : {"3", "10", "auto"}) {
      MadeUpStudy made_up(
          20, absl::StrCat("seeds: ", seeds),
          noise.all_or_nothing ? "margin: 1e-9, all_or_nothing: true" : "margin: 1e-9");
      line += Share(TablesFor(seeds), 0.05, [&](int table) {
        const Decision decision = made_up.TrainAll([&](const RunRequest& run) {
          Random random = Random(table).Fork(run.id);
          return Outcome{.score = noise.draw(random)};
        });
        return std::ranges::any_of(made_up.Verdicts(decision), Differs);
      });
    }
    ExpectInManual(line);
  }
}

TEST(Simulation, TheLuckOfTuningIsInsideThePromise) {
  for (const double gap : {0.0, 1.0, 2.0}) {
    std::string line = absl::StrCat("| Tuned over three settings, ", gap, " sd apart |");
    for (const char* seeds : {"3", "10", "auto"}) {
      MadeUpStudy made_up(20,
                          absl::StrCat("max_tuning_seeds: 1\ntune: {x: [0, 1, 2]}\nseeds: ", seeds),
                          "margin: 1e-9");
      line += Share(TablesFor(seeds), 0.05, [&](int table) {
        return std::ranges::any_of(made_up.Verdicts(made_up.TrainAll(NormalNoise(table, gap))),
                                   Differs);
      });
    }
    ExpectInManual(line);
  }
}

TEST(Simulation, AStudyOfManyTasksSeldomOpensWithAFalseClaim) {
  for (const int tasks : {1, 5, 20}) {
    std::string line = absl::StrCat("| ", tasks, " |");
    for (const char* seeds : {"3", "10", "auto"}) {
      MadeUpStudy made_up(3, absl::StrCat("seeds: ", seeds), "margin: 1e-9", tasks);
      line += Share(kTables / 2, 0.05, [&](int table) {
        const std::string answer =
            AnswerOf(made_up.ReportOf(made_up.TrainAll(NormalNoise(table)))).front();
        return !answer.starts_with("No variant is ");
      });
    }
    ExpectInManual(line);
  }
}

TEST(Simulation, RaisingTheSeedsBuysNoVerdict) {
  std::string line = "| Six choices of seeds |";
  for (const int variants : {1, 20}) {
    std::deque<MadeUpStudy> attempts;
    for (const int seeds : {3, 5, 8, 10, 14, 20}) {
      attempts.emplace_back(variants, absl::StrCat("seeds: ", seeds), "margin: 1e-9");
      for (Row& row : attempts.back().study.rows) row.attempt = std::ssize(attempts);
    }
    line += Share(kTables, 0.08, [&](int table) {
      return std::ranges::any_of(attempts, [&](MadeUpStudy& made_up) {
        return std::ranges::any_of(made_up.Verdicts(made_up.TrainAll(NormalNoise(table))), Differs);
      });
    });
  }
  ExpectInManual(line);
}

}  // namespace
}  // namespace ablate
