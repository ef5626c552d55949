// Usage: trained_logits RECORD WEIGHTS TOKEN...
// Prints a stored run's logits for the tokens, which are the source too if it has an encoder.

#include <iostream>
#include <string>
#include <vector>

#include "absl/log/check.h"
#include "base/files.h"
#include "harness/run/weights.h"
#include "harness/tensor/arena.h"
#include "harness/variant/variants.h"

namespace ablate {
namespace {

Json Logits(const Json& configuration, const std::string& weights, const Sequences& row) {
  const TaskShape shape = {.vocabulary = *configuration["shape"]["vocabulary"].integer(),
                           .max_length = *configuration["shape"]["max_length"].integer()};
  const ModelConfig config = ResolveVariant("vanilla", configuration["model"].Compact()).value();
  const auto model = Model::Build(config, shape).value();
  model->Initialize(Random(0));
  CHECK_OK(LoadWeights(weights, *model));

  Batch batch = {.input = row, .targets = row.tokens};
  if (config.architecture == Architecture::kEncoderDecoder) batch.source = row;
  Arena arena;
  const Pass pass(arena, {});
  model->parameters().Bind();
  Context context;
  const Readout& readout = model->readout();
  const Tensor logits =
      readout.Scores(readout.Select(model->Forward(batch, context), ScoredPlaces(batch)));
  return Json::ArrayOf(logits.values());
}

}  // namespace
}  // namespace ablate

int main(int argc, char** argv) {
  CHECK_GT(argc, 3) << "usage: trained_logits RECORD WEIGHTS TOKEN...";
  ablate::Sequences row = {.length = argc - 3, .lengths = {argc - 3}};
  for (int i = 3; i < argc; ++i) row.tokens.push_back(std::stoi(argv[i]));
  const ablate::Json record = ablate::Json::Parse(ablate::ReadFile(argv[1]).value()).value();
  std::cout << ablate::Logits(record["configuration"], argv[2], row).Compact() << "\n";
}
