// `model: {from: config.json}`, and the forms that `export` finds.

#include <array>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "harness/huggingface/model_folder.h"
#include "harness/huggingface/model_imports.h"
#include "harness/run/safetensors.h"
#include "harness/tensor/arena.h"
#include "harness/variant/resolved_suite.h"
#include "harness/variant/variants.h"

namespace ablate {
namespace {

using testing::HasSubstr;

constexpr const char* kLlama =
    R"({"model_type": "llama", "hidden_size": 2048, "num_hidden_layers": 16,
        "num_attention_heads": 32, "num_key_value_heads": 8, "intermediate_size": 8192)";

absl::StatusOr<ResolvedSuite> From(const std::string& config, std::string_view keys = "",
                                   std::string_view more = "") {
  return ResolveSuite(ParseSuite(
      absl::StrCat("tasks: [recall]\ndescribe: {}\nmodel: {from: c.json, ", keys, "}\n", more),
      "s.yaml", {.model_files = {{"c.json", config}}}));
}

ModelConfig Row(const absl::StatusOr<ResolvedSuite>& suite, size_t row = 0) {
  return suite.value().configs[0][0][row].model;
}

TEST(From, GivesTransformersParameterCounts) {
  const Json cases =
      Json::Parse(ReadFile("tests/variants/parity/fixtures/counts.json").value()).value();
  ASSERT_FALSE(cases.array()->empty());
  for (const Json& one : *cases.array()) {
    const ResolvedSuite suite = From(one["config"].Compact(), *one["keys"].string()).value();
    const ImportedModel& imported = *suite.configs[0][0][0].imported;
    const TaskShape shape = {.vocabulary = imported.vocabulary,
                             .max_length = imported.length.value_or(64)};
    EXPECT_EQ(Model::Build(Row(suite), shape).value()->parameters().count(),
              *one["parameters"].integer())
        << one.Compact();
  }
}

TEST(From, RefusesByNameWhatItCannotHonour) {
  const std::string llama = std::string(kLlama) + ",\n";
  for (const auto& [config, cause] : std::vector<std::pair<std::string, std::string>>{
           {llama + R"("rope_scaling": {"type": "yarn", "factor": 4}})",
            "c.json:3: cannot honour rope_scaling.type = yarn"},
           {llama + R"("rope_parameters": {"rope_type": "linear"}})", "it lacks factor"},
           {llama + R"("partial_rotary_factor": 0.5})", "partial_rotary_factor = 0.5"},
           {llama + R"("hidden_act": "laplace"})", "hidden_act = laplace"},
           {llama + R"("attention_dropout": 0.1})", "attention_dropout = 0.1"},
           {llama + R"("auto_map": {"AutoModel": "mine.Model"}})", "cannot honour auto_map"},
           {llama + R"("head_dim": "wide"})", "c.json:3: head_dim must be a whole number"},
           {llama, "c.json:"},
           {R"({"model_type": "gpt2", "scale_attn_weights": false})", "scale_attn_weights"},
           {R"({"model_type": "gpt2", "attn_pdrop": 0})", "attn_pdrop"},
           {R"({"model_type": "t5", "num_decoder_layers": 2})", "num_decoder_layers = 2"},
           {R"({"model_type": "qwen2", "num_attention_heads": 14})", "num_key_value_heads"},
           {R"({"model_type": "qwen3_next", "attention_bias": true})", "attention_bias = true"},
           {R"({"model_type": "qwen3_next", "output_router_logits": true})", "a balance loss"},
           {R"({"model_type": "qwen3_next", "layer_types": ["x"]})", "one for each layer"},
           {R"({"model_type": "gemma3", "text_config": {"attn_logit_softcapping": 50}})",
            "attn_logit_softcapping = 50"},
           {R"({"model_type": "bert"})", "model_type 'bert' is not supported"},
           {"[]", "it has no model_type"},
       }) {
    EXPECT_THAT(From(config).status().message(), HasSubstr(cause));
  }
}

TEST(From, ASuitesOwnKeyLiftsTheRefusalOfItsField) {
  const std::string yarn = std::string(kLlama) + R"(, "rope_scaling": {"type": "yarn"}})";
  EXPECT_TRUE(From(yarn, "position: rope").ok());
  EXPECT_FALSE(From(yarn, "dropout: 0").ok());
  EXPECT_EQ(Row(From(R"({"model_type": "t5", "num_decoder_layers": 2})", "layers: 3")).layers, 3);
}

TEST(From, NotesFieldsThatAreNoPartOfTheFamily) {
  const ResolvedSuite suite = From(R"({"model_type": "llama", "num_layers": 2})").value();
  EXPECT_THAT(suite.configs[0][0][0].notes,
              testing::ElementsAre(testing::Field(&Note::text, HasSubstr("num_layers"))));
}

TEST(From, ReadsAnyJsonAndNothingElse) {
  EXPECT_TRUE(From(R"({"model_type":"gpt2","id2label":{"0":"\ud83d\ude00"}})").ok());
  EXPECT_THAT(From("{\"model_type\": \"gpt2\",\n// small\n\"n_layer\": 2}").status().message(),
              HasSubstr("line 2"));
}

TEST(From, RepeatsOrCutsThePatternOfWindows) {
  const std::string config = R"({"model_type": "qwen3", "num_hidden_layers": 3,
      "use_sliding_window": true, "max_window_layers": 2})";
  EXPECT_TRUE(Row(From(config, "layers: 2")).by_layer.empty());
  EXPECT_THAT(Row(From(config, "layers: 7")).by_layer.at(0).layers, testing::ElementsAre(2, 5));
}

