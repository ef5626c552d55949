#include "base/text/unicode.h"

#include <unicode/bytestream.h>
#include <unicode/casemap.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <cstdint>

#include "absl/log/check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "base/text_encoding.h"

namespace ablate {
namespace {

// ICU counts in 32 bits. A block ends before an ASCII character, which composes with none before.
icu::StringPiece TakeBlock(std::string_view& text) {
  size_t size = std::min<size_t>(text.size(), 1 << 20);
  while (size < text.size() && size < 1 << 30 && !absl::ascii_isascii(text[size])) ++size;
  const std::string_view block = text.substr(0, CharacterBoundary(text, size));
  text.remove_prefix(block.size());
  return {block.data(), static_cast<int32_t>(block.size())};
}

const icu::Normalizer2& Composer() {
  UErrorCode error = U_ZERO_ERROR;
  const icu::Normalizer2* composer = icu::Normalizer2::getNFCInstance(error);
  CHECK(U_SUCCESS(error)) << u_errorName(error);
  return *composer;
}

}  // namespace

bool HasComposedAccents(std::string_view text) {
  UErrorCode error = U_ZERO_ERROR;
  while (!text.empty()) {
    if (!Composer().isNormalizedUTF8(TakeBlock(text), error)) return false;
  }
  return true;
}

std::string ComposeAccents(std::string text) {
  if (HasComposedAccents(text)) return text;
  std::string composed;
  composed.reserve(text.size());
  icu::StringByteSink<std::string> sink(&composed);
  UErrorCode error = U_ZERO_ERROR;
  for (std::string_view rest = text; !rest.empty();) {
    Composer().normalizeUTF8(0, TakeBlock(rest), sink, nullptr, error);
  }
  CHECK(U_SUCCESS(error)) << u_errorName(error);
  return composed;
}

std::string LowerCase(std::string_view text) {
  std::string lower;
  icu::StringByteSink<std::string> sink(&lower);
  UErrorCode error = U_ZERO_ERROR;
  while (!text.empty()) icu::CaseMap::utf8ToLower("", 0, TakeBlock(text), sink, nullptr, error);
  CHECK(U_SUCCESS(error)) << u_errorName(error);
  return lower;
}

int32_t FoldCharacter(int32_t code) {
  if (code < 0 || u_isspace(code) || code == U'\u200B' || code == U'\uFEFF') return 0;
  if (code == U'‘' || code == U'’') return '\'';
  if (code == U'“' || code == U'”') return '"';
  return u_foldCase(code, U_FOLD_CASE_DEFAULT);
}

std::string FoldText(std::string_view text) {
  std::string folded(2 * text.size(), '\0');  // no character grows by more
  char* bytes = folded.data();
  size_t size = 0;
  while (!text.empty()) {
    if (const char c = text.front(); c >= ' ') {  // most characters, and far faster
      bytes[size] = absl::ascii_tolower(c);
      size += c == ' ' ? 0 : 1;
      text.remove_prefix(1);
    } else if (const int32_t code = FoldCharacter(TakeCodePoint(text))) {
      // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): inside ICU's macro
      U8_APPEND_UNSAFE(bytes, size, code);
    }
  }
  folded.resize(size);
  return folded;
}

bool StartsWithWordCharacter(std::string_view text) {
  if (text.empty()) return false;
  if (absl::ascii_isascii(text.front())) return absl::ascii_isalnum(text.front()) || text[0] == '_';
  const UChar32 character = TakeCodePoint(text);
  return (U_GET_GC_MASK(character) & (U_GC_L_MASK | U_GC_N_MASK | U_GC_M_MASK)) != 0 &&
         !u_hasBinaryProperty(character, UCHAR_IDEOGRAPHIC);
}

Letter FirstLetter(std::string_view text) {
  if (text.empty()) return Letter::kNone;
  if (absl::ascii_isalpha(text.front())) return Letter::kAscii;
  const UChar32 character = TakeCodePoint(text);
  if ((U_GET_GC_MASK(character) & U_GC_M_MASK) != 0) return Letter::kMark;
  if ((U_GET_GC_MASK(character) & U_GC_L_MASK) == 0) return Letter::kNone;
  const int32_t rule = u_getIntPropertyValue(character, UCHAR_LINE_BREAK);
  return rule == U_LB_IDEOGRAPHIC || rule == U_LB_COMPLEX_CONTEXT ||
                 rule == U_LB_CONDITIONAL_JAPANESE_STARTER
             ? Letter::kUnspaced
             : Letter::kOther;
}

std::vector<std::string_view> SplitAtSpaces(std::string_view text) {
  std::vector<std::string_view> words;
  const char* start = text.data();
  while (!text.empty()) {
    const char* here = text.data();
    if (absl::ascii_isgraph(*here)) {  // most characters, and far faster
      text.remove_prefix(1);
      continue;
    }
    if (!u_isspace(TakeCodePoint(text))) continue;
    if (here != start) words.emplace_back(start, here);
    start = text.data();
  }
  if (text.data() != start) words.emplace_back(start, text.data());
  return words;
}

std::string CleanValue(std::string_view text) {
  return ComposeAccents(absl::StrJoin(SplitAtSpaces(text), " "));
}

}  // namespace ablate
