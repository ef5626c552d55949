// Exponents, agreement with published scores, pictures and the table of every score.

#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "results/document/charts/draw.h"
#include "results/document/charts/short_names.h"
#include "results/report/exports.h"
#include "results/report/publish.h"
#include "results/stats/descriptive.h"
#include "tests/results/fake_study.h"
#include "tests/results/support.h"

namespace ablate {
namespace {

// Gives the latest row's run of `seed` one more metric.
void AddMetric(FakeStudy& study, int64_t seed, const std::string& name, double score) {
  RunRecord record = study.store.LoadRecord(study.plan.rows.back().runs[seed - 1].id).value();
  record.test.metrics[name] = score;
  ASSERT_TRUE(study.store.SaveRecord(record).ok());
}

TEST(Scaling, IsTheMeanOfEachSeedsSlopeOverTheLengthsThatAllReach) {
  FakeStudy study(ScratchPath());
  for (const double length : {4, 8, 32, 64}) {
    study.AddTask(absl::StrCat("t", length)).series = {"t", "length", length};
    study.AddRow("base", {1, 2, 3});
    for (int seed = 1; seed <= (length == 64 ? 2 : 3); ++seed) {
      AddMetric(study, seed, "kernel_examples_needed", 7 * std::pow(length, 1.4 + 0.1 * seed));
    }
    study.AddRow("blind", {1, 2, 3});
  }
  const Report report = study.Load();
  ASSERT_EQ(report.scalings.size(), 2);
  const Scaling& fit = report.scalings[0];
  EXPECT_EQ(fit.fitted, (std::vector<double>{4, 8, 32}));
  EXPECT_NEAR(fit.exponent.value_or(0), 1.6, 1e-9);
  EXPECT_NEAR(fit.interval.value_or(ConfidenceInterval()).high, 1.6 + 4.302653 * 0.1 / std::sqrt(3),
              1e-6);
  EXPECT_EQ(report.tables[3].rows[0].notes.at(0).text,
            "only 2 of 3 seeds have kernel_examples_needed");
  EXPECT_FALSE(report.scalings[1].exponent.has_value());
  EXPECT_TRUE(Holds(RenderReport(report, "md").value(), "| +1.60 [+1.35, +1.85] | 4, 8, 32 |"));
}

TEST(Published, ScoresAreRankedInTheMetricsDirection) {
  FakeStudy study(ScratchPath());
  for (const char* metric : {"loss", "accuracy"}) {
    study.AddTask(metric, metric).published = {
        "A paper", {{"base", 1}, {"a", 3}, {"b", 2}, {"c", 4}, {"d", 5}, {"unrun", 0}}};
    for (double score = 0; const char* name : {"base", "a", "b", "c", "d", "unpublished"}) {
      study.AddRow(name, {score += 0.1});
    }
  }
  const Report report = study.Load();
  for (const ReportTable& table : report.tables) {
    const TaskCorrelation agreement = table.agreement.value_or(TaskCorrelation());
    EXPECT_EQ(agreement.variants, 5);
    EXPECT_NEAR(agreement.rho, 1 - 6.0 * 2 / (5 * 24), 1e-12);
  }
  EXPECT_TRUE(Holds(RenderReport(report, "md").value(), "| a | 0.2000 | 3 | 2 | 3 |"));
  EXPECT_TRUE(Holds(RenderReport(report, "md").value(), "no score here: unrun."));
}

// Of bivariate normals with correlation r, Spearman's is (6 / π) asin(r / 2).
TEST(RankCorrelationInterval, CoversTheTruth) {
  constexpr int kTrials = 3000;
  Random random(1);
  const double truth = 6 / M_PI * std::asin(0.7 / 2);
  int covered = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    std::vector<double> x(40);
    std::vector<double> y(40);
    for (size_t i = 0; i < x.size(); ++i) {
      x[i] = random.Normal();
      y[i] = 0.7 * x[i] + std::sqrt(1 - 0.49) * random.Normal();
    }
    const auto [low, high] = RankCorrelationInterval(RankCorrelation(x, y).value_or(0), 40);
    covered += low <= truth && truth <= high;
  }
  EXPECT_NEAR(covered, 0.95 * kTrials, 0.015 * kTrials);
}

TEST(RankCorrelationInterval, OfAPerfectOrderOfFourAdmitsChance) {
  EXPECT_LT(RankCorrelationInterval(1, 4).low, 0);
  EXPECT_EQ(RankCorrelationInterval(1, 4).high, 1);
}

TEST(Scores, HoldEveryMetricOfEverySeed) {
  FakeStudy study(ScratchPath());
  study.AddTask("t", "accuracy");
  study.AddRow("base", {0.5, kDiverges, 0.25});
  const std::string csv = ScoresAsCsv(study.Load());
  EXPECT_TRUE(Holds(csv, R"(t,,base,screen,"[1,2,3]",doubled,"[1.0,null,0.5]")")) << csv;
  EXPECT_TRUE(Holds(csv, R"(,accuracy@length=64,"[0.25,null,0.0625]")"));
}

TEST(Pictures, NameTheBaselineInACrowd) {
  chart::Plot plot = {.baseline = "base"};
  for (int x = -20; x <= 20; ++x) {
    for (int y = -20; y <= 20; ++y)
      plot.dots.push_back({x == 0 && y == 0 ? "base" : "other", 1.0 * x, 1.0 * y});
  }
  const std::string picture = svg::ChartElement({.content = plot});
  EXPECT_TRUE(Holds(picture.substr(picture.find("dot baseline")), R"(dy="0">base</text>)"));
}

TEST(Pictures, ShortNamesDifferWhereTheNamesDo) {
  const std::string start(40, 'a');
  const std::string end(40, 'z');
  std::set<std::string> names = {start + "_rate_1_" + end, start + "_rate_2_" + end};
  EXPECT_TRUE(Holds(svg::ShortNames(names).Within(*names.begin(), 200), "e_1_"));
  for (int bits = 0; bits < 64; ++bits) {
    std::string name = start;
    for (int bit = 0; bit < 6; ++bit) absl::StrAppend(&name, bits >> bit & 1, "中", end);
    names.insert(name);
  }
  const svg::ShortNames short_names(names);
  for (const double width : {80, 120, 200, 400}) {
    std::set<std::string> labels;
    for (const std::string& name : names) {
      labels.insert(short_names.Within(name, width));
      EXPECT_LE(svg::TextWidth(short_names.Within(name, width)), width);
    }
    EXPECT_EQ(labels.size(), names.size()) << width;
  }
}

TEST(Pictures, DrawRunsOfCellsAndKeepNamesText) {
  const Chart matrix = {.title = kHostileName,
                        .content = chart::Heatmap{"key", "query", 3, {2, 2, 0, 2, -1, -1}}};
  const std::string picture = svg::ChartFile({&matrix, 1});
  EXPECT_TRUE(Holds(picture, R"(opacity="1" d="M0 0h2M0 1h1")"));
  EXPECT_TRUE(Holds(picture, R"(opacity="0.5" d="M1 1h2")"));
  EXPECT_FALSE(Holds(picture, "<b>"));

  FakeStudy study(ScratchPath());
  FillWithEverything(8, 2, 3, study);
  Report report = study.Load();
  report.tables[1].task.name = "../escape";
  ASSERT_TRUE(WriteReportFiles(report, ScratchPath()).ok());
  for (const char* name : {"lines-escape", "lines-escape-curves", "scatter-escape"}) {
    const std::string file =
        ReadFile(absl::StrCat(ScratchPath(), "/pictures/", name, ".svg")).value();
    EXPECT_TRUE(Holds(file, "<circle"));
    EXPECT_FALSE(Holds(file, "<b>") || Holds(file, "nan")) << name;
  }
}

}  // namespace
}  // namespace ablate
