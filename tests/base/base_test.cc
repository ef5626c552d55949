#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "base/files.h"
#include "base/names.h"
#include "base/random.h"
#include "base/sha256.h"

namespace ablate {
namespace {

TEST(Files, WritesIntoNewFoldersAndReadsBack) {
  const std::string path = testing::TempDir() + "/new/folder/file";
  const std::string content("a\0b", 3);
  ASSERT_TRUE(WriteFileAtomically(path, "old").ok());
  ASSERT_TRUE(WriteFileAtomically(path, content).ok());
  EXPECT_EQ(*ReadFile(path), content);
  EXPECT_FALSE(WriteFileAtomically(path + "/below_a_file", "x").ok());
}

TEST(Files, ErrorNamesThePath) {
  EXPECT_EQ(ReadFile("/no/such").status().message(), "/no/such: No such file or directory");
}

TEST(Sha256, MatchesThePublishedVector) {
  EXPECT_EQ(Sha256("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

TEST(UnknownName, SuggestsTheNearestAndListsWhenNoneIsNear) {
  const std::vector<std::string> valid = {"rope", "alibi"};
  EXPECT_EQ(UnknownName("variant", "rpoe", valid), "unknown variant 'rpoe'; did you mean 'rope'?");
  EXPECT_EQ(UnknownName("variant", "xyz", valid), "unknown variant 'xyz' (valid: rope, alibi)");
  std::vector<std::string> many(40, "batch");
  many.emplace_back("learning_rate");
  EXPECT_EQ(UnknownName("key", "device", many), "unknown key 'device'");
  EXPECT_EQ(UnknownName("key", "rate", many),
            "unknown key 'rate' (with that in their name: learning_rate)");
}

TEST(Random, ForksIgnoreEarlierDrawsAndDifferByName) {
  Random used(7);
  used.Bits();
  EXPECT_EQ(used.Fork("a").Bits(), Random(7).Fork("a").Bits());
  EXPECT_NE(used.Fork("a").Bits(), used.Fork("b").Bits());
  EXPECT_NE(Random(1).Fork(2).Bits(), Random(2).Fork(1).Bits());
}

TEST(Random, NormalHasUnitMoments) {
  Random random(1);
  constexpr int kDraws = 100'000;
  double sum = 0;
  double squares = 0;
  for (int i = 0; i < kDraws; ++i) {
    const double x = random.Normal();
    sum += x;
    squares += x * x;
  }
  EXPECT_NEAR(sum / kDraws, 0, 0.015);
  EXPECT_NEAR(squares / kDraws, 1, 0.02);
}

}  // namespace
}  // namespace ablate
