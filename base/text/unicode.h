#ifndef BASE_TEXT_UNICODE_H_
#define BASE_TEXT_UNICODE_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// All texts here are UTF-8.
namespace ablate {

// The start of the first character at or after `offset`, or the end of the text.
inline size_t CharacterBoundary(std::string_view text, size_t offset) {
  while (offset < text.size() && (text[offset] & 0xC0) == 0x80) ++offset;
  return offset < text.size() ? offset : text.size();
}

// Normalization form C.
bool HasComposedAccents(std::string_view text);
std::string ComposeAccents(std::string text);

std::string LowerCase(std::string_view text);

// One code point for those that differ only in letter case or in the curl of a quote; 0 for white
// space. Two texts that are the same but for those, and for their spacing, fold alike.
int32_t FoldCharacter(int32_t code);
std::string FoldText(std::string_view text);

// Whether `text` starts with a letter, a digit, a combining mark or an underscore. Ideographs do
// not count, as they are written without spaces.
bool StartsWithWordCharacter(std::string_view text);

// Of the character with which a text starts.
enum class Letter : uint8_t {
  kNone,
  kAscii,
  kUnspaced,  // of a script with no spaces between words: Chinese, Japanese, Thai and the like
  kOther,
  kMark,  // combines with the letter before it
};
Letter FirstLetter(std::string_view text);

// Splits at white space of any script, as Python's str.split() does.
std::vector<std::string_view> SplitAtSpaces(std::string_view text);

// One spelling for a cell's value: accents composed, ends trimmed, white space as single spaces.
std::string CleanValue(std::string_view text);

}  // namespace ablate

#endif  // BASE_TEXT_UNICODE_H_
