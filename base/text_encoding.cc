#include "base/text_encoding.h"

#include <unicode/ucnv.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace ablate {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

icu::LocalUConverterPointer OpenConverter(const std::string& encoding, UErrorCode& error) {
  icu::LocalUConverterPointer converter(ucnv_open(encoding.c_str(), &error));
  ucnv_setToUCallBack(converter.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                      &error);
  return converter;
}

// Gives `sink` the text in UTF-8, until it returns false. Returns why it cannot go on, or nothing.
std::string Convert(std::string_view bytes, std::string_view stated,
                    absl::FunctionRef<bool(std::string_view)> sink) {
  UErrorCode error = U_ZERO_ERROR;
  int32_t mark = 0;
  const std::string start(bytes.substr(0, 4));
  const char* marked = ucnv_detectUnicodeSignature(start.data(), start.size(), &mark, &error);
  if (bytes.starts_with('+')) mark = 0;  // that of UTF-7 is plain text
  error = U_ZERO_ERROR;
  const std::string encoding(mark > 0 ? marked : stated.empty() ? "UTF-8" : stated);
  const icu::LocalUConverterPointer from = OpenConverter(encoding, error);
  const icu::LocalUConverterPointer to = OpenConverter("UTF-8", error);
  if (U_FAILURE(error)) return absl::StrCat("unknown encoding '", encoding, "'");
  if (const UConverterType type = ucnv_getType(from.getAlias());
      !bytes.empty() && (type == UCNV_UTF16 || type == UCNV_UTF32)) {
    return absl::StrCat("with no byte order mark, ", encoding,
                        " needs 'le' or 'be' after its name");
  }
  std::array<char, 1 << 16> block;
  std::array<UChar, 1 << 10> pivot;
  UChar* pivot_source = pivot.data();
  UChar* pivot_target = pivot.data();
  for (const char *input = bytes.data() + mark, *end = bytes.data() + bytes.size();
       !bytes.empty();) {
    char* output = block.data();
    const char* limit = input + std::min<size_t>(end - input, 1 << 30);  // ICU counts in 32 bits
    error = U_ZERO_ERROR;
    ucnv_convertEx(to.getAlias(), from.getAlias(), &output, block.end(), &input, limit,
                   pivot.data(), &pivot_source, &pivot_target, pivot.end(), false, limit == end,
                   &error);
    if (!sink({block.data(), output}) || (U_SUCCESS(error) && limit == end)) break;
    if (U_SUCCESS(error) || error == U_BUFFER_OVERFLOW_ERROR) continue;
    sink(std::string(std::count(pivot_source, pivot_target, u'\n'), '\n'));  // not yet written
    return absl::StrCat("this line is not ", encoding);
  }
  return "";
}

}  // namespace

absl::Status DecodeInBlocks(std::string_view bytes, std::string_view file,
                            std::string_view encoding, std::string_view remedy,
                            absl::FunctionRef<void(std::string_view)> sink) {
  // A carriage return alone ends a line only in a file with no line feed.
  bool has_line_feed = false;
  Convert(bytes, encoding, [&](std::string_view block) {
    has_line_feed = block.find('\n') != kNowhere;
    return !has_line_feed;
  });

  std::string lines;
  size_t returns = 0;  // held back until it is known whether a line feed follows
  int64_t line = 1;
  bool binary = false;
  std::string fault = Convert(bytes, encoding, [&](std::string_view block) {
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
  });
  if (binary) fault = "a zero byte, as in binary data or in UTF-16 with no byte order mark";
  if (!fault.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(file, ":", line, ": ", fault, "; ", remedy));
  }
  sink(std::string(returns, '\r'));
  return absl::OkStatus();
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): so that the bytes go once they are read
absl::StatusOr<std::string> DecodeText(std::string bytes, std::string_view file,
                                       std::string_view encoding, std::string_view remedy) {
  std::string text;
  ABSL_RETURN_IF_ERROR(DecodeInBlocks(bytes, file, encoding, remedy,
                                      [&](std::string_view block) { text += block; }));
  return text;
}

bool IsEncoding(const std::string& name) {
  UErrorCode error = U_ZERO_ERROR;
  return !name.empty() && OpenConverter(name, error).isValid();
}

bool IsUtf8(std::string_view bytes) {
  while (true) {
    bytes = {std::ranges::find_if(bytes, [](char c) { return (c & 0x80) != 0; }), bytes.end()};
    if (bytes.empty()) return true;
    if (TakeCodePoint(bytes) < 0) return false;
  }
}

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
