#include "results/store/store.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <filesystem>
#include <thread>

#include "base/json.h"
#include "base/random.h"
#include "tests/results/fake_study.h"
#include "tests/results/support.h"

namespace ablate {
namespace {

TEST(Json, WritesWhatItReads) {
  const std::string text = R"({"z":[1,-2.5,1e+300,3.0,true,null],"a":{"é\n\"":""},"e":[]})";
  const Json json = Json::Parse(text).value();
  EXPECT_EQ(json.Compact(), text);
  EXPECT_EQ(Json::Parse(json.Pretty()).value(), json);
  EXPECT_TRUE(json["missing"]["deeper"].is_null());
  EXPECT_EQ(Json(Json::Array{std::nan(""), "\xff"}).Compact(), "[null,\"\uFFFD\"]");
}

TEST(Json, RefusesWithAPlace) {
  EXPECT_TRUE(Holds(Json::Parse("{\n\"a\": oops}").status().message(), "line 2"));
  EXPECT_TRUE(Holds(Json::Parse(std::string(100'000, '[')).status().message(), "64 levels"));
  EXPECT_FALSE(Json::Parse(std::string("{}\0junk", 7)).ok());
}

TEST(Formats, VersionOneSamplesStillRead) {
  const RunRecord record = ParseRecord(SampleFile("record_v1.json")).value();
  EXPECT_EQ(record.variant, "rope");
  EXPECT_EQ(record.test.metrics.at("accuracy"), 0.96875);
  EXPECT_EQ(record.test.by_length.at(64), 0.5);
  EXPECT_EQ(record.configuration["model"]["width"], Json(64));
  ASSERT_EQ(record.curve.size(), 2);
  EXPECT_TRUE(std::isnan(record.curve[0].training_loss));
  EXPECT_EQ(record.curve[1].validation_loss, 0.125);
  EXPECT_EQ(ParseTiming(SampleFile("timing_v1.json")).value().step_ms.size(), 5);

  const StoredPlan plan = ParsePlan(SampleFile("plan_v1.json")).value();
  ASSERT_EQ(plan.rows.size(), 2);
  EXPECT_EQ(plan.rows[0].runs.at(0).id, record.id);
  EXPECT_EQ(plan.rows[1].status, PlanStatus::kNotApplicable);
  EXPECT_EQ(plan.tasks.at(0).solved_at, 0.9);
}

TEST(Formats, ANewerVersionIsRefusedAndUnknownMembersAreIgnored) {
  Json record = Json::Parse(SampleFile("record_v1.json")).value();
  record.Set("added_later", 1);
  EXPECT_TRUE(ParseRecord(record.Compact()).ok());
  record.Set("version", 2);
  EXPECT_TRUE(absl::IsFailedPrecondition(ParseRecord(record.Compact()).status()));
  EXPECT_FALSE(ParseRecord(SampleFile("timing_v1.json")).ok());
}

TEST(RecordProperties, AnyRecordSurvivesToTheBit) {
  Random random(1);
  const auto real = [&] {
    const auto value = std::bit_cast<double>(random.Bits());
    return std::isfinite(value) ? value : 0.0;
  };
  const auto text = [&] {
    std::string characters(random.Below(12), ' ');
    for (char& c : characters) c = static_cast<char>(random.Below(128));
    return characters + "é中";
  };
  for (int trial = 0; trial < 500; ++trial) {
    RunRecord record{.id = "a", .variant = text(), .seed = static_cast<int64_t>(random.Bits())};
    record.status = static_cast<RunStatus>(random.Below(3));
    record.learning_rate = real();
    for (int64_t i = random.Below(5); i > 0; --i) {
      record.test.metrics[text()] = real();
      record.test.by_length[random.Below(1 << 20)] = real();
      record.curve.push_back({random.Below(1 << 30), real(), real(), real(), real()});
    }
    const RunRecord read = ParseRecord(SerializeRecord(record)).value();
    ASSERT_EQ(read.variant, record.variant);
    ASSERT_EQ(read.seed, record.seed);
    ASSERT_EQ(read.status, record.status);
    ASSERT_EQ(read.test.metrics, record.test.metrics);
    ASSERT_EQ(read.test.by_length, record.test.by_length);
    ASSERT_EQ(SerializeRecord(read), SerializeRecord(record));
  }
}

TEST(RecordProperties, EveryTruncationAndEveryWrongTypeIsRefused) {
  const std::string text = SampleFile("record_v1.json");
  for (size_t size = 0; size <= text.rfind('}'); ++size) {
    ASSERT_FALSE(ParseRecord(text.substr(0, size)).ok()) << size;
  }
  const Json sample = Json::Parse(text).value();
  for (const auto& [key, value] : *sample.object()) {
    Json changed = sample;
    changed.Set(key, true);
    EXPECT_EQ(ParseRecord(changed.Compact()).ok(), key == "configuration") << key;
  }
}

TEST(RecordProperties, DamageIsRefusedOrReadStably) {
  const std::string sample = SampleFile("record_v1.json");
  Random random(2);
  int accepted = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    std::string text = sample;
    text.replace(random.Below(std::ssize(text)), random.Below(3),
                 sample.substr(random.Below(std::ssize(sample)), random.Below(3)));
    const absl::StatusOr<RunRecord> record = ParseRecord(text);
    if (!record.ok()) continue;
    ++accepted;
    const std::string written = SerializeRecord(*record);
    ASSERT_EQ(SerializeRecord(ParseRecord(written).value()), written);
  }
  EXPECT_GT(accepted, 100);
}

TEST(Store, TellsAbsentFromDamagedAndKeepsWhatItReplaces) {
  const ResultStore store(ScratchPath());
  EXPECT_TRUE(absl::IsNotFound(store.LoadRecord("abc").status()));
  EXPECT_TRUE(absl::IsInvalidArgument(store.SaveRecord({.id = "../abc"})));

  ASSERT_TRUE(store.SaveRecord({.id = "abc", .seed = 1}).ok());
  ASSERT_TRUE(store.SaveRecord({.id = "abc", .seed = 2}).ok());
  EXPECT_EQ(store.LoadRecord("abc").value().seed, 2);
  const std::filesystem::directory_iterator replaced(store.folder() + "/replaced");
  EXPECT_EQ(ParseRecord(ReadFile(replaced->path()).value()).value().seed, 1);

  const std::string path = store.folder() + "/records/ab/abc.json";
  for (const std::string& damage : {std::string("{"), SerializeRecord({.id = "other"})}) {
    ASSERT_TRUE(WriteFileAtomically(path, damage).ok());
    EXPECT_TRUE(absl::IsDataLoss(store.LoadRecord("abc").status()));
    EXPECT_TRUE(Holds(store.LoadRecord("abc").status().message(), path));
  }
}

TEST(Store, AReaderNeverSeesHalfARecord) {
  const ResultStore store(ScratchPath());
  const auto write = [&](char fill) {
    for (int i = 0; i < 10; ++i) {
      EXPECT_TRUE(store.SaveRecord({.id = "abc", .message = std::string(100'000, fill)}).ok());
    }
  };
  write('a');
  const std::jthread first(write, 'b');
  const std::jthread second(write, 'c');
  for (int i = 0; i < 50; ++i) ASSERT_TRUE(store.LoadRecord("abc").ok());
}

TEST(Store, TimingsAreKeptByMachineType) {
  const ResultStore store(ScratchPath());
  const Machine fast = {"fast", "avx512f", 8};
  const Machine slow = {"slow", "avx2", 2};
  ASSERT_TRUE(store.SaveTiming({"t", fast, 1, {1}}).ok());
  EXPECT_TRUE(absl::IsNotFound(store.LoadTiming("t", slow).status()));
  ASSERT_TRUE(store.SaveTiming({"t", slow, 1, {9}}).ok());
  EXPECT_EQ(store.LoadTiming("t", fast).value().step_ms[0], 1);
  EXPECT_EQ(store.LoadTimings("t").size(), 2);
}

StoredPlan TwoRows() {
  FakeStudy study(ScratchPath());
  study.AddTask("text");
  study.AddRow("base", {1, 2});
  study.AddRow("rope", {1, 2});
  study.AddConfirmation({1, 2});
  return study.plan;
}

StoredPlan WithUntunedRow(StoredPlan plan, size_t row) {
  plan.rows[row].learning_rate.reset();
  plan.rows[row].runs.clear();
  return plan;
}

TEST(Plans, ShardsInOneFolderJoinButAnotherStudyDoesNot) {
  const StoredPlan whole = TwoRows();
  const ResultStore store(ScratchPath());
  ASSERT_TRUE(store.SavePlan(WithUntunedRow(whole, 0), "1-of-2").ok());
  ASSERT_TRUE(store.SavePlan(WithUntunedRow(whole, 1), "2-of-2").ok());
  EXPECT_EQ(SerializePlan(store.LoadPlan().value()), SerializePlan(whole));

  StoredPlan edited = WithUntunedRow(whole, 1);
  edited.rows[1].fingerprint = "edited";
  ASSERT_TRUE(store.SavePlan(edited).ok());
  EXPECT_TRUE(store.LoadPlan().value().rows[1].runs.empty());
}

TEST(Plans, WhatDiffersIsNeverMerged) {
  const StoredPlan plan = TwoRows();
  const auto error_after = [&](void (*edit)(StoredPlan&)) {
    StoredPlan other = plan;
    edit(other);
    return MergePlans(plan, other).status().ToString();
  };
  EXPECT_TRUE(Holds(error_after([](StoredPlan& p) { p.tasks[0].data_hash = "x"; }), "the data"));
  EXPECT_TRUE(Holds(error_after([](StoredPlan& p) { p.baseline = "rope"; }), "the baseline"));
  EXPECT_TRUE(Holds(error_after([](StoredPlan& p) { p.rows[1].fingerprint = "x"; }), "'rope'"));
  EXPECT_TRUE(Holds(error_after([](StoredPlan& p) { p.rows[1].runs[0].id = "x"; }), "'rope'"));
  EXPECT_TRUE(Holds(error_after([](StoredPlan& p) { p.rows[0].learning_rate = 1; }), "rate"));
}

TEST(Plans, ConfirmationsCarryOverOnlyToUnchangedRows) {
  const StoredPlan previous = TwoRows();
  for (const bool edited : {false, true}) {
    StoredPlan plan = previous;
    plan.rows[1].confirmation.clear();
    if (edited) plan.rows[1].fingerprint = "edited";
    CarryConfirmations(previous, plan);
    EXPECT_EQ(plan.rows[1].confirmation.empty(), edited);
  }
}

TEST(Plans, ASeedCannotCountTwice) {
  StoredPlan plan = TwoRows();
  plan.rows[1].confirmation[0].seed = plan.rows[1].runs[0].seed;
  EXPECT_TRUE(Holds(ParsePlan(SerializePlan(plan)).status().message(), "'seed'"));
}

}  // namespace
}  // namespace ablate
