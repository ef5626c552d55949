// Our models against Hugging Face's, on the fixtures that make_fixtures.py writes.

#include <algorithm>
#include <cmath>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "gtest/gtest.h"
#include "harness/model/model.h"
#include "harness/run/safetensors.h"
#include "tests/variants/component_fixture.h"

namespace ablate {
namespace {

constexpr double kTolerance = 1e-4;  // of each tensor's largest value

std::vector<float> Values(const Safetensors& fixture, const std::string& name) {
  const TensorBytes& tensor = fixture.tensors.at(name);
  std::vector<float> values(tensor.bytes.size() / sizeof(float));
  tensor.CopyTo(values);
  return values;
}

std::vector<int32_t> Integers(const Safetensors& fixture, const std::string& name) {
  const std::vector<float> values = Values(fixture, name);
  return {values.begin(), values.end()};
}

void ExpectMatch(const std::string& variant, const std::string& mixer) {
  const std::string file =
      ReadFile("tests/variants/recurrent/fixtures/" + variant + ".safetensors").value();
  const Safetensors fixture = ParseSafetensors(file).value();
  const Batch batch = {.input = {.length = fixture.tensors.at("tokens").shape[1],
                                 .lengths = Integers(fixture, "lengths"),
                                 .tokens = Integers(fixture, "tokens")},
                       .targets = Integers(fixture, "targets")};
  const std::string settings = absl::StrCat(
      "{heads: 2, head_width: 6, block: mixer_only, position: none, embedding: {scaled: false}, "
      "norm: {kind: rmsnorm, epsilon: 1e-5}, output: {z_loss: 0}, mixer: ",
      mixer, "}");
  const std::unique_ptr<Model> model =
      Model::Build(SmallConfig("vanilla", settings),
                   {.vocabulary = 11, .max_length = batch.input.length})
          .value();
  model->Initialize(Random(0));
  const ParameterStore& parameters = model->parameters();
  ASSERT_EQ(2 * parameters.entries().size() + 4, fixture.tensors.size());
  for (const ParameterStore::Entry& entry : parameters.entries()) {
    fixture.tensors.at("weight/" + entry.name).CopyTo(parameters.values(entry));
  }

  double worst = 0;
  const auto expect_match = [&](const std::string& name, std::span<const float> ours) {
    const std::vector<float> theirs = Values(fixture, name);
    ASSERT_EQ(ours.size(), theirs.size()) << name;
    const double largest =
        std::abs(std::ranges::max(theirs, {}, [](float value) { return std::abs(value); }));
    for (size_t i = 0; i < ours.size(); ++i) {
      const double error = std::abs(ours[i] - theirs[i]) / largest;
      ASSERT_LE(error, kTolerance) << name << "[" << i << "]: " << ours[i] << ", not " << theirs[i];
      worst = std::max(worst, error);
    }
  };
  Arena arena;
  const Pages gradients(parameters.buffer_size());
  Pass pass(arena, {.differentiate = true});
  parameters.Bind(gradients.floats().data());
  Context scoring;
  const Readout& readout = model->readout();
  const Tensor logits =
      readout.Scores(readout.Select(model->Forward(batch, scoring), ScoredPlaces(batch)));
  expect_match("logits", logits.values().first(batch.CountScored() * logits.dim(1)));
  Context training = {.training = true};
  pass.Backward(model->Loss(batch, {batch.rows(), batch.CountScored()}, training).total);
  for (const ParameterStore::Entry& entry : parameters.entries()) {
    expect_match("gradient/" + entry.name,
                 gradients.floats().subspan(entry.offset, entry.shape.size()));
  }
  testing::Test::RecordProperty("worst_error", absl::StrCat(worst));
}

TEST(HuggingFace, Mamba) { ExpectMatch("mamba", "{kind: mamba, states: 5, rank: 2}"); }

TEST(HuggingFace, Mamba2) { ExpectMatch("mamba2", "{kind: mamba2, states: 5}"); }

TEST(HuggingFace, Qwen3NextGatedDeltaNet) {
  ExpectMatch("gated_deltanet",
              "{kind: deltanet, decay: head, gate: swish, key_heads: 2, value_heads: 4, "
              "key_width: 5, value_width: 3, taps: 3, epsilon: 1e-3}");
}

}  // namespace
}  // namespace ablate
