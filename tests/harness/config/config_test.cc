#include <string>
#include <utility>
#include <vector>

#include "base/json.h"
#include "gtest/gtest.h"
#include "harness/config/options.h"
#include "harness/config/yaml.h"

namespace ablate {
namespace {

std::string Parsed(std::string_view yaml) {
  const absl::StatusOr<Node> node = ParseYaml(yaml, "f");
  return node.ok() ? ToJson(*node).Compact() : std::string(node.status().message());
}

TEST(Yaml, OwnKeysWinOverMergedOnesAndEarlierMergesOverLater) {
  const Node node =
      *ParseYaml("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3}", "f");
  EXPECT_EQ(ToJson(*node.Find("c")).Compact(), Parsed("{x: 3, y: 1, z: 2}"));
  EXPECT_EQ(node.Find("c")->Find("z")->line, 2);
}

TEST(Yaml, AValueStandsOnItsKeysLine) {
  EXPECT_EQ(ParseYaml("# note\na:\n\n  b: 1", "f")->Find("a")->Error("x").message(), "f:2: x");
}

TEST(Yaml, AcceptsDocumentMarksAndWindowsFiles) {
  for (const char* yaml : {"---\na: é\n...\n", "a: é\n---\n",
                           "\xEF\xBB\xBF"
                           "a: é\r\n"}) {
    EXPECT_EQ(Parsed(yaml), Parsed("a: é"));
  }
  EXPECT_EQ(Parsed("a: \xE9"), "f:1: this line is not UTF-8; save it as UTF-8");
}

TEST(Yaml, RefusesWithTheLineAndTheCause) {
  const std::pair<std::string, std::string> cases[] = {
      {"a: 1\nb: 2\na: 3", "f:3: duplicate key 'a', first on line 1"},
      {"a: &a\n  b: *a", "f:2: an alias inside its own anchor"},
      {"a: 1\nb: *c", "f:2: "},
      {"a: 1\n---\nb: 2", "f:3: a second YAML document"},
      {"a: 1\nb: {<<: 3}", "f:2: << takes a mapping"},
      {"a: !include b", "f:1: the tag !include"},
      {"[a]: 1", "f:1: a key must be plain text"},
      {"a: 1\n\x04\nb: 2", "f:2: control character 4"},
      {"a: \"\\0\"", "f:1: an escape"},
      {",", "f:1: stray text"},
      {std::string(100, '['), "f:1: nested over 64 deep"},
      {std::string(kMaxYamlBytes + 1, 'a'), "f: larger than 4 MiB"},
  };
  for (const auto& [yaml, start] : cases) EXPECT_EQ(Parsed(yaml).substr(0, start.size()), start);
}

// Each anchor holds `copies` of the one before.
std::string Chain(const std::string& first, int links, int copies) {
  std::string yaml = "- &a0 " + first + "\n";
  for (int link = 1; link <= links; ++link) {
    yaml += "- &a" + std::to_string(link) + " [";
    for (int i = 0; i < copies; ++i) yaml += "*a" + std::to_string(link - 1) + ",";
    yaml += "]\n";
  }
  return yaml;
}

TEST(Yaml, LimitsHoldThroughAliases) {
  EXPECT_TRUE(ParseYaml(Chain("x", 3, 9), "f").ok());
  EXPECT_NE(Parsed(Chain("x", 30, 9)).find("too large"), std::string::npos);
  EXPECT_NE(Parsed(Chain(std::string(100'000, 'x'), 2, 9)).find("too large"), std::string::npos);
  EXPECT_NE(Parsed(Chain("x", 100, 1)).find("nested over"), std::string::npos);
}

TEST(Node, ReadsNumbersAsPeopleWriteThem) {
  EXPECT_EQ(*Node::Text("1e3").AsInt(), 1000);
  EXPECT_EQ(*Node::Text("10_000").AsInt(), 10000);
  EXPECT_EQ(*Node::Text("010").AsInt(), 10);
  EXPECT_EQ(*Node::Text("9007199254740993").AsInt(), 9007199254740993);
  EXPECT_EQ(*Node::Text("2/3").AsReal(), 2.0 / 3);
  EXPECT_EQ(*Node::Real(0.1 + 0.2).AsReal(), 0.1 + 0.2);
  for (const char* text : {"1.5", "1e30", "_1", "1,000", "0x10", "", "true"}) {
    EXPECT_FALSE(Node::Text(text).AsInt().ok()) << text;
  }
  for (const char* text : {".nan", "nan", ".inf", "inf", "1e999", "1/0", "0,5", "1/2/3"}) {
    EXPECT_FALSE(Node::Text(text).AsReal().ok()) << text;
  }
}

constexpr OptionSpec kSpecs[] = {
    {"experts", OptionType::kInt, "4", "", 2, 64},
    {"rates", OptionType::kRealList, "[0.5]"},
    {.name = "mode", .type = OptionType::kText, .choices = "soft|hard"},
    {"bias", OptionType::kBool, "true"},
};

absl::StatusOr<Options> Read(std::string_view yaml) {
  return Options::Parse(*ParseYaml(yaml, "f"), kSpecs, "router");
}

TEST(Options, FillsDefaultsAndSpellsValuesOneWay) {
  const Options options = *Read("{bias: No, rates: 1/4}");
  EXPECT_EQ(options.Int("experts"), 4);
  EXPECT_EQ(options.Reals("rates"), std::vector{0.25});
  EXPECT_FALSE(options.Bool("bias"));
  EXPECT_FALSE(options.Has("mode"));
  EXPECT_EQ(ToJson(options.values()), *Json::Parse(R"({"experts":4,"rates":[0.25],"bias":false})"));
}

TEST(Options, IdentifyRunsOnlyAwayFromTheirDefaults) {
  const OptionSpec specs[] = {{"old", OptionType::kInt, "1"},
                              {.name = "new", .type = OptionType::kReal, .fallback = "0.5"}};
  const auto identity = [&](const char* yaml) {
    return ToJson(Options::Parse(*ParseYaml(yaml, "f"), specs, "part")->IdentifyingValues())
        .Compact();
  };
  EXPECT_EQ(identity("{}"), "{}");
  EXPECT_EQ(identity("{new: 1/2}"), "{}");
  EXPECT_EQ(identity("{new: 0.25}"), R"({"new":0.25})");
}

TEST(Options, RefusesBadValuesAtTheirLine) {
  const std::pair<const char*, const char*> cases[] = {
      {"\nexprets: 3", "f:2: unknown router option 'exprets'; did you mean 'experts'?"},
      {"experts: 1", "f:1: experts must be at least 2, but found 1"},
      {"experts: 65", "f:1: experts must be at most 64, but found 65"},
      {"experts:", "f:1: experts must be a whole number, but found nothing"},
      {"mode: sotf", "f:1: unknown mode 'sotf'; did you mean 'soft'?"},
      {"rates:\n- 1\n- x", "f:3: rates must be a finite number, but found 'x'"},
  };
  for (const auto& [yaml, message] : cases) EXPECT_EQ(Read(yaml).status().message(), message);
}

TEST(OptionsDeathTest, ReadingAnotherTypeIsAProgrammersError) {
  EXPECT_DEATH(Read("")->Real("experts"), "another type");
}

}  // namespace
}  // namespace ablate
