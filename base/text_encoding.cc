#include "base/text_encoding.h"

#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"

namespace ablate {
namespace {

constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
constexpr size_t kNowhere = std::string_view::npos;

absl::Status ErrorAfter(std::string_view before, std::string_view file, std::string_view cause) {
  return absl::InvalidArgumentError(absl::StrCat(file, ":", std::ranges::count(before, '\n') + 1,
                                                 ": ", cause, "; save the file as UTF-8 text"));
}

// The length of the part that is valid.
size_t Utf8Prefix(std::string_view bytes) {
  std::string_view rest = bytes;
  while (!rest.empty()) {
    rest = {std::ranges::find_if(rest, [](char c) { return (c & 0x80) != 0; }), rest.end()};
    if (const size_t left = rest.size(); left > 0 && TakeCodePoint(rest) < 0) {
      return bytes.size() - left;
    }
  }
  return bytes.size();
}

bool IsWide(std::string_view name) {
  return name.starts_with("UTF-16") || name.starts_with("UTF-32");
}

// UTF-16 or UTF-32, if ICU finds a byte order mark, or such text where the first zero byte stands.
std::string_view WideEncoding(std::string_view bytes) {
  constexpr int32_t kMinConfidence = 30;  // one stray zero byte scores 20
  UErrorCode error = U_ZERO_ERROR;
  bytes = bytes.substr(0, 4096);
  const char* name = ucnv_detectUnicodeSignature(bytes.data(), bytes.size(), nullptr, &error);
  if (const size_t zero = bytes.find('\0'); name == nullptr && zero != kNowhere) {
    bytes.remove_prefix(zero / 4 * 4);
    const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&error));
    ucsdet_setText(detector.getAlias(), bytes.data(), bytes.size(), &error);
    int32_t count = 0;
    const UCharsetMatch** matches = ucsdet_detectAll(detector.getAlias(), &count, &error);
    for (const UCharsetMatch* match : std::span(matches, count)) {
      const std::string_view guess = ucsdet_getName(match, &error);
      if (IsWide(guess) && ucsdet_getConfidence(match, &error) >= kMinConfidence) return guess;
    }
  }
  return name != nullptr && IsWide(name) ? name : "";
}

absl::StatusOr<std::string> Convert(std::string_view bytes, const std::string& encoding,
                                    std::string_view file) {
  UErrorCode error = U_ZERO_ERROR;
  const icu::LocalUConverterPointer from(ucnv_open(encoding.c_str(), &error));
  const icu::LocalUConverterPointer to(ucnv_open("UTF-8", &error));
  ucnv_setToUCallBack(from.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &error);
  std::string text;
  std::array<char, 1 << 16> block;
  std::array<UChar, 1 << 10> pivot;
  UChar* pivot_source = pivot.data();
  UChar* pivot_target = pivot.data();
  for (const char *input = bytes.data(), *end = input + bytes.size(); U_SUCCESS(error);) {
    char* output = block.data();
    const char* limit = input + std::min<size_t>(end - input, 1 << 30);  // ICU counts in 32 bits
    ucnv_convertEx(to.getAlias(), from.getAlias(), &output, block.end(), &input, limit,
                   pivot.data(), &pivot_source, &pivot_target, pivot.end(), false, limit == end,
                   &error);
    text.append(block.data(), output);
    if (U_SUCCESS(error) && limit == end) return text;
    if (error == U_BUFFER_OVERFLOW_ERROR) error = U_ZERO_ERROR;
  }
  text.append(std::count(pivot_source, pivot_target, u'\n'), '\n');  // read, but not yet written
  return ErrorAfter(text, file, absl::StrCat("neither UTF-8 nor valid ", encoding));
}

// Empty for UTF-8.
absl::StatusOr<std::string_view> DetectEncoding(std::string_view bytes, std::string_view file) {
  if (const std::string_view wide = WideEncoding(bytes); !wide.empty()) return wide;
  const size_t first_stray = Utf8Prefix(bytes);
  if (first_stray == bytes.size()) return "";
  int64_t balance = 0;  // Windows-1252 text looks like UTF-8 only by rare accident
  for (std::string_view rest = bytes; !rest.empty();) {
    const int32_t code = TakeCodePoint(rest);
    balance += code < 0 ? -1 : code < 0x80 ? 0 : 10;
  }
  if (balance >= 0) {
    return ErrorAfter(bytes.substr(0, first_stray), file,
                      "a byte that is not UTF-8, in a file that otherwise is");
  }
  const size_t unassigned = bytes.find_first_of("\x81\x8D\x8F\x90\x9D");  // which ICU lets pass
  if (unassigned == kNowhere) return "Windows-1252";
  return ErrorAfter(bytes.substr(0, unassigned), file, "neither UTF-8 nor valid Windows-1252");
}

// A carriage return alone ends a line only in a file with no line feed.
void UnifyLineEnds(std::string& text) {
  size_t kept = text.find('\r');
  if (kept == kNowhere) return;
  if (text.find('\n') == kNowhere) {
    std::ranges::replace(text, '\r', '\n');
    return;
  }
  for (size_t i = kept; i < text.size(); ++i) {
    while (text[i] == '\n' && kept > 0 && text[kept - 1] == '\r') --kept;
    text[kept++] = text[i];
  }
  text.resize(kept);
}

}  // namespace

absl::StatusOr<DecodedText> DecodeText(std::string bytes, std::string_view file) {
  ABSL_ASSIGN_OR_RETURN(const std::string_view encoding, DetectEncoding(bytes, file));
  DecodedText decoded = {.text = std::move(bytes), .converted_from = std::string(encoding)};
  std::string& text = decoded.text;
  if (!encoding.empty()) {
    ABSL_ASSIGN_OR_RETURN(text, Convert(text, decoded.converted_from, file));
  }
  if (text.starts_with(kUtf8Mark)) text.erase(0, kUtf8Mark.size());
  UnifyLineEnds(text);
  if (const size_t zero = text.find('\0'); zero != kNowhere) {
    return ErrorAfter(std::string_view(text).substr(0, zero), file, "binary data (a zero byte)");
  }
  return decoded;
}

bool IsUtf8(std::string_view bytes) { return Utf8Prefix(bytes) == bytes.size(); }

int32_t TakeCodePoint(std::string_view& text) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  const auto available = static_cast<int32_t>(std::min<size_t>(text.size(), U8_MAX_LENGTH));
  int32_t size = 0;
  UChar32 code = 0;
  // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): inside ICU's macro
  U8_NEXT(bytes, size, available, code);
  text.remove_prefix(size);
  return code;
}

}  // namespace ablate
