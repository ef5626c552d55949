#include "tasks/tokenizers/tokenizer.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>

#include "tasks/data/cache/cache.h"
#include "tests/tasks/support.h"

namespace ablate {
namespace {

TEST(TokenizerTest, IsLosslessAndOrdersIdsByFrequency) {
  const std::string odd = "\n  two  spaces,\ta tab \n\n漢字 it's\n";
  const std::string text = odd + MadeUpProse(300) + odd + odd;
  for (const std::string kind : {"bytes", "characters", "words", "sentencepiece"}) {
    const auto tokenizer = *Tokenizer::Fit({.kind = kind, .vocabulary = 400}, text + text);
    const Tokens tokens = tokenizer->Encode(text + text);
    EXPECT_EQ(tokenizer->Decode(tokens), text + text) << kind;
    EXPECT_LE(tokenizer->size(), 400);
    std::vector<int> counts(tokenizer->size());
    for (const int32_t token : tokens) ++counts.at(token);
    EXPECT_TRUE(std::is_sorted(counts.rbegin(), counts.rend() - tokenizer->reserved())) << kind;
    EXPECT_GE(std::ranges::min(tokens), tokenizer->reserved());
    for (const size_t count : {1, 7, 300}) {
      EXPECT_EQ(tokenizer->EncodeFrom(text, 0, count),
                Tokens(tokens.begin(), tokens.begin() + count));
    }
  }
}

TEST(TokenizerTest, RareAndUnseenWordsAreUnknown) {
  const std::string text = "b a, c a, b a once";
  EXPECT_EQ((*Tokenizer::Fit({.kind = "words", .vocabulary = 99}, text))->Encode("a b, once new"),
            (Tokens{4, 5, 6, kUnknownToken, kUnknownToken}));
  EXPECT_EQ((*Tokenizer::Fit({.kind = "words", .vocabulary = 5}, text))->Encode("a b"),
            (Tokens{4, kUnknownToken}));
}

TEST(TokenizerTest, SentencePieceIsQuietRepeatableAndKnowsAllText) {
  const std::string text = MadeUpProse(400, 7);
  const TokenizerSpec spec = {.kind = "sentencepiece", .vocabulary = 300};
  testing::internal::CaptureStderr();
  const auto fitted = *Tokenizer::Fit(spec, text);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_LT(fitted->Encode(text).size(), text.size() / 2);
  EXPECT_EQ(fitted->Decode(fitted->Encode("Привет 😀")), "Привет 😀");

  EXPECT_EQ((*Tokenizer::Fit(spec, text))->Encode(text), fitted->Encode(text)) << "from the cache";
  ASSERT_GT(std::filesystem::remove_all(EntriesFolder() + "/pinned"), 1);
  EXPECT_EQ((*Tokenizer::Fit(spec, text))->Encode(text), fitted->Encode(text)) << "fitted again";
  EXPECT_SAYS(Tokenizer::Fit({.kind = "sentencepiece", .vocabulary = 100}, text).status().message(),
              "a larger `vocabulary`");
}

}  // namespace
}  // namespace ablate
