#include <algorithm>
#include <cmath>
#include <memory>
#include <string>

#include "gtest/gtest.h"
#include "harness/model/model.h"
#include "tests/variants/component_fixture.h"

namespace ablate {
namespace {

std::unique_ptr<Model> Built(std::string_view variant, std::string_view size) {
  std::unique_ptr<Model> model = Model::Build(SmallConfig(variant, size), kSmallTask).value();
  model->Initialize(Random(0));
  return model;
}

TEST(Hybrid, HasAttentionInEveryFourthLayerOrElseTheLast) {
  const auto recurrent_layers = [](std::string_view size) {
    const std::unique_ptr<Model> model = Built("hybrid", size);
    std::string layers;
    for (const ParameterStore::Entry& entry : model->parameters().entries()) {
      if (entry.name.ends_with("log_rate")) layers += entry.name[std::string("decoder.").size()];
    }
    return layers;
  };
  EXPECT_EQ(recurrent_layers("{layers: 8, head_width: 4}"), "012456");
  EXPECT_EQ(recurrent_layers("{layers: 2, head_width: 4}"), "0");
}

TEST(ARecurrentMixer, RefusesPositionsThatNoLayerWouldUse) {
  for (const char* model : {"{mixer: mamba, position: rope}", "{mixer: gla, position: shaw}",
                            "{mixer: retention, position: alibi}"}) {
    ModelConfig config = SmallConfig("vanilla", model);
    config.head_width = 4;
    const absl::Status status = Model::Build(config, kSmallTask).status();
    EXPECT_TRUE(absl::IsFailedPrecondition(status)) << model << ": " << status;
  }
  EXPECT_TRUE(BuildStatus("vanilla", "{mixer: mamba, position: learned}").ok());
}

TEST(ARecurrentMixer, TakesHooksOnTheStreamButNotOnAttention) {
  EXPECT_TRUE(BuildStatus("gated_deltanet+smear", "{head_width: 4}").ok());
  EXPECT_TRUE(absl::IsFailedPrecondition(BuildStatus("mamba+gated_attention", "{head_width: 4}")));
}

TEST(Hybrid, PassesAttentionsOptionsToItsAttentionLayers) {
  const ModelConfig config = SmallConfig("hybrid+mqa", "{head_width: 4}");
  EXPECT_EQ(config.by_layer.at(0).choice.options.Real("kv_heads"), 1);
}

TEST(DeltaNet, RejectsHeadsThatCannotShareKeys) {
  EXPECT_TRUE(absl::IsInvalidArgument(
      BuildStatus("vanilla", "{mixer: {kind: deltanet, key_heads: 2, value_heads: 3}}")));
}

TEST(Decays, StartInThePapersRangesAndEscapeWeightDecay) {
  int seen = 0;
  for (const std::string variant : {"gated_deltanet", "kda", "mamba", "mamba2"}) {
    const std::unique_ptr<Model> model = Built(variant, "{layers: 1, head_width: 2, heads: 64}");
    for (const ParameterStore::Entry& entry : model->parameters().entries()) {
      SCOPED_TRACE(variant + " " + entry.name);
      const auto [least, most] = std::ranges::minmax(model->parameters().values(entry));
      if (entry.name.ends_with("log_rate")) {
        EXPECT_EQ(least < 0, variant == "gated_deltanet");
        EXPECT_NEAR(std::exp(most), 15.5, 0.501);
      } else if (entry.name.ends_with("decay.bias")) {
        EXPECT_NEAR(std::log10(std::log1p(std::exp(least))), -2.75, 0.251);
        EXPECT_NEAR(std::log10(std::log1p(std::exp(most))), -1.25, 0.251);
      } else if (!entry.name.ends_with("skip")) {
        continue;
      }
      EXPECT_TRUE(entry.role() == ParameterRole::kGain || entry.role() == ParameterRole::kBias);
      ++seen;
    }
  }
  EXPECT_EQ(seen, 10);
}

// torch.nn.Conv1d draws its bias on ±1 / √taps.
TEST(Mamba, ItsConvolutionsBiasStartsAsPyTorchs) {
  for (const char* variant : {"mamba", "mamba2"}) {
    const std::unique_ptr<Model> model = Built(variant, "{layers: 1, width: 128, head_width: 32}");
    const ParameterStore::Entry& bias = *std::ranges::find(
        model->parameters().entries(), "decoder.0.mixer.value.bias", &ParameterStore::Entry::name);
    const auto [least, most] = std::ranges::minmax(model->parameters().values(bias));
    EXPECT_NEAR(least, -0.475, 0.025) << variant;
    EXPECT_NEAR(most, 0.475, 0.025) << variant;
    EXPECT_EQ(bias.role(), ParameterRole::kBias);
  }
}

}  // namespace
}  // namespace ablate
