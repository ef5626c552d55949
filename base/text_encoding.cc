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
#include "absl/strings/strip.h"

namespace ablate {
namespace {

constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
constexpr size_t kNowhere = std::string_view::npos;

absl::Status ErrorAt(int64_t line, std::string_view file, std::string_view cause) {
  return absl::InvalidArgumentError(
      absl::StrCat(file, ":", line, ": ", cause, "; save the file as UTF-8 text"));
}

absl::Status ErrorAfter(std::string_view before, std::string_view file, std::string_view cause) {
  return ErrorAt(std::ranges::count(before, '\n') + 1, file, cause);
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

// Gives `sink` the text in UTF-8, until it returns false.
absl::Status Convert(std::string_view bytes, const std::string& encoding, std::string_view file,
                     absl::FunctionRef<bool(std::string_view)> sink) {
  constexpr size_t kBlockBytes = 1 << 16;
  if (encoding.empty()) {
    for (size_t at = 0; at < bytes.size() && sink(bytes.substr(at, kBlockBytes));)
      at += kBlockBytes;
    return absl::OkStatus();
  }
  UErrorCode error = U_ZERO_ERROR;
  const icu::LocalUConverterPointer from(ucnv_open(encoding.c_str(), &error));
  const icu::LocalUConverterPointer to(ucnv_open("UTF-8", &error));
  ucnv_setToUCallBack(from.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &error);
  int64_t line = 1;
  std::array<char, kBlockBytes> block;
  std::array<UChar, 1 << 10> pivot;
  UChar* pivot_source = pivot.data();
  UChar* pivot_target = pivot.data();
  for (const char *input = bytes.data(), *end = input + bytes.size(); U_SUCCESS(error);) {
    char* output = block.data();
    const char* limit = input + std::min<size_t>(end - input, 1 << 30);  // ICU counts in 32 bits
    ucnv_convertEx(to.getAlias(), from.getAlias(), &output, block.end(), &input, limit,
                   pivot.data(), &pivot_source, &pivot_target, pivot.end(), false, limit == end,
                   &error);
    line += std::count(block.data(), output, '\n');
    if (!sink({block.data(), output}) || (U_SUCCESS(error) && limit == end)) {
      return absl::OkStatus();
    }
    if (error == U_BUFFER_OVERFLOW_ERROR) error = U_ZERO_ERROR;
  }
  line += std::count(pivot_source, pivot_target, u'\n');  // read, but not yet written
  return ErrorAt(line, file, absl::StrCat("neither UTF-8 nor valid ", encoding));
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

}  // namespace

absl::StatusOr<std::string> DecodeInBlocks(std::string_view bytes, std::string_view file,
                                           absl::FunctionRef<void(std::string_view)> sink) {
  ABSL_ASSIGN_OR_RETURN(const std::string_view detected, DetectEncoding(bytes, file));
  std::string encoding(detected);
  // A carriage return alone ends a line only in a file with no line feed.
  bool has_line_feed = false;
  ABSL_RETURN_IF_ERROR(Convert(bytes, encoding, file, [&](std::string_view block) {
    has_line_feed = block.find('\n') != kNowhere;
    return !has_line_feed;
  }));

  std::string lines;
  size_t returns = 0;  // held back until it is known whether a line feed follows
  int64_t line = 1;
  bool binary = false;
  bool first = true;
  ABSL_RETURN_IF_ERROR(Convert(bytes, encoding, file, [&](std::string_view block) {
    if (std::exchange(first, false)) absl::ConsumePrefix(&block, kUtf8Mark);
    binary = block.find('\0') != kNowhere;
    block = block.substr(0, block.find('\0'));
    lines.clear();
    while (!block.empty()) {
      const std::string_view run = block.substr(0, block.find('\r'));
      block.remove_prefix(run.size());
      if (!run.empty()) {
        if (!run.starts_with('\n')) lines.append(returns, '\r');
        returns = 0;
        lines += run;
      }
      if (!absl::ConsumePrefix(&block, "\r")) break;
      if (has_line_feed) {
        ++returns;
      } else {
        lines += '\n';
      }
    }
    line += std::ranges::count(lines, '\n');
    sink(lines);
    return !binary;
  }));
  if (binary) return ErrorAt(line, file, "binary data (a zero byte)");
  sink(std::string(returns, '\r'));
  return encoding;
}

absl::StatusOr<DecodedText> DecodeText(std::string bytes, std::string_view file) {
  const std::string original = std::move(bytes);
  DecodedText decoded;
  ABSL_ASSIGN_OR_RETURN(
      decoded.converted_from,
      DecodeInBlocks(original, file, [&](std::string_view block) { decoded.text += block; }));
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
