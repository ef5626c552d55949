#include "harness/variant/variants.h"

#include <string>
#include <tuple>
#include <vector>

#include "gtest/gtest.h"
#include "harness/config/yaml.h"
#include "harness/variant/layer_selection.h"
#include "harness/variant/resolved_suite.h"

namespace ablate {
namespace {

using Layers = std::vector<int64_t>;

// The model of `variant` in a suite with these further keys.
Json ModelIn(const std::string& keys, const std::string& variant) {
  const auto suite =
      ResolveSuite(ParseSuite("tasks: [recall]\n" + keys, "s.yaml", {.variants = {variant}}));
  if (!suite.ok()) return suite.status().message();
  return ToJson(suite->configs[0][0].back().model);
}

Json ModelOf(const std::string& variant) { return ModelIn("", variant); }

Json JsonOf(std::string_view json) { return *Json::Parse(json); }

auto Sizes(const Json& model) {
  return std::tuple(*model["layers"].integer(), *model["heads"].integer(),
                    *model["head_width"].integer(), *model["ffn_width"].integer());
}

void ExpectError(const Json& result, std::string_view part) {
  ASSERT_NE(result.string(), nullptr) << "no error with " << part;
  EXPECT_NE(result.string()->find(part), std::string::npos) << *result.string();
}

TEST(Variants, TheDefaultComesFirstWhereverItIsWritten) {
  EXPECT_EQ(BuiltInVariants()->front().name, "vanilla");
}

TEST(Variants, PatchesJoinLeafByLeaf) {
  const ModelConfig model =
      *ResolveVariant("gqa+qk_norm+rope", "{architecture: encoder, width: 32}");
  EXPECT_EQ(model.architecture, Architecture::kEncoder);
  EXPECT_EQ(Sizes(ToJson(model)), std::tuple(2, 4, 8, 128));
  EXPECT_EQ(ToJson(model)["mixer"],
            JsonOf(R"({"kind": "attention", "bias": true, "kv_heads": 2, "qk_norm": true})"));
  EXPECT_EQ(model.components[static_cast<size_t>(Slot::kPosition)].kind, "rope");
}

TEST(Variants, ConflictsNameBoth) {
  ExpectError(ModelOf("rope+alibi"), "'rope' and 'alibi' cannot be combined: both set position");
  ExpectError(ModelOf("bare+gqa"), "'bare' and 'gqa' cannot be combined: both set mixer.kv_heads");
  ExpectError(ModelOf("deeper+shallower"), "'deeper' and 'shallower'");
  ExpectError(ModelOf("llama+gpt"), "'llama' and 'gpt'");
  ExpectError(ModelOf("rope+rope"), "names 'rope' twice");
  for (const char* variant : {"gqa+conv", "conv+gqa", "llama+gqa+conv"}) {
    ExpectError(ModelOf(variant), "'gqa' sets an option that the mixer 'conv' of 'conv' lacks");
  }
}

TEST(Variants, PatchesOverrideAPresetAndKeepTheOptionsThatStillApply) {
  EXPECT_EQ(ModelOf("llama+alibi")["position"]["kind"], Json("alibi"));
  EXPECT_EQ(ModelOf("alibi+llama"), ModelOf("llama+alibi"));
  const Json conv = JsonOf(R"({"kind": "conv", "bias": false, "taps": 9})");
  EXPECT_EQ(ModelOf("llama+conv")["mixer"], conv);
  EXPECT_EQ(ModelIn("baseline: llama", "conv")["mixer"], conv);
}

TEST(Variants, APresetMeansTheSameOnAnyBaseline) {
  EXPECT_EQ(ModelIn("baseline: llama+deeper", "vanilla"), ModelOf("vanilla"));
  EXPECT_EQ(ModelIn("baseline: gqa", "vanilla+rope"), ModelOf("rope"));
  const Json gpt = ModelIn("baseline: llama", "gpt");
  EXPECT_EQ(gpt["mixer"], ModelOf("gpt")["mixer"]);
  EXPECT_EQ(gpt["norm"]["kind"], Json("rms"));  // which it leaves to the baseline
}

TEST(Variants, WhatTheBaselineHasIsAppliedOnce) {
  EXPECT_EQ(ModelIn("baseline: deeper", "deeper+rope"), ModelOf("deeper+rope"));
  EXPECT_EQ(ModelIn("baseline: llama", "llama+alibi"), ModelOf("llama+alibi"));
  EXPECT_EQ(ModelIn("baseline: deeper", "llama+deeper"), ModelOf("llama+deeper"));
  EXPECT_EQ(ModelIn("model: {norm: rms}", "vanilla+rope"), ModelIn("model: {norm: rms}", "rope"));
}

TEST(Variants, DepthTradesKeepTheirMatch) {
  const std::string paper = "model: {layers: 12, width: 768, heads: 12}";
  EXPECT_EQ(Sizes(ModelIn(paper, "deeper")), std::tuple(24, 6, 64, 1536));
  EXPECT_EQ(Sizes(ModelIn(paper, "shallower")), std::tuple(8, 18, 64, 4608));
  EXPECT_EQ(Sizes(ModelOf("shallower")), std::tuple(1, 8, 16, 512));  // 2 x 2/3 rounds to 1
  EXPECT_EQ(Sizes(ModelOf("llama+deeper")), std::tuple(4, 2, 16, 64));
  ExpectError(ModelIn("model: {heads: 5}", "rope"), "s.yaml:2: width 64 is not divisible by 5");
}

TEST(Variants, ExtendingOverridesWithoutConflict) {
  const auto setup = ResolveRowConfig("bare", "", "{clip: 2, steps: 7}");
  EXPECT_EQ(ToJson(setup->model)["mixer"]["kv_heads"], Json(1));
  EXPECT_FALSE(setup->model.final_norm);
  EXPECT_EQ(setup->training.clip, 0);
  EXPECT_EQ(setup->training.steps, 7);
  ExpectError(ModelIn("variants: [{name: a, extends: b}, {name: b, extends: a}]", "a"),
              "extends itself");
}

TEST(ByLayer, SelectsLayers) {
  const auto select = [](const char* yaml, int64_t count) {
    return SelectLayers(*ParseYaml(yaml, "f"), count).value_or(Layers());
  };
  EXPECT_EQ(select("every 2", 5), (Layers{1, 3}));
  EXPECT_EQ(select("every 4", 2), (Layers{1}));
  EXPECT_EQ(select("first 2", 5), (Layers{0, 1}));
  EXPECT_EQ(select("last 2", 5), (Layers{3, 4}));
  EXPECT_EQ(select("all", 2), (Layers{0, 1}));
  EXPECT_EQ(select("[-2, 1, 1]", 5), (Layers{0, 3}));
  for (const char* bad : {"0", "[1, 6]", "-6", "every 0", "evry 2", "[]", "all 2"}) {
    EXPECT_EQ(select(bad, 5), Layers()) << bad;
  }
}

TEST(ByLayer, ARuleOfTheBasesKindInheritsItsOptions) {
  EXPECT_EQ(ModelOf("gqa+local_first")["by_layer"], JsonOf(R"([{"layers": [1], "mixer":
      {"kind": "attention", "bias": true, "kv_heads": 2, "qk_norm": true}}])"));
}

TEST(ByLayer, RulesConflictOnlyWhereTheyOverlap) {
  ExpectError(ModelOf("switch+gated_last"),
              "'switch' and 'gated_last' cannot be combined: both set feed_forward in layer 2");
  EXPECT_EQ(ModelIn("model: {layers: 3}", "switch+gated_last+gated")["by_layer"].array()->size(),
            2);
}

TEST(VariantOptions, ReachCombinationsAndRules) {
  const auto amended = [](const std::string& model) {
    return ModelIn("model: {layers: 4}\nvariant_options: {switch: {model: " + model + "}}",
                   "switch+rope");
  };
  EXPECT_EQ(amended("{feed_forward: {experts: 32}}")["by_layer"], JsonOf(R"([{"layers": [2, 4],
      "feed_forward": {"kind": "switch", "bias": true, "experts": 32}}])"));
  EXPECT_EQ(
      amended("{by_layer: [{layers: every 4, feed_forward: {bias: no}}]}")["by_layer"],
      JsonOf(
          R"([{"layers": [4], "feed_forward": {"kind": "switch", "bias": false, "experts": 4}}])"));
  ExpectError(amended("{feed_forward: {exprets: 3}}"), "did you mean 'experts'?");
  EXPECT_EQ(ModelIn("variant_options: {vanilla: {model: {norm: rms}}}", "llama+conv")["norm"],
            ModelIn("variant_options: {vanilla: {model: {norm: rms}}}", "rope")["norm"]);
  EXPECT_EQ(ModelIn("variant_options: {gqa: {model: {mixer: {kv_heads: 4}}}}",
                    "gqa")["mixer"]["kv_heads"],
            Json(4));
}

