#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <string_view>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "harness/graph/torch_model.h"
#include "harness/model/component.h"
#include "harness/tensor/graph.h"
#include "harness/tensor/op.h"
#include "harness/variant/catalogue.h"
#include "harness/variant/resolved_suite.h"
#include "harness/variant/variants.h"

namespace ablate {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr TaskShape kTask = {.vocabulary = 50, .max_length = 24};

// x + x · x. No test here computes it.
Tensor Fused(const Tensor& x, bool gives_way) {
  if (gives_way && IsRecording()) return x + x * x;
  const Op op("my_fused_op");
  return op.Result(Tensor::Empty(x.shape()), {x}, [](const float*) {});
}

class OwnActivation final : public Activation {
 public:
  OwnActivation(const Site&, const Options& options) : gives_way_(options.Bool("gives_way")) {}
  Tensor Forward(const Tensor& x) const override { return Fused(x, gives_way_); }

 private:
  bool gives_way_;
};

const bool kRegistered = Register<OwnActivation>(
    {.name = "own",
     .summary = R"(Has """quotes""" and a \ in its summary.)",
     .options = {{"gives_way", OptionType::kBool, "false", "To its composed form."}}});

absl::StatusOr<std::string> SourceOf(std::string_view variant, std::string_view keys = "{}") {
  ABSL_ASSIGN_OR_RETURN(const ModelConfig config, ResolveVariant(variant, keys));
  ABSL_ASSIGN_OR_RETURN(const auto model, Model::Build(config, kTask));
  ABSL_ASSIGN_OR_RETURN(const TorchModel written, WriteTorchModel(*model, {}, "A test."));
  return written.source;
}

TEST(WrittenModel, ExistsForEveryVariant) {
  int written = 0;
  const VariantCatalogue catalogue = VariantCatalogue::BuiltIn().value();
  for (const auto& variant : catalogue.Variants()) {
    for (const char* architecture : {"decoder", "encoder", "encoder_decoder"}) {
      const std::string keys = absl::StrCat("{architecture: ", architecture, "}");
      const auto config = ResolveVariant(variant.name, keys);
      if (!config.ok() || !Model::Build(*config, kTask).ok()) continue;
      const auto source = SourceOf(variant.name, keys);
      EXPECT_TRUE(source.ok()) << variant.name << " as " << architecture << ": " << source.status();
      ++written;
    }
  }
  EXPECT_GT(written, 300);
}

TEST(WrittenModel, HasAClassForEachComponentAndItsLayersInAList) {
  EXPECT_THAT(
      SourceOf("llama", "{layers: 12}").value(),
      AllOf(HasSubstr("class Rmsnorm(nn.Module):"), HasSubstr("class RopePosition("),
            HasSubstr("class GatedFeedForward("), Not(HasSubstr("class Attention2(")),
            HasSubstr("nn.ModuleList([SequentialBlock() for _ in range(12)])"),
            HasSubstr("for layer in self.layers:"), HasSubstr("F.scaled_dot_product_attention(")));
}

TEST(WrittenModel, KeepsAFormulaAsItWasWritten) {
  EXPECT_THAT(SourceOf("vanilla", R"({feed_forward: {kind: formula,
                  parameters: {gate: [width, 8], up: [width, 8], down: [8, width]},
                  forward: "hidden = F.silu(x @ gate) * (x @ up); return hidden @ down"}})")
                  .value(),
              HasSubstr("        hidden = F.silu(x @ self.gate) * (x @ self.up)\n"
                        "        return hidden @ self.down\n"));
}

TEST(WrittenModel, RefusesAnOpInCppByName) {
  const absl::Status status = SourceOf("vanilla", "{activation: own}").status();
  EXPECT_TRUE(absl::IsInvalidArgument(status)) << status;
  EXPECT_THAT(status.message(), HasSubstr("the op 'my_fused_op' is written in C++"));
}

TEST(WrittenModel, TakesAFusedOpThroughItsComposedForm) {
  const std::string source =
      SourceOf("vanilla", "{activation: {kind: own, gives_way: true}}").value();
  EXPECT_THAT(source, HasSubstr("return x + x * x\n"));
  EXPECT_THAT(source, Not(HasSubstr(R"(Has """quotes)")));
}

TEST(TrainerKeys, OfASizeWinOverTheSuitesAndLoseToFlags) {
  constexpr std::string_view kSuite = R"(
tasks: [recall]
processes: 2
sizes:
  small: {width: 32, processes: 1}
  large: {width: 64, trainer: torch, device: cuda}
)";
  const Suite suite = ParseSuite(std::string(kSuite), "s.yaml").value();
  EXPECT_EQ(suite.trainers.at("small").name, "builtin");
  const TrainerChoice& large = suite.trainers.at("large");
  EXPECT_EQ(large.name, "torch");
  EXPECT_EQ(large.processes, 2);
  EXPECT_TRUE(large.compile);

  const Suite flagged = ParseSuite(std::string(kSuite), "s.yaml", {.sets = {"device=cpu"}}).value();
  EXPECT_EQ(flagged.trainers.at("large").device, "cpu");
  EXPECT_FALSE(flagged.trainers.at("large").compile);

  EXPECT_THAT(ParseSuite("tasks: [recall]\ndevice: cuda\n", "s.yaml").status().message(),
              HasSubstr("add --trainer torch"));
}

}  // namespace
}  // namespace ablate
