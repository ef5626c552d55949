// Each line of cases.txt against what PyTorch made of the same text.

#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/files.h"
#include "harness/model/component.h"
#include "harness/run/safetensors.h"
#include "tests/variants/component_fixture.h"
#include "tests/variants/formula/support.h"

namespace ablate::formula {
namespace {

using Gradients = std::map<std::string, Tensor>;

const Safetensors& Fixtures() {
  static const std::string kFile = ReadFile("tests/variants/formula/pytorch.safetensors").value();
  static const Safetensors kContent = ParseSafetensors(kFile).value();
  return kContent;
}

std::vector<std::string> Cases() {
  std::vector<std::string> lines =
      absl::StrSplit(ReadFile("tests/variants/formula/cases.txt").value(), '\n', absl::SkipEmpty());
  std::erase_if(lines, [](const std::string& line) { return line[0] == '#'; });
  return lines;
}

Tensor Stored(const std::string& name) {
  const TensorBytes& stored = Fixtures().tensors.at(name);
  Shape shape;
  for (const int64_t size : stored.shape) shape = shape.Appended(size);
  return Tensor::Filled(shape, [&](std::span<float> values) { stored.CopyTo(values); });
}

void ExpectNear(const float* ours, const Tensor& theirs, std::string_view what) {
  for (int64_t i = 0; i < theirs.size(); ++i) {
    const float wanted = theirs.data()[i];
    ASSERT_NEAR(ours[i], wanted, 1e-5 * std::max(1.0F, std::abs(wanted))) << what << " at " << i;
  }
}

void ExpectAsPyTorch(const std::string& line, const Tensor& result, const Gradients& inputs) {
  const Tensor wanted = Stored(line + "|value");
  ASSERT_EQ(result.shape(), wanted.shape());
  ExpectNear(result.data(), wanted, "the value");
  Pass::Current().Backward(
      Sum(result * Tensor::Filled(result.shape(), [](std::span<float> weights) {
            for (size_t i = 0; i < weights.size(); ++i) weights[i] = std::sin(1 + 1.7 * i);
          })));
  for (const auto& [name, input] : inputs) {
    const std::string key = absl::StrCat(line, "|", name);
    ExpectNear(input.gradient().ForAdding(),
               Fixtures().tensors.contains(key) ? Stored(key) : Full(input.shape(), 0),
               "the gradient of " + name);
  }
}

void RunPlain(const std::string& line) {
  Arena arena;
  const Pass pass(arena, {.differentiate = true});
  PlainHost host;
  Gradients inputs;
  for (const char* name : {"x", "y", "p", "w", "m", "g", "b", "s"})
    host.values[name] = inputs[name] = Tensor::Leaf(Stored(name));
  const absl::StatusOr<Formula> formula = host.Compile(line);
  ASSERT_TRUE(formula.ok()) << formula.status();
  ExpectAsPyTorch(line, formula->Run(host).As<Lazy>()->Evaluate(), inputs);
}

void RunAsMixer(const std::string& line, std::string_view text) {
  std::string parameters;
  for (const auto& [name, shape] : {std::pair("w", "4, 5"), {"g", "4"}, {"b", "4"}}) {
    if (!Fixtures().tensors.contains(absl::StrCat(line, "|", name))) continue;
    absl::StrAppend(&parameters, name, ": {shape: [", shape, "], init: 1}, ");
  }
  Blueprint blueprint = {
      .config = SmallConfig(
          "vanilla",
          absl::StrCat("{width: 4, heads: 2, position: none, mixer: {kind: formula, parameters: {",
                       parameters, "}, forward: \"", text, "\"}}")),
      .task = kSmallTask};
  const Site root(blueprint);
  blueprint.position = root.Make<Position>("position");
  const Part<Mixer> mixer = root.Make<Mixer>("");
  blueprint.parameters.Initialize(Random(0));

  Arena arena;
  Pass pass(arena, {.differentiate = true});
  if (blueprint.parameters.count() > 0) blueprint.parameters.Bind();
  Gradients inputs = {{"x", Tensor::Leaf(Stored("x"))}};
  for (size_t i = 0; i < pass.parameters.size(); ++i) {
    const std::string& name = blueprint.parameters.entries()[i].name;
    if (name.size() == 1) pass.parameters[i] = inputs[name] = Tensor::Leaf(Stored(name));
  }
  Context context = {.lengths = ComponentFixture::ToIndices({2}, {3, 3})};
  ExpectAsPyTorch(line, mixer(inputs["x"], context), inputs);
}

TEST(PyTorch, AgreesOnEveryValueAndGradient) {
  for (const std::string& line : Cases()) {
    SCOPED_TRACE(line);
    std::string_view text = line;
    EXPECT_NO_THROW(absl::ConsumePrefix(&text, "mixer: ") ? RunAsMixer(line, text)
                                                          : RunPlain(line));
  }
}

// An init draws random numbers, and a branch is tested with the residuals' twins.
TEST(PyTorch, HasSeenEveryFunction) {
  Scope scope = {"a test",
                 {"x", "y", "p", "w", "m", "g", "b", "s", "batch", "length", "heads", "head_width",
                  "mask", "positions"},
                 {Service::kNorm, Service::kActivation, Service::kSequence, Service::kAttention}};
  std::string meanings;
  for (const std::string& line : Cases()) {
    absl::StrAppend(
        &meanings, " ",
        Formula::Compile(Node::Text(absl::StripPrefix(line, "mixer: ")), scope).value().Meaning());
  }
  for (const FunctionInfo& function : Functions()) {
    if (function.needs == Service::kInit || function.needs == Service::kBranch) continue;
    if (function.names[0] == ".device") continue;  // `device=` is no part of a formula's meaning
    EXPECT_TRUE(absl::StrContains(meanings, absl::StrCat(function.names[0], "(")))
        << function.signature;
  }
}

}  // namespace
}  // namespace ablate::formula
