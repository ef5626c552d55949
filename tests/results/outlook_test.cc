#include <cmath>
#include "gtest/gtest.h"
#include "results/report/exports.h"
#include "results/report/sections.h"
#include "tests/results/fake_study.h"
#include "tests/results/support.h"

namespace ablate {
namespace {

// A variant's differences from the baseline, and its costs as shares of the baseline's.
struct Made {
  double prose = 0, code = 0, repeats = code, recall = 0, deep = 0, matched = prose;
  double parameters = 1, tables = 0, flops = 1, noise = 0.001;
};

Report ReportOf(const Made& made) {
  FakeStudy study(ScratchPath());
  study.plan.outlook = TrackRecord{{"gain", {9, 10}}};
  for (const auto& [task, difference] : {std::pair("prose", made.prose),
                                         {"code", made.code},
                                         {"recall", made.recall},
                                         {"deep", made.deep},
                                         {"matched", made.matched}}) {
    const std::string name = task;
    study.AddTask(name, name == "recall" ? "accuracy" : "loss");
    for (const bool is_variant : {false, true}) {
      const double mean = 1 + (is_variant ? difference : 0);
      const double noise = is_variant && name != "recall" ? made.noise : 0;
      PlanRow& row = study.AddRow(is_variant ? "idea" : "base", {mean - noise, mean, mean + noise});
      const bool is_larger = is_variant && name != "matched";
      row.parameters = std::llround(1000 * (is_larger ? made.parameters : 1));
      row.table_parameters = std::llround(is_larger ? 1000 * made.tables : 0);
      row.flops_per_step = is_larger ? made.flops : 1;
      for (const PlanRun& run : row.runs) {
        RunRecord record = study.store.LoadRecord(run.id).value();
        record.test.metrics["loss_on_repeats"] = is_variant ? made.repeats : 0;
        EXPECT_TRUE(study.store.SaveRecord(record).ok());
      }
    }
  }
  return study.Load();
}

std::string CallOf(const Made& made) {
  const Outlook outlook = ReportOf(made).outlook.at(0);
  return outlook.call + ": " + outlook.reasons.at(0);
}

TEST(Outlook, OpensTheReportWithItsForecastAndItsRecord) {
  const Report report = ReportOf({-0.05, -0.03});
  EXPECT_EQ(AnswerOf(report).front(),
            "The outlook for idea at scale is a likely gain, with a forecast of -0.040 in loss: it "
            "lowers the loss on prose by 0.050, and lowers the loss on code by 0.030. Such a call "
            "has been right for 9 of 10 published results.");
  EXPECT_NEAR(Json::Parse(ReportAsJson(report))
                  .value()["outlook"]
                  .array()
                  ->at(0)["forecast"]
                  .number()
                  .value_or(0),
              -0.04, 1e-9);
  EXPECT_TRUE(
      OutlookAsCsv(report).starts_with("variant,call,forecast,reasons\nidea,gain,-0.0400,"));
}

TEST(Outlook, FollowsEachStepOfItsRule) {
  EXPECT_TRUE(CallOf({0.005, -0.005}).starts_with("nothing"));
  EXPECT_TRUE(CallOf({0.05, 0.02}).starts_with("loss"));
  EXPECT_EQ(CallOf({-0.05, 0.05}), "doubtful: its effects cancel, or are lost in the noise");
  EXPECT_EQ(CallOf({.prose = -0.02, .code = -0.02, .noise = 0.1}),
            "doubtful: its seeds disagree too much");
  EXPECT_EQ(CallOf({-0.05, -0.03, 0.04, -0.9}), "loss: it cannot copy from its context");
  EXPECT_TRUE(CallOf({-0.05, -0.03, -0.04, -0.9}).starts_with("gain"));
  EXPECT_EQ(CallOf({.prose = -0.02, .deep = 1}), "loss: it trains badly in a deep model");
  EXPECT_EQ(CallOf({.prose = kDiverges, .matched = 0}), "loss: it diverges on prose");
  EXPECT_TRUE(
      CallOf({.prose = -0.05, .deep = kFails}).starts_with("doubtful: it is failed on deep"));
}

TEST(Outlook, DoubtsAGainThatIsOnlyOneOfSize) {
  EXPECT_EQ(CallOf({.prose = -0.05, .matched = 0, .parameters = 1.5, .flops = 1.5}),
            "doubtful: its gain goes when parameters are matched");
  EXPECT_TRUE(CallOf({.prose = -0.05, .parameters = 1.5, .flops = 1.5}).starts_with("gain"));
  EXPECT_TRUE(CallOf({.prose = -0.05, .matched = 0, .parameters = 2}).starts_with("gain"));
  EXPECT_TRUE(CallOf({.prose = -0.05, .parameters = 2, .tables = 1}).starts_with("doubtful"));
}

}  // namespace

}  // namespace ablate
