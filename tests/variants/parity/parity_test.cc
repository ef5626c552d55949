// Our models against Hugging Face's, on the fixtures that make_fixtures.py writes.

#include <algorithm>
#include <cmath>
#include <memory>
#include <ostream>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/files.h"
#include "gtest/gtest.h"
#include "harness/huggingface/form.h"
#include "harness/model/model.h"
#include "harness/run/safetensors.h"
#include "harness/tensor/arena.h"
#include "harness/variant/variants.h"

namespace ablate {
namespace {

constexpr double kTolerance = 1e-4;  // of each tensor's largest value

// A fixture, with the variant that should match it. Without one, its config.json gives the model.
struct Case {
  std::string fixture;
  std::string variant;
};

void PrintTo(const Case& one, std::ostream* out) { *out << one.fixture << one.variant; }

class HuggingFace : public testing::TestWithParam<Case> {
 protected:
  void SetUp() override {
    file_ =
        ReadFile("tests/variants/parity/fixtures/" + GetParam().fixture + ".safetensors").value();
    fixture_ = ParseSafetensors(file_).value();
    batch_ = {.input = SequencesOf("input"), .targets = Integers("targets")};
    if (fixture_.tensors.contains("source.tokens")) batch_.source = SequencesOf("source");
    BuildModel();
    FindLinks();
    const std::span<float> values = model_->parameters().values();
    int64_t loaded = 0;
    for (const TensorLink& link : links_) {
      const PlacedTensor placed = Place(link, *model_);
      ASSERT_EQ(placed.shape, fixture_.tensors.at("weight/" + link.theirs).shape) << link.theirs;
      const std::vector<float> theirs = Floats("weight/" + link.theirs);
      for (size_t i = 0; i < theirs.size(); ++i) {
        values[placed.places[i]] = (theirs[i] - link.shift) / link.factor;
      }
      loaded += std::ssize(theirs);
    }
    ASSERT_EQ(loaded, model_->parameters().count());
    ASSERT_EQ(links_.size(), std::ranges::count_if(fixture_.tensors, [](const auto& tensor) {
                return tensor.first.starts_with("weight/");
              }));
  }

  void BuildModel() {
    const TaskShape shape = {.vocabulary = fixture_.tensors.at("logits").shape[1],
                             .max_length = batch_.input.length};
    const std::string size = absl::StrCat(
        "{layers: 2, width: 24, architecture: ", batch_.source.rows() > 0 ? "encoder_" : "",
        GetParam().fixture == "bloom" ? "decoder, heads: 6, ffn_width: 96}"
                                      : "decoder, heads: 4, ffn_width: 36}");
    model_ = GetParam().variant.empty()
                 ? BuildFromConfig(fixture_.metadata.at("config"), shape).value()
                 : Model::Build(ResolveVariant(GetParam().variant, size).value(), shape).value();
    model_->Initialize(Random(0));
  }

  // Those that `export` uses, and one for each tensor that the fixture has under our name.
  void FindLinks() {
    const std::string& name = GetParam().fixture;
    if (name == "switch") {
      links_ =
          std::ranges::find(ModelFamilies::All(), "t5", &ModelFamily::model_type)->links(*model_);
      std::erase_if(links_,
                    [&](const auto& link) { return !FindParameter(*model_, link.ours[0]); });
    } else if (!fixture_.tensors.contains("weight/embedding.table")) {
      links_ = FindForm(*model_).value().family->links(*model_);
    }
    for (const ParameterStore::Entry& entry : model_->parameters().entries()) {
      const auto own = fixture_.tensors.find("weight/" + entry.name);
      if (own == fixture_.tensors.end()) continue;
      links_.push_back({entry.name, {entry.name}});
      own->second.shape = Place(links_.back(), *model_).shape;  // experts are stacked rows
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

  // Without rotation a key's bias has no gradient but rounding. The query's gives the
  // scale.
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
  std::vector<TensorLink> links_;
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
  Context context = {.training = model_->config().dropout == 0};  // the fixtures drop nothing
  const Objective objective = model_->Loss(batch_, {batch_.rows(), batch_.CountScored()}, context);
  pass.Backward(objective.total);

  ExpectMatch("loss", objective.loss.values());
  ExpectMatch("objective", objective.total.values());
  for (const TensorLink& link : links_) {
    const std::vector<int64_t> places = Place(link, *model_).places;
    std::vector<float> ours(places.size());
    std::ranges::transform(places, ours.begin(),
                           [&](int64_t place) { return gradients.floats()[place] / link.factor; });
    ExpectMatch("gradient/" + link.theirs, ours);
  }
}

const auto kNameOfCase = [](const auto& info) { return info.param.fixture; };

INSTANTIATE_TEST_SUITE_P(Presets, HuggingFace,
                         testing::Values(Case{"t5", "hf_t5"}, Case{"gpt2", "gpt2"},
                                         Case{"llama", "llama"}, Case{"llama_grouped", "llama+gqa"},
                                         Case{"bloom", "gpt2+alibi"}, Case{"switch", "hf_switch"},
                                         Case{"deepseek_v3", "hf_deepseek_v3"},
                                         Case{"gpt_oss", "hf_gpt_oss"}),
                         kNameOfCase);

INSTANTIATE_TEST_SUITE_P(FromConfig, HuggingFace,
                         testing::Values(Case{"t5"}, Case{"t5_gated"}, Case{"gpt2"}, Case{"llama"},
                                         Case{"llama3"}, Case{"mistral"}, Case{"qwen2"},
                                         Case{"qwen3"}, Case{"qwen3_next"}, Case{"gemma3"},
                                         Case{"olmo2"}),
                         kNameOfCase);

}  // namespace
}  // namespace ablate
