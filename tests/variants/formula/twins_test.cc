// Whole models with a formula against the same with its built-in twin.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/files.h"
#include "base/json.h"
#include "harness/check/check.h"
#include "harness/check/sample.h"
#include "harness/config/yaml.h"
#include "harness/model/model.h"
#include "harness/tensor/arena.h"
#include "tests/variants/formula/support.h"

namespace ablate::formula {
namespace {

constexpr TaskShape kTask = {.vocabulary = 29, .max_length = 37};

struct Outcome {
  std::vector<float> states;
  std::map<std::string, std::vector<float>> gradients;
  double flops = 0;
};

Outcome TrainingStep(const ModelConfig& config) {
  const std::unique_ptr<Model> model = Model::Build(config, kTask).value();
  const auto twin_name = [](const std::string& name) {
    return absl::StrReplaceAll(
        name, {{"hooks.qk_norm.query_", "query."}, {"hooks.qk_norm.key_", "key."}});
  };
  model->Initialize(Random(0));
  const ParameterStore& parameters = model->parameters();
  for (const ParameterStore::Entry& entry : parameters.entries()) {
    Random random = Random(1).Fork(twin_name(entry.name));
    for (float& value : parameters.values(entry)) value += 0.1 * (random.Uniform() - 0.5);
  }
  const Batch batch = check::DrawBatch(config.architecture, kTask, kTask.max_length, Random(2));
  const Pages gradients(parameters.buffer_size());
  Arena arena;
  Pass pass(arena, {.differentiate = true});
  parameters.Bind(gradients.floats().data());
  Context context = {.training = true};
  const Tensor states = model->Forward(batch, context).values;
  Outcome outcome = {{states.values().begin(), states.values().end()}, {}, pass.flops()};
  pass.Backward(model->Loss(batch, {batch.rows(), batch.CountScored()}, context).total);
  for (const ParameterStore::Entry& entry : parameters.entries()) {
    const auto own = gradients.floats().subspan(entry.offset, entry.shape.size());
    outcome.gradients[twin_name(entry.name)].assign(own.begin(), own.end());
  }
  return outcome;
}

double GreatestDifference(const std::vector<float>& a, const std::vector<float>& b) {
  double greatest = a.size() == b.size() ? 0 : INFINITY;
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    const double difference = std::abs(a[i] - b[i]);
    if (!(difference <= greatest)) greatest = difference;
  }
  return greatest;
}

void ExpectTheSameResult(const Outcome& ours, const Outcome& twin) {
  EXPECT_LT(GreatestDifference(ours.states, twin.states), 1e-5);
  ASSERT_EQ(ours.gradients.size(), twin.gradients.size());
  for (const auto& [name, gradient] : twin.gradients) {
    EXPECT_LT(GreatestDifference(ours.gradients.at(name), gradient), 1e-5) << name;
  }
}

class Twins : public testing::TestWithParam<const char*> {};

TEST_P(Twins, HaveTheSameOutputsGradientsAndCost) {
  const ResolvedSuite suite =
      ResolveSuite(
          LoadSuite("tests/variants/formula/twins.yaml",
                    {.sets = {absl::StrCat("model={width: 32, ffn_width: 48, dropout: 0.1, ",
                                           GetParam(), "}")}}))
          .value();
  const std::vector<ablate::RowConfig>& rows = suite.configs[0][0];
  ASSERT_EQ(rows.size(), 21);
  for (size_t row = 1; row < rows.size(); row += 2) {
    SCOPED_TRACE(suite.variants[row].name);
    const Outcome ours = TrainingStep(rows[row].model);
    const Outcome twin = TrainingStep(rows[row + 1].model);
    ExpectTheSameResult(ours, twin);
    if (suite.variants[row].name != "formula_soft_cap") {
      EXPECT_EQ(ours.flops, twin.flops);
    }
    EXPECT_TRUE(Model::Build(rows[row].model, kTask).value()->decodes_stepwise());
    EXPECT_EQ(absl::StrJoin(CheckModel(rows[row].model, kTask, nullptr).failures, "\n"), "");
  }
}

INSTANTIATE_TEST_SUITE_P(Models, Twins,
                         testing::Values("architecture: decoder",
                                         "architecture: encoder_decoder, init: gpt2"));

// The variants with a formula in a page's YAML.
std::vector<Node> ExamplesOn(const std::string& page) {
  std::vector<Node> examples;
  const std::string text = ReadFile(page).value();
  for (std::string_view block : absl::StrSplit(text, "```")) {
    if (!absl::ConsumePrefix(&block, "yaml\n") || !absl::StrContains(block, "kind: formula"))
      continue;
    const Node suite = ParseYaml(block, page).value();
    std::ranges::copy_if(suite.Find("variants")->Items(), std::back_inserter(examples),
                         &Node::IsMap);
  }
  return examples;
}

TEST(Manual, ItsFormulasMatchTheirBuiltInTwins) {
  // Each on `llama`, whose feed-forward is the first's twin. Null where nothing built in is the
  // same.
  const std::map<std::string, const char*> twins = {
      {"my_glu", "{}"},
      {"scaled_branch", "{residual: {kind: scaled, alpha: 0.1, per_channel: true}}"},
      {"log_alibi", nullptr},
      {"head_gate", nullptr},
      {"steep", nullptr},
      {"my_activation", nullptr}};
  const auto step = [](std::string_view model) {
    return TrainingStep(
        ModelOfSuite(
            absl::StrCat(
                "baseline: llama\nmodel: {width: 32, dropout: 0.1}\nvariants: [{name: v, model: ",
                model, "}]"))
            .value());
  };
  size_t seen = 0;
  for (const char* page : {"docs/formulas.md", "README.md"}) {
    for (const Node& example : ExamplesOn(page)) {
      const std::string& name = example.Find("name")->text;
      SCOPED_TRACE(name);
      ASSERT_TRUE(twins.contains(name)) << "say here whether this example has a twin";
      ++seen;
      if (twins.at(name) == nullptr) continue;
      const Outcome ours = step(ToJson(*example.Find("model")).Compact());
      const Outcome twin = step(twins.at(name));
      ExpectTheSameResult(ours, twin);
      EXPECT_EQ(ours.flops, twin.flops);
    }
  }
  EXPECT_EQ(seen, twins.size());
}

}  // namespace
}  // namespace ablate::formula
