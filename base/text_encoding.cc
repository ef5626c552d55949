#include "base/text_encoding.h"

#include <unicode/utf8.h>

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"

namespace ablate {
namespace {

using std::string_view_literals::operator""sv;

constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
constexpr size_t kNowhere = std::string_view::npos;

absl::Status ErrorAfter(std::string_view before, std::string_view file, std::string_view cause) {
  return absl::InvalidArgumentError(absl::StrCat(file, ":", std::ranges::count(before, '\n') + 1,
                                                 ": ", cause, "; save the file as UTF-8 text"));
}

// The length of the multi-byte UTF-8 character that `bytes` starts with, or 0 (RFC 3629).
size_t CharacterLength(std::string_view bytes) {
  const auto at = [bytes](size_t i) { return static_cast<uint8_t>(bytes[i]); };
  const uint8_t lead = at(0);
  const size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (lead < 0xC2 || lead > 0xF4 || bytes.size() < length) return 0;
  const uint8_t least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  const uint8_t most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  if (at(1) < least || at(1) > most) return 0;
  for (size_t i = 2; i < length; ++i) {
    if ((at(i) & 0xC0) != 0x80) return 0;
  }
  return length;
}

struct Utf8Census {
  size_t characters = 0;  // of several bytes
  size_t stray_bytes = 0;
  size_t first_stray = kNowhere;
};

Utf8Census CountUtf8(std::string_view bytes) {
  Utf8Census census;
  for (size_t i = 0; i < bytes.size();) {
    if (uint64_t word = 0; i + sizeof word <= bytes.size()) {
      std::memcpy(&word, &bytes[i], sizeof word);
      if ((word & 0x8080808080808080) == 0) {
        i += sizeof word;
        continue;
      }
    }
    if (static_cast<uint8_t>(bytes[i]) < 0x80) {
      ++i;
    } else if (const size_t length = CharacterLength(bytes.substr(i))) {
      ++census.characters;
      i += length;
    } else {
      ++census.stray_bytes;
      census.first_stray = std::min(census.first_stray, i++);
    }
  }
  return census;
}

// Empty unless the bytes are UTF-16 or UTF-32.
std::string_view WideEncoding(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE\0\0"sv)) return "UTF-32LE";
  if (bytes.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32BE";
  if (bytes.starts_with("\xFF\xFE")) return "UTF-16LE";
  if (bytes.starts_with("\xFE\xFF")) return "UTF-16BE";

  // With no mark, UTF-16 shows in the zero half of its ASCII characters.
  const std::string_view sample = bytes.substr(0, 4096);
  std::array<size_t, 2> zeros = {};
  for (size_t i = 0; i < sample.size(); ++i) zeros[i % 2] += sample[i] == '\0';
  const auto [few, many] = std::minmax(zeros[0], zeros[1]);
  if (bytes.size() % 2 != 0 || 8 * many <= sample.size() || 16 * few > many) return "";
  return zeros[1] > zeros[0] ? "UTF-16LE" : "UTF-16BE";
}

absl::StatusOr<std::string> Convert(std::string bytes, const std::string& encoding,
                                    std::string_view file) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    return ErrorAfter("", file, absl::StrCat("this system's iconv cannot read ", encoding));
  }
  const absl::Cleanup closer = [converter] { iconv_close(converter); };

  std::string text;
  text.reserve(bytes.size() + bytes.size() / 8);
  std::array<char, 1 << 16> block;
  char* input = bytes.data();
  for (size_t unread = bytes.size(); unread > 0;) {
    char* output = block.data();
    size_t room = block.size();
    const bool failed =
        iconv(converter, &input, &unread, &output, &room) == SIZE_MAX && errno != E2BIG;
    text.append(block.data(), output);
    if (failed) return ErrorAfter(text, file, absl::StrCat("neither UTF-8 nor valid ", encoding));
  }
  return text;
}

// Empty for UTF-8.
absl::StatusOr<std::string_view> DetectEncoding(std::string_view bytes, std::string_view file) {
  if (const std::string_view wide = WideEncoding(bytes); !wide.empty()) return wide;
  const Utf8Census census = CountUtf8(bytes);
  if (census.stray_bytes == 0) return "";
  // Windows-1252 text looks like UTF-8 only by rare accident.
  if (10 * census.characters < census.stray_bytes) return "Windows-1252";
  return ErrorAfter(bytes.substr(0, census.first_stray), file,
                    "a byte that is not UTF-8, in a file that otherwise is");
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
    ABSL_ASSIGN_OR_RETURN(text, Convert(std::move(text), decoded.converted_from, file));
  }
  if (text.starts_with(kUtf8Mark)) text.erase(0, kUtf8Mark.size());
  UnifyLineEnds(text);
  if (const size_t zero = text.find('\0'); zero != kNowhere) {
    return ErrorAfter(std::string_view(text).substr(0, zero), file, "binary data (a zero byte)");
  }
  return decoded;
}

bool IsUtf8(std::string_view bytes) { return CountUtf8(bytes).stray_bytes == 0; }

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
