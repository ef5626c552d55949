// transformers' T5, versions 1.0 and 1.1. It is read in the form of the preset `t5`, whose scalings
// suit Adam; the links move them to where T5 has them.

#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "variants/family/common.h"

namespace ablate {
namespace {

using Object = Json::Object;

void ReadFeedForward(ConfigFields& fields, Json& keys) {
  const std::string form = fields.Text("feed_forward_proj", "relu");
  std::string_view activation = form == "gated-gelu" ? "gated-gelu_new" : std::string_view(form);
  const bool gated = fields.Bool("is_gated_act", absl::ConsumePrefix(&activation, "gated-"));
  keys.Set("feed_forward", gated ? Object{{"kind", "gated"}, {"share", 1}, {"bias", false}}
                                 : Object{{"kind", "dense"}, {"bias", false}});
  keys.Set("activation",
           ReadActivation(fields, fields.Has("dense_act_fn") ? "dense_act_fn" : "feed_forward_proj",
                          fields.Text("dense_act_fn", activation)));
}

ModelDescription ReadT5(ConfigFields& fields) {
  fields.Ignore({"classifier_dropout", "is_decoder", "n_positions", "tokenizer_class"});
  if (!fields.Bool("is_encoder_decoder", true)) {
    fields.Refuse("is_encoder_decoder", "we read T5 with both stacks", "architecture");
  }
  const int64_t layers =
      fields.Count("num_hidden_layers", fields.Count("num_layers", 6, 1, 1024), 1, 1024);
  if (fields.Count("num_decoder_layers", layers) != layers) {
    fields.Refuse("num_decoder_layers", "our two stacks have one depth", "layers");
  }
  // Dividing tied logits by √width is the same as multiplying the inputs by it.
  const bool tied = fields.Bool("tie_word_embeddings", true);
  const bool scaled = fields.Bool("scale_decoder_outputs", true) || !tied;
  Json keys = Object{
      {"architecture", "encoder_decoder"},
      {"layers", layers},
      {"width", fields.Count("hidden_size", fields.Count("d_model", 512))},
      {"heads", fields.Count("num_attention_heads", fields.Count("num_heads", 8))},
      {"head_width", fields.Count("head_dim", fields.Count("d_kv", 64))},
      {"ffn_width", fields.Count("d_ff", 2048)},
      {"dropout", fields.Real("dropout_rate", 0.1, 0, 0.99)},
      {"embedding", Object{{"kind", "table"}, {"tie_output", tied}, {"scaled", scaled}}},
      {"position",
       Object{{"kind", "relative_bias"},
              {"buckets", fields.Count("relative_attention_num_buckets", 32, 4, 4096)},
              {"max_distance", fields.Count("relative_attention_max_distance", 128, 3, 1e6)}}},
      {"norm",
       Object{{"kind", "rmsnorm"}, {"epsilon", fields.Real("layer_norm_epsilon", 1e-6, 1e-30, 1)}}},
      {"output", Object{{"kind", "softmax"}, {"z_loss", 0}}},
      {"init", Object{{"kind", "fan_in"}, {"gain", fields.Real("initializer_factor", 1, 0, 1e3)}}}};
  ReadFeedForward(fields, keys);
  return {keys, fields.Count("vocab_size", 32128)};
}

bool IsGated(const Model& model) {
  return ComponentOf(model, Slot::kFeedForward, 0)["kind"] == "gated";
}

Json WriteT5(const Model& model) {
  const ModelConfig& config = model.config();
  const Json position = ComponentOf(model, Slot::kPosition);
  const std::string_view activation = WriteActivation(model, "relu");
  return Object{{"is_encoder_decoder", true},
                {"num_layers", config.layers},
                {"num_decoder_layers", config.layers},
                {"d_model", config.width},
                {"num_heads", config.heads},
                {"d_kv", config.head_width},
                {"d_ff", HiddenWidth(model)},
                {"feed_forward_proj", absl::StrCat(IsGated(model) ? "gated-" : "", activation)},
                {"dense_act_fn", activation},
                {"relative_attention_num_buckets", position["buckets"]},
                {"relative_attention_max_distance", position["max_distance"]},
                {"layer_norm_epsilon", ComponentOf(model, Slot::kNorm)["epsilon"]},
                {"tie_word_embeddings", TiesOutput(model)},
                {"dropout_rate", config.dropout}};
}

void LinkLayer(const Model& model, const std::string& side, int64_t layer,
               std::vector<TensorLink>& links) {
  int64_t sublayer = 0;
  std::string theirs;
  std::string ours;
  const auto start = [&](std::string_view their_name, std::string_view our_name) {
    theirs = absl::StrCat(side, ".block.", layer, ".layer.", sublayer++, ".");
    ours = absl::StrCat(side, ".", layer, ".", our_name, ".");
    links.push_back({theirs + "layer_norm.weight", {ours + "residual.norm.gain"}});
    absl::StrAppend(&theirs, their_name, ".");
  };
  const auto matrix = [&](std::string_view their_name, std::string_view our_name,
                          double factor = 1) {
    links.push_back({.theirs = absl::StrCat(theirs, their_name, ".weight"),
                     .ours = {absl::StrCat(ours, our_name, ".weight")},
                     .factor = factor,
                     .transposed = true});
  };
  const auto attention = [&](std::string_view their_name, std::string_view our_name) {
    start(their_name, our_name);
    matrix("q", "query", 1 / std::sqrt(model.config().head_width));  // T5 does not scale scores
    matrix("k", "key");
    matrix("v", "value");
    matrix("o", "out");
  };
  attention("SelfAttention", "mixer");
  if (side == "decoder") attention("EncDecAttention", "cross_attention");
  start("DenseReluDense", "feed_forward");
  if (IsGated(model)) matrix("wi_0", "gate");
  matrix(IsGated(model) ? "wi_1" : "wi", "up");
  matrix("wo", "down");
}

std::vector<TensorLink> T5Links(const Model& model) {
  std::vector<TensorLink> links;
  const double logit_factor = LinkTables(model, "shared.weight", links) *
                              (TiesOutput(model) ? std::sqrt(model.config().width) : 1);
  for (const std::string side : {"encoder", "decoder"}) {
    links.push_back(
        {.theirs = side + ".block.0.layer.0.SelfAttention.relative_attention_bias.weight",
         .ours = {side + ".relative_bias"},
         .factor = TableScale(model, Slot::kPosition),
         .transposed = true});
    links.push_back({side + ".final_layer_norm.weight",
                     {side + ".final_norm.gain"},
                     side == "decoder" ? logit_factor : 1});
    for (int64_t layer = 0; layer < model.config().layers; ++layer) {
      LinkLayer(model, side, layer, links);
    }
  }
  return links;
}

const bool kRegistered =
    RegisterFamily({"t5", "T5ForConditionalGeneration", ReadT5, WriteT5, NormalizeCommon, T5Links});

}  // namespace
}  // namespace ablate