TEST(CanonicalForm, ReadsBackAsTheSameSetup) {
  const auto setup =
      ResolveRowConfig("llama+switch+deeper", "{dropout: 0.1}",
                       "{optimizer: adafactor, schedule: inverse_sqrt, warmup: 1/3}");
  EXPECT_EQ(setup->training.optimizer.kind, "adafactor");
  EXPECT_EQ(setup->training.schedule.kind, "inverse_sqrt");
  const auto again = ResolveRowConfig("vanilla", ToJson(setup->model).Compact(),
                                      ToJson(setup->training).Compact());
  EXPECT_EQ(ToJson(again->model), ToJson(setup->model));
  EXPECT_EQ(ToJson(again->training), ToJson(setup->training));
}

// Run identity rests on the canonical form, so a member that it omits would reuse stale results.
// These bindings stop compiling when a struct gains one: add it to fields.h, then here.
TEST(CanonicalForm, HoldsEveryMember) {
  const auto setup = ResolveRowConfig("vanilla");
  [[maybe_unused]] const auto& [steps, batch, examples, shards, rate, schedule, warmup, final_rate,
                                optimizer, beta1, beta2, epsilon, decay, cautious_decay, clip,
                                score_at, precision] = setup->training;
  EXPECT_EQ(ToJson(setup->training).object()->size(), 17);
  [[maybe_unused]] const auto& [architecture, layers, width, heads, head_width, ffn_width, dropout,
                                final_norm, components, by_layer, hooks, parametrization,
                                base_width, base_layers] = setup->model;
  EXPECT_EQ(ToJson(setup->model).object()->size(), 12 + components.size());  // hooks only if any
}

}  // namespace
}  // namespace ablate
