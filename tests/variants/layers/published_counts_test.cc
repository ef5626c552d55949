#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <string>

#include "harness/model/model.h"
#include "harness/variant/resolved_suite.h"

namespace ablate {
namespace {

// Millions of parameters, from Table 1 of Narang et al. (2021), arXiv 2102.11972.
const std::map<std::string, double> kPublished = {
    {"vanilla", 223},
    {"gelu", 223},
    {"swish", 223},
    {"elu", 223},
    {"glu", 223},
    {"geglu", 223},
    {"reglu", 223},
    {"selu", 223},
    {"swiglu", 223},
    {"liglu", 223},
    {"sigmoid", 223},
    {"softplus", 223},
    {"rmsnorm", 223},
    {"rezero", 223},
    {"rezero_layernorm", 223},
    {"rezero_rmsnorm", 223},
    {"fixup", 223},
    {"deeper_2x", 224},
    {"deeper_1_5x", 223},
    {"shallower_1_5x", 223},
    {"shallower_2x", 223},
    {"block_sharing", 65},
    {"block_sharing_factorized", 45},
    {"block_sharing_factorized_shared", 20},
    {"encoder_block_sharing", 170},
    {"decoder_block_sharing", 144},
    {"factorized_embedding", 227},
    {"factorized_shared_embedding", 202},
    {"tied_inputs", 248},
    {"tied_decoder", 248},
    {"untied_embeddings", 273},
    {"adaptive_input", 204},
    {"adaptive_softmax", 204},
    {"adaptive_softmax_no_projection", 223},
    {"mixture_of_softmaxes", 232},
    {"transparent_attention", 223},
    {"dynamic_conv", 257},
    {"lightweight_conv", 224},
    {"evolved", 217},
    {"synthesizer_dense", 224},
    {"synthesizer_dense_plus", 243},
    {"synthesizer_dense_plus_alpha", 243},
    {"synthesizer_factorized", 207},
    {"synthesizer_random", 254},
    {"synthesizer_random_plus", 292},
    {"synthesizer_random_plus_alpha", 292},
    {"universal", 84},
    {"moe", 648},
    {"switch", 1100},
    {"funnel", 223},
    {"weighted", 280},
    {"product_key_memory", 421},
};

TEST(PublishedCounts, EveryRowIsWithinAHundredthOrAMillion) {
  const absl::StatusOr<ResolvedSuite> suite = ResolveSuite(LoadSuite("narang_full"));
  ASSERT_TRUE(suite.ok()) << suite.status();
  ASSERT_EQ(suite->variants.size(), 52);
  const Node& stated = suite->keys.Tree("describe");
  const TaskShape task = {.vocabulary = *stated.Find("vocabulary")->AsInt(),
                          .max_length = *stated.Find("length")->AsInt()};
  for (size_t row = 0; row < suite->variants.size(); ++row) {
    const std::string& name = suite->variants[row].name;
    const auto model = Model::Build(suite->configs[0][0][row].model, task);
    ASSERT_TRUE(model.ok()) << name << ": " << model.status();
    const int64_t count = (*model)->parameters().count();
    const double published = kPublished.at(name);
    EXPECT_NEAR(count / 1e6, published, std::max(1.0, published / 100)) << name;
  }
}

}  // namespace
}  // namespace ablate
