#include "base/text_encoding.h"

#include <string>
#include <tuple>
#include <utility>

#include "gtest/gtest.h"

namespace ablate {
namespace {

using std::string_literals::operator""s;

TEST(DecodeText, ReadsEveryCommonFormAsTheSameText) {
  const std::pair<std::string, std::string> forms[] = {
      {"é €\nb\n", ""},
      {"\xEF\xBB\xBFé €\r\nb\r\n", ""},
      {"\xEF\xBB\xBFé €\nb\n", "windows-1252"},  // the mark wins
      {"é €\r\r\nb\n", ""},
      {"é €\rb\r", ""},
      {"\xE9 \x80\r\nb\r\n", "Windows-1252"},
      {"\xFF\xFE\xE9\0 \0\xAC\x20\r\0\n\0b\0\n\0"s, ""},
      {"\xE9\0 \0\xAC\x20\n\0b\0\n\0"s, "utf-16le"},
      {"\xFE\xFF\0\xE9\0 \x20\xAC\0\n\0b\0\n"s, "utf-16"},
      {"\xFF\xFE\0\0\xE9\0\0\0 \0\0\0\xAC\x20\0\0\n\0\0\0b\0\0\0\n\0\0\0"s, ""},
  };
  for (const auto& [bytes, encoding] : forms) {
    EXPECT_EQ(DecodeText(bytes, "f", encoding).value(), "é €\nb\n") << bytes;
  }
  for (const char* plain : {"", "+/v8 is no mark"})
    EXPECT_EQ(DecodeText(plain, "f").value(), plain);
  EXPECT_EQ(DecodeText("\xEF\xBB\xBF", "f").value(), "");
}

// The bytes are those of Python's str.encode.
TEST(DecodeText, ReadsWhatIsNamedAndGuessesNothing) {
  const std::tuple<std::string, std::string, std::string> texts[] = {
      {"\xCF\xF0\xE8\xE2\xE5\xF2", "cp1251", "Привет"},
      {"\xBF\xF3\xB3\xE6", "iso-8859-2", "żółć"},
      {"\x93\xFA\x96\x7B", "shift_jis", "日本"},
  };
  for (const auto& [bytes, encoding, text] : texts) {
    EXPECT_EQ(DecodeText(bytes, "f", encoding).value(), text);
    EXPECT_EQ(DecodeText("a\n" + bytes, "f", "", "do this").status().message(),
              "f:2: this line is not UTF-8; do this");
  }
  EXPECT_FALSE(DecodeText("a\0b\0"s, "f").ok());
  EXPECT_FALSE(DecodeText("a\0b\0"s, "f", "utf-16").ok()) << "in which byte order?";
  EXPECT_FALSE(DecodeText("a", "f", "klingon").ok());
}

TEST(DecodeText, JoinsALineEndThatTwoBlocksShare) {
  for (size_t size = 65'533; size < 65'538; ++size) {
    const std::string line(size, 'a');
    EXPECT_EQ(DecodeText(line + "\r\r\nb\rc\r", "f").value(), line + "\nb\rc\r");
  }
}

TEST(DecodeText, ConvertsMoreThanOneBlock) {
  EXPECT_EQ(DecodeText(std::string(100'000, '\x80'), "f", "cp1252")->size(), 300'000);
}

TEST(DecodeText, NamesTheLineOfDamage) {
  for (const std::string& bytes : {"é\n\xE9\n"s, "a long line of text\n\0 and more text"s,
                                   "a\n\x81"s, "\xFF\xFE\n\0\x00\xD8z\0"s, "\xFF\xFE\n\0z"s}) {
    EXPECT_TRUE(DecodeText(bytes, "f").status().message().starts_with("f:2: ")) << bytes;
  }
  EXPECT_TRUE(DecodeText(std::string(99'999, '\n') + "\xE9\n\n", "f")
                  .status()
                  .message()
                  .starts_with("f:100000: "));
}

TEST(IsUtf8, RefusesOverlongSurrogateAndCutCharacters) {
  EXPECT_TRUE(IsUtf8("a é € 😀"));
  for (const char* bytes :
       {"\xC0\xAF", "\xE0\x80\xAF", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xE2\x82"}) {
    EXPECT_FALSE(IsUtf8(bytes));
  }
}

}  // namespace
}  // namespace ablate
