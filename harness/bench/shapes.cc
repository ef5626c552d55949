#include "harness/bench/shapes.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_format.h"
#include "base/random.h"
#include "harness/model/model.h"
#include "harness/suite/variants.h"

namespace ablate {
namespace {

Sequences RandomTokens(const BenchShape& shape, Random random) {
  Sequences result = {.length = shape.length,
                      .lengths = std::vector<int32_t>(shape.batch, shape.length),
                      .tokens = std::vector<int32_t>(shape.batch * shape.length)};
  for (int32_t& token : result.tokens) token = random.Below(shape.vocabulary);
  return result;
}

}  // namespace

absl::StatusOr<StepCase> MakeBenchCase(std::string_view variant, const BenchShape& shape,
                                       std::string_view architecture) {
  ABSL_ASSIGN_OR_RETURN(
      const Setup setup,
      ResolveSetup(
          variant,
          absl::StrFormat("{architecture: %s, layers: %d, width: %d, heads: %d, "
                          "ffn_width: %d}",
                          architecture, shape.layers, shape.width, shape.heads, 4 * shape.width),
          absl::StrFormat("{batch: %d}", shape.batch)));
  const TaskShape task = {.vocabulary = shape.vocabulary, .max_length = shape.length};
  ABSL_RETURN_IF_ERROR(Model::Build(setup.model, task).status());

  Batch batch = {.input = RandomTokens(shape, Random(1)),
                 .targets = RandomTokens(shape, Random(2)).tokens};
  if (setup.model.architecture == Architecture::kEncoderDecoder) {
    batch.source = RandomTokens(shape, Random(3));
  }
  return StepCase{
      absl::StrFormat("%s/%s", variant, shape.name), setup.model, task, setup.training, {batch}};
}

}  // namespace ablate
