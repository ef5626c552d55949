#include "tasks/text/token_losses.h"
#include "gtest/gtest.h"

namespace ablate {
namespace {

TEST(TokenLosses, AreAveragedByPlaceAndOverRepeatedPairs) {
  // In 7 8 7 8 7 9, the second 8 and the third 7 complete pairs that came before.
  const std::vector<TokenExample> examples = {
      {.input = {7, 8, 7, 8, 7}, .targets = {8, 7, 8, 7, 9}}, {.input = {7, 8}, .targets = {8, 8}}};
  const std::vector<ExampleOutcome> outcomes = {{.losses = {1, 2, 4, 8, 16}}, {.losses = {3, 6}}};
  EXPECT_EQ(LossOnRepeats(examples, outcomes), 6);
  EXPECT_EQ(LossOnRepeats(std::span(examples).last(1), std::span(outcomes).last(1)), std::nullopt);
  EXPECT_EQ(LossByPosition(outcomes).InStretches(2),
            (std::map<int64_t, double>{{2, 3}, {4, 6}, {5, 16}}));
}

}  // namespace

}  // namespace ablate
