#include "tests/results/fake_study.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "base/sha256.h"

namespace ablate {
namespace {

constexpr double kRate = 0.003;
constexpr int64_t kSteps = 600;

// As large as a real one. Each variant has a position scheme of its own name.
Json Configuration(const std::string& variant) {
  Json model = Json::Object{{"layers", 2}, {"width", 64}};
  for (const char* slot : {"mixer", "position", "norm", "residual", "output"}) {
    Json options = Json::Object{{"kind", slot == std::string("position") ? variant : "plain"}};
    for (int i = 0; i < 10; ++i) options.Set(absl::StrCat("option_", i), 64 * i);
    model.Set(slot, options);
  }
  return Json::Object{{"model", model},
                      {"training", Json::Object{{"steps", kSteps}, {"learning_rate", kRate}}},
                      {"task", Json::Object{{"kind", "made_up"}}}};
}

// As many as a real run of two layers has.
Traces MadeUpTraces(Random random) {
  Traces traces;
  for (int64_t step = 1; step <= kSteps; ++step) {
    const double fall = std::exp(static_cast<double>(-step) / 90);
    traces["training_loss"].Add(step, 2 + 3 * fall + 0.05 * random.Normal());
    traces["grad_norm"].Add(step, (0.5 + fall) * std::exp(0.1 * random.Normal()));
    if (step % (kSteps / 10) != 0 && step != 1) continue;
    for (const std::string_view statistic :
         {kActivationTrace, kUpdateTrace, kEntropyTrace, kScoreTrace}) {
      for (const int layer : {0, 1})
        traces[absl::StrCat(statistic, "/decoder.", layer)].Add(
            step, 0.5 + 0.3 * fall + 0.02 * random.Normal());
    }
  }
  for (auto& [name, trace] : traces) trace.Thin();
  return traces;
}

std::string VariantName(int64_t index) {
  constexpr std::array<const char*, 9> kNames = {"base",        "rope",    "swiglu",
                                                 "rope+swiglu", "rmsnorm", "lightweight_conv",
                                                 kHostileName,  "switch",  "glu"};
  return index < std::ssize(kNames) ? kNames[index] : absl::StrCat("synthesizer_variant_", index);
}

// Its loss minus the baseline's.
double TrueEffect(int64_t index, Random random) {
  constexpr std::array<double, 8> kEffects = {0, -0.1, -0.03, -0.13, 0, 0.85, 0.03, -0.02};
  return index < std::ssize(kEffects) ? kEffects[index] : 0.02 + 0.06 * random.Normal();
}

void AddRandomRow(int64_t index, int64_t seeds, Random random, FakeStudy& study) {
  const bool accuracy = study.plan.tasks.back().higher_is_better;
  const double effect = TrueEffect(index, random.Fork("effect"));
  const auto draw = [&](int64_t count) {
    std::vector<double> scores(count);
    for (double& score : scores) {
      const double loss = effect + (index == 2 ? 0.008 : 0.002) * random.Normal();
      score = accuracy ? std::clamp(0.86 - loss, 0.0, 1.0) : 1.9 + loss;
    }
    return scores;
  };
  std::vector<double> scores = draw(seeds);
  if (index == 7 && accuracy) scores.back() = kDiverges;
  const double cost = index == 0 ? 1 : std::exp(0.12 * random.Normal());
  PlanRow& cell = study.AddRow(VariantName(index), scores, 6 * cost);
  if (index == 7) cell.parameters *= 4;
  if (accuracy) return;
  study.AddTuning({{kRate / 3, scores[0] + 0.1},
                   {kRate, scores[0]},
                   {kRate * 3, index == 1 ? kDiverges : scores[0] + 0.2 * random.Uniform()}});
  if (index < 2) study.AddConfirmation(draw(5));
}

}  // namespace

FakeStudy::FakeStudy(const std::string& folder)
    : store(folder), plan{.suite = "fake", .command = "ablate run fake.yaml", .baseline = "base"} {}

PlanTask& FakeStudy::AddTask(const std::string& name, const std::string& metric) {
  return plan.tasks.emplace_back(
      PlanTask{.name = name, .metric = metric, .higher_is_better = metric != "loss"});
}

PlanRun FakeStudy::AddRun(int64_t seed, double rate, double score) {
  const PlanRow& cell = plan.rows.back();
  const PlanTask& task = plan.tasks.back();
  RunRecord record{.id = Sha256(absl::StrCat(cell.fingerprint, " ", seed, " ", rate)).substr(0, 32),
                   .task = cell.task,
                   .variant = cell.variant,
                   .seed = seed,
                   .learning_rate = rate,
                   .configuration = Configuration(cell.variant),
                   .steps = kSteps,
                   .peak_bytes = 1 << 20,
                   .machine = machine,
                   .versions = {{"ablate", "0.1"}}};
  if (score == kDiverges) {
    record.status = RunStatus::kDiverged;
    record.steps = 17;
  } else if (score == kFails) {
    record.status = RunStatus::kFailed;
    record.message = "crashed";
  } else {
    SplitScores& scores = seed == 0 ? record.validation : record.test;
    scores.metrics = {{task.metric, score}, {"doubled", 2 * score}};
    if (task.higher_is_better) {
      scores.by_length = {{32, score}, {64, score * score}, {128, std::pow(score, 6)}};
      scores.metrics.insert({{"attacked@0.1", score / 2}, {"attacked@0.2", score / 3}});
    }
    const double end = task.higher_is_better ? 2 * (1 - score) : score;
    for (int64_t step = 30; step <= kSteps; step += 30) {
      const auto done = static_cast<double>(step);
      const double loss = end + 3 * std::exp(-done / 90);
      record.curve.push_back({step, done * cell.flops_per_step, done * 0.00612345678, loss, loss});
    }
  }
  if (with_traces && record.status == RunStatus::kOk)
    record.traces = MadeUpTraces(Random(seed).Fork(cell.variant));
  if (score != kNotRun) CHECK_OK(store.SaveRecord(record));
  return {record.id, seed, rate};
}

PlanRow& FakeStudy::AddRow(const std::string& variant, const std::vector<double>& scores,
                           double step_ms) {
  const std::string& task = plan.tasks.back().name;
  const std::string hash = Sha256(absl::StrCat(task, "/", size, "/", variant));
  PlanRow& cell = plan.rows.emplace_back(PlanRow{.task = task,
                                                 .size = size,
                                                 .variant = variant,
                                                 .fingerprint = hash,
                                                 .timing_id = hash,
                                                 .parameters = 108'000,
                                                 .flops_per_step = 7.3e8,
                                                 .steps = kSteps});
  for (const double score : scores) {
    cell.learning_rate = kRate;
    cell.runs.push_back(AddRun(std::ssize(cell.runs) + 1, kRate, score));
  }
  CHECK_OK(store.SaveTiming(
      {hash, machine, 1, {step_ms * 0.99, step_ms, step_ms, step_ms, step_ms * 1.01}}));
  return cell;
}

void FakeStudy::AddTuning(const std::map<double, double>& scores_by_rate) {
  for (const auto& [rate, score] : scores_by_rate) {
    plan.rows.back().tuning.push_back(AddRun(0, rate, score));
  }
}

void FakeStudy::AddConfirmation(const std::vector<double>& scores) {
  std::vector<PlanRun>& runs = plan.rows.back().confirmation;
  for (const double score : scores) runs.push_back(AddRun(1000 + std::ssize(runs), kRate, score));
}

Report FakeStudy::Load() const {
  CHECK_OK(store.SavePlan(plan));
  return LoadReport({&store.folder(), 1}).value();
}

void FillWithEverything(int64_t variants, int64_t tasks, int64_t seeds, FakeStudy& study) {
  study.with_traces = true;
  study.plan.resolved_suite = "name: fake\nmodel: {layers: 2, width: 64}  # <b>\n";
  study.plan.variants["rope"] = {"Rotary positions.", {"Su et al. 2021, arXiv 2104.09864"}};
  study.plan.variants[kHostileName] = {kHostileName, {kHostileName}};
  for (int64_t index = 0; index < tasks; ++index) {
    const bool recall = index % 2 == 1;
    PlanTask& task = study.AddTask(absl::StrCat(recall ? "recall_" : "text_", index),
                                   recall ? "accuracy" : "loss");
    task.floor = recall ? 0.016 : 3.1;
    task.floor_rule = recall ? "chance" : "unigram";
    task.training_length = 32;
    if (recall) task.solved_at = 0.9;
    if (!recall) task.data_hash = Sha256(task.name);
    for (int64_t variant = 0; variant < variants; ++variant) {
      AddRandomRow(variant, seeds, Random(index).Fork(variant), study);
    }
  }
}

void FillWithAwkwardRows(FakeStudy& study) {
  Random random(1);
  for (const char* metric : {"loss", "accuracy"}) {
    const bool text = metric == std::string("loss");
    PlanTask& task = study.AddTask(text ? "text" : "recall", metric);
    task.floor = text ? 3.1 : 0.02;
    task.floor_rule = text ? "unigram" : "chance";
    if (!text) task.solved_at = 0.9;
    const auto add = [&](const std::string& name, double gain, double ms = 10,
                         size_t seeds = 10) -> PlanRow& {
      std::vector<double> scores(seeds);
      for (double& score : scores) score = (text ? 1.9 - gain : 0.95) + 0.002 * random.Normal();
      if (name == "blows_up" && text) scores.assign(seeds, kDiverges);
      if (name == "convolution" && !text) scores.assign(3, 0.02);
      if (name == "one_miss" && !text) scores.back() = 0.5;
      return study.AddRow(name, scores, ms);
    };
    add("base", 0);
    for (const auto& [rate, gain] : {std::pair("1e-3", 0.1), {"3e-3", 0}, {"1e-2", -0.1}}) {
      add(absl::StrCat("rope+swiglu+rmsnorm+qk_norm+muon_at_rate_", rate,
                       "_with_cosine_decay_and_a_long_warmup"),
          gain);
    }
    add("μP_β₂=0.95_ð_naïve--中", 0.05, 12).flops_per_step *= 1.3;
    add("convolution", 0.2);
    add("blows_up", 0);
    add("one_miss", 0);
    add("three_seeds", 0, 10, 3).steps = 900;
    add("small_and_slow", 0, 10.4).parameters /= 2;
    add("small_and_fast", 0, 8).parameters /= 2;
  }
}

void FillWithLadder(FakeStudy& study) {
  study.AddTask("text");
  Random random(1);
  for (const auto& [size, compute] : {std::pair("tiny", 1.0), {"small", 6}, {"medium", 36}}) {
    study.plan.sizes.push_back(study.size = size);
    for (const auto& [name, worth] : {std::pair("base", 1.0), {"good", 1.5}, {"fair", 1.2}}) {
      std::vector<double> scores(3);
      for (double& score : scores)
        score = 1.5 + 2 * std::pow(worth * compute, -0.25) + 0.02 * random.Normal();
      study.AddRow(name, scores, compute).flops_per_step = 1e6 * compute;
    }
  }
}

}  // namespace ablate
