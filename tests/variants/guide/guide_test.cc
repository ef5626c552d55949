// The examples of docs/adding_a_variant.md.

#include <algorithm>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/files.h"
#include "gtest/gtest.h"
#include "harness/check/check.h"
#include "harness/variant/variants.h"

namespace ablate {
namespace {

std::string Example(const std::string& name) {
  return ReadFile("tests/variants/guide/" + name).value();
}

TEST(Guide, ShowsTheCodeThatIsCompiled) {
  const std::string guide = ReadFile("docs/adding_a_variant.md").value();
  const std::string component = Example("layer_scale.cc");
  EXPECT_TRUE(absl::StrContains(guide, component));
  EXPECT_LT(std::ranges::count(component, '\n'), 60);
  EXPECT_TRUE(absl::StrContains(guide, Example("named/layer_scale.yaml")));

  const std::string snake = Example("snake.cc");
  const size_t start = snake.find("Tensor Sine(");
  EXPECT_TRUE(absl::StrContains(guide, snake.substr(start, snake.find("\nclass") - start)));
}

TEST(Guide, ExamplesAreValidAndDifferFromTheBaseline) {
  for (const std::string_view name : kArchitectureNames) {
    const std::string model = absl::StrCat("width: 32\narchitecture: ", name);
    const ModelConfig baseline = ResolveVariant("vanilla", model).value();
    for (const ModelConfig& example :
         {ResolveVariant("layer_scale", model).value(),
          ResolveVariant("vanilla", model + "\nactivation: snake").value()}) {
      const CheckReport report = CheckOnStandardTask(example, &baseline).value();
      EXPECT_EQ(absl::StrJoin(report.failures, "\n"), "");
      EXPECT_EQ(absl::StrJoin(report.notes, "\n"), "");
    }
  }
}

}  // namespace
}  // namespace ablate