TEST(From, VariantsPatchItOrBringAFileOfTheirOwn) {
  const auto suite = ResolveSuite(
      ParseSuite("tasks: [recall]\nmodel: {from: a.json, width: 64, heads: 4}\n"
                 "variants: [alibi, {name: other, model: {from: b.json}}]",
                 "s.yaml",
                 {.model_files = {{"a.json", std::string(kLlama) + "}"},
                                  {"b.json", R"({"model_type": "gpt2", "n_inner": 1536})"}}}));
  Json patched = ToJson(Row(suite));
  patched.Set("position", ToJson(Row(suite, 1))["position"]);
  EXPECT_EQ(patched["position"]["kind"], "alibi");
  EXPECT_EQ(patched, ToJson(Row(suite, 1)));
  EXPECT_EQ(ToJson(Row(suite, 2)),
            ToJson(Row(From(R"({"model_type": "gpt2"})", "width: 64, heads: 4, ffn_width: 128"))));
}

constexpr TaskShape kShape = {.vocabulary = 11, .max_length = 12};

std::unique_ptr<Model> Small(std::string_view variant, std::string_view keys = "") {
  const std::string model = absl::StrCat("{width: 16, heads: 4, ffn_width: 24, ", keys, "}");
  return Model::Build(ResolveVariant(variant, model).value(), kShape).value();
}

std::vector<float> Logits(const Model& model) {
  const Sequences row = {12, {12}, {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8}};
  Batch batch = {.input = row, .targets = row.tokens};
  if (model.config().architecture == Architecture::kEncoderDecoder) batch.source = row;
  Arena arena;
  const Pass pass(arena, {});
  model.parameters().Bind();
  Context context;
  const Readout& readout = model.readout();
  const Tensor logits =
      readout.Scores(readout.Select(model.Forward(batch, context), ScoredPlaces(batch)));
  return {logits.values().begin(), logits.values().end()};
}

// The parity test shows that a model from a configuration computes what transformers does.
TEST(Export, WritesFilesThatReadBackWithTheSameLogits) {
  constexpr const char* kPaired = "architecture: encoder_decoder";
  for (const auto& [variant, keys, family] : std::vector<std::array<const char*, 3>>{
           {"gpt2", "", "gpt2"},
           {"nanogpt+tied_inputs", "", "gpt2"},
           {"vanilla", "position: learned", "gpt2"},
           {"rope+rmsnorm+swiglu+mqa", "", "llama"},
           {"llama+sliding_window", "", "mistral"},
           {"llama", "mixer: {bias: true, out_bias: false}", "qwen2"},
           {"llama+qk_norm", "by_layer: [{layers: 1, mixer: {window: 2}}]", "qwen3"},
           {"qwen3", "", "qwen3"},
           {"qwen3_next", "", "qwen3_next"},
           {"gemma3", "", "gemma3_text"},
           {"olmo2", "", "olmo2"},
           {"t5", kPaired, "t5"},
           {"rmsnorm",
            "architecture: encoder_decoder, embedding: {scaled: false}, feed_forward: {bias: "
            "false}",
            "t5"},
           {"t5+geglu+tied_inputs", kPaired, "t5"},
       }) {
    SCOPED_TRACE(variant);
    const std::unique_ptr<Model> model = Small(variant, keys);
    model->Initialize(Random(1));
    Random random(2);
    for (float& value : model->parameters().values()) value += 0.2 * random.Normal();
    const Form form = FindForm(*model).value();
    EXPECT_EQ(form.family->model_type, family);
    const auto files = ModelFiles(*model, form, {}, "test");

    const std::unique_ptr<Model> again = BuildFromConfig(files.at("config.json"), kShape).value();
    again->Initialize(Random(3));
    const Safetensors weights = ParseSafetensors(files.at("model.safetensors")).value();
    for (const TensorLink& link : form.family->links(*again)) {
      const std::vector<int64_t> places = Place(link, *again).places;
      std::vector<float> values(places.size());
      weights.tensors.at(link.theirs).CopyTo(values);
      for (size_t i = 0; i < places.size(); ++i) {
        again->parameters().values()[places[i]] = (values[i] - link.shift) / link.factor;
      }
    }
    EXPECT_THAT(Logits(*again), testing::Pointwise(testing::FloatNear(1e-4), Logits(*model)));
  }
}

TEST(Export, NamesThePartThatHasNoForm) {
  for (const auto& [variant, keys, cause] : std::vector<std::array<const char*, 3>>{
           {"llama+alibi", "", "llama, but position is alibi, not rope"},
           {"llama+talking_heads", "", "mixer.talking_heads is true, not false"},
           {"gpt2+gqa", "", "gpt2, but mixer.kv_heads is 0.5, not none"},
           {"gpt2", "head_width: 6", "head_width is not width / heads"},
           {"gpt2", "final_norm: false", "final_norm is false"},
           {"learned_position", "by_layer: [{layers: 2, activation: gelu}]",
            "activation is gelu, not relu"},
           {"llama", "by_layer: [{layers: 2, mixer: {kv_heads: 1}}]", "decoder.1.mixer.key.weight"},
           {"t5+untied_embeddings", "architecture: encoder_decoder", "embedding.tie_inputs"},
           {"t5", "architecture: encoder", "its architecture is encoder"},
       }) {
    EXPECT_THAT(FindForm(*Small(variant, keys)).status().message(), HasSubstr(cause));
  }
}

}  // namespace
}  // namespace ablate
