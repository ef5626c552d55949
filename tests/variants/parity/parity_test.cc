// Our models against Hugging Face's, on the fixtures that make_fixtures.py writes.

#include <algorithm>
#include <cmath>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/files.h"
#include "gtest/gtest.h"
#include "harness/model/model.h"
#include "harness/run/safetensors.h"
#include "harness/suite/variants.h"
#include "harness/tensor/arena.h"

namespace ablate {
namespace {

constexpr double kTolerance = 1e-4;  // of each tensor's largest value

class HuggingFace : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    file_ = ReadFile("tests/variants/parity/fixtures/" + GetParam() + ".safetensors").value();
    fixture_ = ParseSafetensors(file_).value();
    batch_ = {.input = SequencesOf("input"), .targets = Integers("targets")};
    const bool has_source = fixture_.tensors.contains("source.tokens");
    if (has_source) batch_.source = SequencesOf("source");

    const std::string size =
        absl::StrCat("{layers: 2, width: 24, architecture: ", has_source ? "encoder_" : "",
                     GetParam() == "bloom" ? "decoder, heads: 6, ffn_width: 96}"
                                           : "decoder, heads: 4, ffn_width: 36}");
    const TaskShape shape = {.vocabulary = fixture_.tensors.at("logits").shape[1],
                             .max_length = batch_.input.length};
    model_ = Model::Build(ResolveVariant("hf_" + GetParam(), size).value(), shape).value();
    model_->Initialize(Random(0));
    const ParameterStore& parameters = model_->parameters();
    ASSERT_EQ(parameters.entries().size(),
              std::ranges::count_if(fixture_.tensors, [](const auto& tensor) {
                return tensor.first.starts_with("weight/");
              }));
    for (const ParameterStore::Entry& entry : parameters.entries()) {
      ASSERT_TRUE(fixture_.tensors.contains("weight/" + entry.name)) << entry.name;
      fixture_.tensors.at("weight/" + entry.name).CopyTo(parameters.values(entry));
    }
  }

  void TearDown() override { RecordProperty("worst_error", absl::StrCat(worst_error_)); }

  std::vector<float> Floats(const std::string& name) const {
    const TensorBytes& tensor = fixture_.tensors.at(name);
    std::vector<float> values(tensor.bytes.size() / sizeof(float));
    tensor.CopyTo(values);
    return values;
  }

  std::vector<int32_t> Integers(const std::string& name) const {
    const std::vector<float> values = Floats(name);
    return {values.begin(), values.end()};
  }

  Sequences SequencesOf(const std::string& name) const {
    return {.length = fixture_.tensors.at(name + ".tokens").shape[1],
            .lengths = Integers(name + ".lengths"),
            .tokens = Integers(name + ".tokens")};
  }

  // Without rotation a key's bias has no gradient but rounding. Theirs is one tensor with the
  // query's, which gives the scale.
  void ExpectMatch(const std::string& name, std::span<const float> ours) {
    const std::vector<float> theirs = Floats(name);
    ASSERT_EQ(ours.size(), theirs.size()) << name;
    double largest = 0;
    for (const float value : Floats(absl::StrReplaceAll(name, {{"key.bias", "query.bias"}}))) {
      largest = std::max<double>(largest, std::abs(value));
    }
    for (size_t i = 0; i < ours.size(); ++i) {
      const double error = std::abs(ours[i] - theirs[i]) / largest;
      ASSERT_LE(error, kTolerance) << name << "[" << i << "]: " << ours[i] << ", not " << theirs[i];
      worst_error_ = std::max(worst_error_, error);
    }
  }

  std::string file_;
  Safetensors fixture_;
  Batch batch_;
  std::unique_ptr<Model> model_;
  Arena arena_;
  double worst_error_ = 0;
};

TEST_P(HuggingFace, GivesTheSameLogits) {
  const Pass pass(arena_, {});
  model_->parameters().Bind();
  Context context;
  const Readout& readout = model_->readout();
  const Tensor logits =
      readout.Scores(readout.Select(model_->Forward(batch_, context), ScoredPlaces(batch_)));
  ExpectMatch("logits", logits.values().first(batch_.CountScored() * logits.dim(1)));
}

TEST_P(HuggingFace, GivesTheSameLossAndGradients) {
  const ParameterStore& parameters = model_->parameters();
  const Pages gradients(parameters.buffer_size());
  Pass pass(arena_, {.differentiate = true});
  parameters.Bind(gradients.floats().data());
  Context context = {.training = true};
  const Objective objective = model_->Loss(batch_, {batch_.rows(), batch_.CountScored()}, context);
  pass.Backward(objective.total);

  ExpectMatch("loss", objective.loss.values());
  ExpectMatch("objective", objective.total.values());
  for (const ParameterStore::Entry& entry : parameters.entries()) {
    ExpectMatch("gradient/" + entry.name,
                gradients.floats().subspan(entry.offset, entry.shape.size()));
  }
}

INSTANTIATE_TEST_SUITE_P(Models, HuggingFace,
                         testing::Values("t5", "gpt2", "llama", "llama_grouped", "bloom", "switch"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace ablate
