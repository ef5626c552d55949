#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest/gtest.h"
#include "harness/variant/resolved_suite.h"
#include "harness/variant/variants.h"
#include "rapidcheck.h"

namespace ablate {
namespace {

// BUILD.bazel gives the seed and the number of cases.
template <typename Property>
void ExpectAlways(Property property) {
  EXPECT_TRUE(rc::check(property));
}

// From 0 to `bound` - 1.
size_t Draw(size_t bound) { return *rc::gen::resize(100, rc::gen::inRange<size_t>(0, bound)); }

const std::vector<std::string> kLines = {
    "name: study",
    "baseline: llama",
    "variants: [alibi, switch+gated, {name: mine, extends: gqa, model: {layers: x2}}]",
    "variant_options: {switch: {model: {by_layer: [{layers: [1, -1], feed_forward: gated}]}}}",
    "model: {layers: 4, width: 48, norm: {kind: plain, bias: false}}",
    "training: {steps: 1e3, learning_rate: [1e-3, 3e-3]}",
    "sizes: {small: &s {heads: 2}, large: {<<: *s, width: 96}}",
    "tasks: [recall, {name: tune, kind: text, init_from: recall, length: 10_000}]",
};

std::string Meaning(const ResolvedSuite& suite) {
  std::string meaning = suite.name;
  for (const SuiteTask& task : suite.tasks) {
    absl::StrAppend(&meaning, task.name, ToJson(task.options.values()).Compact());
    for (const auto& setups : suite.configs[&task - suite.tasks.data()]) {
      for (const RowConfig& setup : setups) {
        absl::StrAppend(&meaning, ToJson(setup.model).Compact(), ToJson(setup.training).Compact());
      }
    }
  }
  return meaning;
}

TEST(SuiteProperty, KeyOrderCommentsAndEncodingChangeNothing) {
  const std::string expected =
      Meaning(ResolveSuite(ParseSuite(absl::StrJoin(kLines, "\n"), "s")).value());
  ExpectAlways([&] {
    std::vector<std::string> lines = kLines;
    for (size_t i = lines.size(); i > 1; --i) std::swap(lines[i - 1], lines[Draw(i)]);
    const char* ends[] = {"\n", "\r\n", "  # note\n", "\n\n", "\t\r\n"};
    std::string text;
    for (const std::string& line : lines) text += line + ends[Draw(std::size(ends))];
    if (Draw(2) == 0) {
      std::string wide = "\xFF\xFE";
      for (const char c : text) wide += {c, '\0'};
      text = wide;
    }
    RC_ASSERT(Meaning(ResolveSuite(ParseSuite(text, "s")).value()) == expected);
  });
}

TEST(SuiteProperty, ADamagedSuiteIsReadOrRefusedWithItsPlace) {
  const char* scraps[] = {"",   "[",   "]",    "{",    "}",    ",",     ":",   "\n",
                          "*s", "&s ", "<<: ", "null", "-",    "x2",    "0",   "+",
                          "'",  "\t",  "~",    "é",    "\xFF", "1e300", "all", "---\n"};
  int refused = 0;
  ExpectAlways([&] {
    std::string text = absl::StrJoin(kLines, "\n");
    for (size_t edits = 1 + Draw(2); edits > 0; --edits) {
      const size_t place = Draw(text.size());
      const size_t length = Draw(6);
      text.replace(place, length, scraps[Draw(std::size(scraps))]);
    }
    const absl::Status status = ResolveSuite(ParseSuite(text, "s.yaml")).status();
    if (status.ok()) return;
    ++refused;
    RC_LOG() << text << "\n" << status;
    RC_ASSERT(absl::IsInvalidArgument(status));
    // A conflict is placed in the built-in variant that it concerns.
    RC_ASSERT(status.message().find(".yaml:") != std::string::npos);
  });
  EXPECT_GT(refused, 250);
  EXPECT_LT(refused, 500);
}

TEST(SuiteProperty, TheOrderOfACombinationChangesNothing) {
  const std::vector<NamedVariant> variants = *BuiltInVariants();
  int combined = 0;
  ExpectAlways([&] {
    std::vector<std::string> parts(2 + Draw(2));
    for (std::string& part : parts) part = variants[Draw(variants.size())].name;
    const auto forward = ResolveVariant(absl::StrJoin(parts, "+"), "{layers: 3}");
    const auto backward =
        ResolveVariant(absl::StrJoin(parts.rbegin(), parts.rend(), "+"), "{layers: 3}");
    RC_LOG() << absl::StrJoin(parts, "+");
    RC_ASSERT(forward.ok() == backward.ok());
    if (!forward.ok()) return;
    ++combined;
    RC_ASSERT(ToJson(*forward).Compact() == ToJson(*backward).Compact());
  });
  EXPECT_GT(combined, 100);
}

}  // namespace
}  // namespace ablate
