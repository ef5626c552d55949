#include "base/text_encoding.h"

#include <string>
#include <utility>

#include "gtest/gtest.h"

namespace ablate {
namespace {

using std::string_literals::operator""s;

TEST(DecodeText, ReadsEveryCommonFormAsTheSameText) {
  const std::pair<std::string, std::string> forms[] = {
      {"é €\nb\n", ""},
      {"\xEF\xBB\xBFé €\r\nb\r\n", ""},
      {"é €\r\r\nb\n", ""},
      {"é €\rb\r", ""},
      {"\xE9 \x80\r\nb\r\n", "Windows-1252"},
      {"\xFF\xFE\xE9\0 \0\xAC\x20\r\0\n\0b\0\n\0"s, "UTF-16LE"},
      {"\xE9\0 \0\xAC\x20\n\0b\0\n\0"s, "UTF-16LE"},
      {"\xFE\xFF\0\xE9\0 \x20\xAC\0\n\0b\0\n"s, "UTF-16BE"},
      {"\xFF\xFE\0\0\xE9\0\0\0 \0\0\0\xAC\x20\0\0\n\0\0\0b\0\0\0\n\0\0\0"s, "UTF-32LE"},
  };
  for (const auto& [bytes, encoding] : forms) {
    const auto decoded = DecodeText(bytes, "f");
    ASSERT_TRUE(decoded.ok()) << decoded.status();
    EXPECT_EQ(decoded->text, "é €\nb\n") << encoding;
    EXPECT_EQ(decoded->converted_from, encoding);
  }
}

TEST(DecodeText, JoinsALineEndThatTwoBlocksShare) {
  for (size_t size = 65'533; size < 65'538; ++size) {
    const std::string line(size, 'a');
    EXPECT_EQ(DecodeText(line + "\r\r\nb\rc\r", "f")->text, line + "\nb\rc\r");
  }
}

TEST(DecodeText, ConvertsMoreThanOneBlock) {
  EXPECT_EQ(DecodeText(std::string(100'000, '\x80'), "f")->text.size(), 300'000);
}

TEST(DecodeText, NamesTheLineOfDamage) {
  for (const std::string& bytes : {"é\n\xE9\n"s, "a long line of text\n\0 and more text"s,
                                   "a\n\x81"s, "\xFF\xFE\n\0\x00\xD8z\0"s, "\xFF\xFE\n\0z"s}) {
    EXPECT_TRUE(DecodeText(bytes, "f").status().message().starts_with("f:2: ")) << bytes;
  }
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
