#include "harness/bench/shapes.h"

#include <string>

#include "absl/status/status_macros.h"
#include "absl/strings/str_format.h"
#include "base/random.h"
#include "harness/model/model.h"
#include "harness/suite/suite.h"
#include "harness/variant/resolved_suite.h"
#include "harness/variant/variants.h"

namespace ablate {
namespace {

Sequences RandomTokens(const BenchShape& shape, Random random) {
  Sequences result = {.length = shape.length,
                      .lengths = std::vector<int32_t>(shape.batch, shape.length),
                      .tokens = std::vector<int32_t>(shape.batch * shape.length)};
  for (int32_t& token : result.tokens) token = random.Below(shape.vocabulary);
  return result;
}

absl::StatusOr<RowConfig> RowConfigOf(std::string_view variant, const BenchShape& shape,
                                      std::string_view architecture, std::string_view suite) {
  const std::string model = absl::StrFormat(
      "{architecture: %s, layers: %d, width: %d, heads: %d, head_width: %d, ffn_width: %d}",
      architecture, shape.layers, shape.width, shape.heads, shape.width / shape.heads,
      4 * shape.width);
  const std::string training = absl::StrFormat("{batch: %d}", shape.batch);
  if (suite.empty()) return ResolveRowConfig(variant, model, training);
  ABSL_ASSIGN_OR_RETURN(
      const ResolvedSuite loaded,
      ResolveSuite(LoadSuite(suite, {.variants = {std::string(variant)},
                                     .sets = {"model=" + model, "training=" + training}})));
  return loaded.configs[0][0].back();
}

}  // namespace

absl::StatusOr<StepCase> MakeBenchCase(std::string_view variant, const BenchShape& shape,
                                       std::string_view architecture, std::string_view suite) {
  ABSL_ASSIGN_OR_RETURN(const RowConfig config, RowConfigOf(variant, shape, architecture, suite));
  const TaskShape task = {.vocabulary = shape.vocabulary, .max_length = shape.length};
  ABSL_RETURN_IF_ERROR(Model::Build(config.model, task).status());

  Batch batch = {.input = RandomTokens(shape, Random(1)),
                 .targets = RandomTokens(shape, Random(2)).tokens};
  if (config.model.architecture == Architecture::kEncoderDecoder) {
    batch.source = RandomTokens(shape, Random(3));
  }
  return StepCase{
      absl::StrFormat("%s/%s", variant, shape.name), config.model, task, config.training, {batch}};
}

}  // namespace ablate
