// transformers' GPT-2. A model without some of its biases, such as nanogpt, gets zeros for them.

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "variants/family/common.h"

namespace ablate {
namespace {

using Object = Json::Object;

double ReadDropout(ConfigFields& fields) {
  const double rate = fields.Real("resid_pdrop", 0.1, 0, 0.99);
  for (const std::string_view name : {"embd_pdrop", "attn_pdrop"}) {
    if (fields.Real(name, 0.1, 0, 1) != rate) {
      fields.Refuse(name, "we have one rate of dropout, and resid_pdrop differs", "dropout");
    }
  }
  return rate;
}

ModelDescription ReadGpt2(ConfigFields& fields) {
  fields.Ignore({"n_ctx", "n_special", "predict_special_tokens", "reorder_and_upcast_attn",
                 "summary_activation", "summary_first_dropout", "summary_proj_to_labels",
                 "summary_type", "summary_use_proj", "_num_labels"});
  if (!fields.Bool("scale_attn_weights", true)) {
    fields.Refuse("scale_attn_weights", "our attention always divides by √head_width");
  }
  if (fields.Bool("scale_attn_by_inverse_layer_idx", false)) {
    fields.Refuse("scale_attn_by_inverse_layer_idx", "our attention has one scale in all layers");
  }
  if (fields.Bool("add_cross_attention", false)) {
    fields.Refuse("add_cross_attention", "it reads an encoder that the file does not describe");
  }
  const int64_t width = fields.Count("hidden_size", fields.Count("n_embd", 768));
  const int64_t heads = fields.Count("num_attention_heads", fields.Count("n_head", 12));
  if (width % heads != 0) fields.Refuse("n_head", "it must divide n_embd");
  const Json keys = Object{
      {"architecture", "decoder"},
      {"layers", fields.Count("num_hidden_layers", fields.Count("n_layer", 12, 1, 1024), 1, 1024)},
      {"width", width},
      {"heads", heads},
      {"head_width", width / heads},
      {"ffn_width", fields.Count("n_inner", 4 * width)},
      {"dropout", ReadDropout(fields)},
      {"embedding", Object{{"kind", "table"},
                           {"scaled", false},
                           {"tie_output", fields.Bool("tie_word_embeddings", true)}}},
      {"position", Object{{"kind", "learned"}, {"scaled", false}}},
      {"norm", Object{{"kind", "layernorm"},
                      {"epsilon", fields.Real("layer_norm_epsilon", 1e-5, 1e-30, 1)}}},
      {"mixer", Object{{"kind", "attention"}, {"bias", true}}},
      {"cross_attention", Object{{"kind", "attention"}, {"bias", true}}},
      {"feed_forward", "dense"},
      {"activation", ReadActivation(fields, "activation_function",
                                    fields.Text("activation_function", "gelu_new"))},
      {"output", Object{{"kind", "softmax"}, {"z_loss", 0}}},
      {"init",
       Object{{"kind", "gpt2"}, {"deviation", fields.Real("initializer_range", 0.02, 0, 1e3)}}}};
  return {keys, fields.Count("vocab_size", 50257),
          fields.Count("max_position_embeddings", fields.Count("n_positions", 1024))};
}

Json WriteGpt2(const Model& model) {
  const ModelConfig& config = model.config();
  // Where the heads do not divide the width, the comparison is left to say so.
  const int64_t heads = config.width % config.heads == 0 ? config.heads : 1;
  return Object{{"n_layer", config.layers},
                {"n_embd", config.width},
                {"n_head", heads},
                {"n_inner", HiddenWidth(model)},
                {"n_positions", model.task().max_length},
                {"activation_function", WriteActivation(model, "gelu_new")},
                {"layer_norm_epsilon", ComponentOf(model, Slot::kNorm)["epsilon"]},
                {"tie_word_embeddings", TiesOutput(model)},
                {"resid_pdrop", config.dropout},
                {"embd_pdrop", config.dropout},
                {"attn_pdrop", config.dropout}};
}

void Normalize(Slot slot, const Model& model, Json& component) {
  NormalizeCommon(slot, model, component);
  if (slot == Slot::kNorm || slot == Slot::kMixer || slot == Slot::kFeedForward) {
    Clear(component, {"bias", "out_bias"});
  }
}

std::vector<TensorLink> Gpt2Links(const Model& model) {
  std::vector<TensorLink> links = {
      {"transformer.wpe.weight", {"position.table"}, TableScale(model, Slot::kPosition)}};
  const auto norm = [&](const std::string& theirs, const std::string& ours, double factor) {
    links.push_back({theirs + ".weight", {ours + ".gain"}, factor});
    links.push_back({theirs + ".bias", {ours + ".bias"}, factor});
  };
  norm("transformer.ln_f", "decoder.final_norm",
       LinkTables(model, "transformer.wte.weight", links));
  for (int64_t layer = 0; layer < model.config().layers; ++layer) {
    const std::string theirs = absl::StrCat("transformer.h.", layer, ".");
    const std::string ours = absl::StrCat("decoder.", layer, ".");
    norm(theirs + "ln_1", ours + "mixer.residual.norm", 1);
    norm(theirs + "ln_2", ours + "feed_forward.residual.norm", 1);
    for (const std::string_view end : {".weight", ".bias"}) {
      const auto our = [&](std::string_view name) { return absl::StrCat(ours, name, end); };
      const auto their = [&](std::string_view name) { return absl::StrCat(theirs, name, end); };
      links.push_back(
          {their("attn.c_attn"), {our("mixer.query"), our("mixer.key"), our("mixer.value")}});
      links.push_back({their("attn.c_proj"), {our("mixer.out")}});
      links.push_back({their("mlp.c_fc"), {our("feed_forward.up")}});
      links.push_back({their("mlp.c_proj"), {our("feed_forward.down")}});
    }
  }
  return links;
}

const bool kRegistered =
    RegisterFamily({"gpt2", "GPT2LMHeadModel", ReadGpt2, WriteGpt2, Normalize, Gpt2Links});

}  // namespace
}  // namespace ablate
