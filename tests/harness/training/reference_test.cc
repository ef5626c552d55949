// Our optimizers against the float64 results that make_fixtures.py writes.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <ostream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "harness/run/safetensors.h"
#include "harness/training/model_optimizer.h"
#include "harness/variant/variants.h"

namespace ablate {
namespace {

// A weight moves by about 0.03 in all.
constexpr float kTolerance = 2e-6;

struct Case {
  std::string name;
  std::string training;
};

void PrintTo(const Case& one, std::ostream* out) { *out << one.name; }

std::vector<float> Floats(const Safetensors& fixture, const std::string& name) {
  const TensorBytes& tensor = fixture.tensors.at(name);
  std::vector<float> values(tensor.bytes.size() / sizeof(float));
  tensor.CopyTo(values);
  return values;
}

void DeclareTensors(const Safetensors& fixture, ParameterStore& store) {
  for (const auto& [key, tensor] : fixture.tensors) {
    if (!key.starts_with("first/")) continue;
    const std::string name = key.substr(key.find('/') + 1);
    Shape shape;
    for (const int64_t extent : tensor.shape) shape = shape.Appended(extent);
    Init init = Init::Constant(1);
    if (name.starts_with("hidden")) init = init.As(ParameterRole::kHidden);
    if (name == "embedding") init = init.As(ParameterRole::kEmbedding);
    store.Declare(name, shape, init);
  }
  store.Initialize(Random(0));
  for (const ParameterStore::Entry& entry : store.entries()) {
    fixture.tensors.at("first/" + entry.name).CopyTo(store.values(entry));
  }
}

using Reference = testing::TestWithParam<Case>;

TEST_P(Reference, GivesTheSameWeightsAfterTwelveSteps) {
  const std::string file = ReadFile("tests/harness/training/optimizers.safetensors").value();
  const Safetensors fixture = ParseSafetensors(file).value();
  ParameterStore store;
  DeclareTensors(fixture, store);
  const std::string training = absl::StrCat("{weight_decay: 0.1, ", GetParam().training, "}");
  const ModelOptimizer optimizer(ResolveRowConfig("vanilla", "", training).value().training, store);

  std::vector<float> state(optimizer.state_size());
  std::vector<float> gradients(store.buffer_size());
  const std::vector<float> rates = Floats(fixture, "rates");
  for (int64_t step = 0; step < std::ssize(rates); ++step) {
    optimizer.BeforeGradient(step, state, 2);
    for (const ParameterStore::Entry& entry : store.entries()) {
      const std::vector<float> all = Floats(fixture, "gradients/" + entry.name);
      const int64_t size = entry.shape.size();
      for (int64_t i = 0; i < size; ++i) gradients[entry.offset + i] = 2 * all[step * size + i];
    }
    optimizer.Apply({step, rates[step], gradients.data(), /*gradient_scale=*/0.5, state, 2});
  }
  for (const ParameterStore::Entry& entry : store.entries()) {
    const std::vector<float> ours(store.values(entry).begin(), store.values(entry).end());
    EXPECT_THAT(ours, testing::Pointwise(testing::FloatNear(kTolerance),
                                         Floats(fixture, GetParam().name + "/" + entry.name)))
        << entry.name;
  }
}

INSTANTIATE_TEST_SUITE_P(
    Optimizers, Reference,
    testing::Values(Case{"adamw", "optimizer: adamw"},
                    Case{"cautious_adamw", "cautious_decay: true"}, Case{"muon", "optimizer: muon"},
                    Case{"original_muon",
                         "optimizer: {kind: muon, scale: original, rate_factor: 4}"},
                    Case{"soap", "optimizer: {kind: soap, max_side: 8}"},
                    Case{"frequent_soap", "optimizer: {kind: soap, max_side: 8, refresh: 3}"},
                    Case{"lion", "optimizer: lion"},
                    Case{"cautious_lion", "optimizer: lion, cautious_decay: true"},
                    Case{"schedule_free", "optimizer: schedule_free"}),
    [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace ablate
