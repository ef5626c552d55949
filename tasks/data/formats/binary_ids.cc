#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/text_encoding.h"
#include "tasks/data/formats/readers.h"

namespace ablate {
namespace {

// Where a file's ids are, and how each is stored.
struct Layout {
  size_t offset = 0;
  size_t width = 2;
  bool is_signed = false;
  bool big_endian = false;
  int64_t promised = -1;  // how many, if a header says so
  int64_t row = 0;        // in a table of them, how many make a document

  int64_t At(std::string_view bytes, size_t index) const {
    uint64_t bits = 0;
    const char* start = bytes.data() + offset + index * width;
    for (size_t i = 0; i < width; ++i) {
      bits = bits << 8 | static_cast<uint8_t>(start[big_endian ? i : width - 1 - i]);
    }
    const size_t spare = 64 - 8 * width;
    return is_signed ? static_cast<int64_t>(bits << spare) >> spare : static_cast<int64_t>(bits);
  }
};

absl::Status Invalid(std::string_view cause) { return absl::InvalidArgumentError(cause); }

// What follows "'key':" in a Python dictionary.
std::string_view Entry(std::string_view dictionary, std::string_view key) {
  const size_t at = dictionary.find(absl::StrCat("'", key, "':"));
  if (at == std::string_view::npos) return "";
  return absl::StripLeadingAsciiWhitespace(dictionary.substr(at + key.size() + 3));
}

// A signature, a version, the header's size, and {'descr': '<u2', 'fortran_order': .., 'shape':
// ..}.
absl::StatusOr<Layout> NumpyLayout(std::string_view bytes) {
  if (bytes.size() < 12) return Invalid("the file ends within its .npy header");
  const Layout size_field{.offset = 8, .width = bytes[6] == 1 ? 2U : 4U};
  Layout layout{.offset = 8 + size_field.width + size_field.At(bytes, 0), .promised = 1};
  if (bytes.size() < layout.offset) return Invalid("the file ends within its .npy header");
  const std::string_view header = bytes.substr(0, layout.offset);
  const std::string_view type = Entry(header, "descr").substr(0, 5);
  if (type.size() < 5 || (type[2] != 'u' && type[2] != 'i') || type[4] != '\'' ||
      std::string_view("1248").find(type[3]) == std::string_view::npos) {
    return Invalid("its header gives a type that is not an integer, so it holds no token ids");
  }
  layout.big_endian = type[1] == '>';
  layout.is_signed = type[2] == 'i';
  layout.width = type[3] - '0';
  const std::string_view shape = absl::StripPrefix(Entry(header, "shape"), "(");
  const std::vector<std::string_view> sizes =
      absl::StrSplit(shape.substr(0, shape.find(')')), ',', absl::SkipWhitespace());
  for (const std::string_view size : sizes) {
    if (!absl::SimpleAtoi(size, &layout.row) || layout.row < 0 ||
        __builtin_mul_overflow(layout.promised, layout.row, &layout.promised)) {
      return Invalid("the shape in its header is malformed");
    }
  }
  if (sizes.size() < 2) layout.row = 0;
  if (sizes.size() > 1 && Entry(header, "fortran_order").starts_with("True")) {
    return Invalid("the array is in Fortran order; save numpy.ascontiguousarray of it");
  }
  return layout;
}

// Whether, read at `width`, every second number is tiny beside the others.
bool LooksHalved(std::string_view bytes, size_t width) {
  const Layout layout{.width = width};
  int64_t low = 0;
  int64_t high = 0;
  for (size_t i = 0; i + 1 < bytes.size() / width; i += 2) {
    low = std::max(low, layout.At(bytes, i));
    high = std::max(high, layout.At(bytes, i + 1));
  }
  return high == 0 ? low > 0 : high * 4096 < low;
}

bool LooksLikeFloats(std::string_view bytes) {
  float largest = 0;
  for (size_t i = 0; i < bytes.size() / 4; ++i) {
    const auto value = std::bit_cast<float>(static_cast<uint32_t>(Layout{.width = 4}.At(bytes, i)));
    if (value != std::floor(value)) return false;
    largest = std::max(largest, value);
  }
  return largest > 0;
}

// How often each value stands at each place of four bytes, over an even sample of a file.
class ByteShares {
 public:
  explicit ByteShares(std::string_view bytes) {
    const size_t stride = 4 * (bytes.size() >> 18 | 1);
    for (size_t at = 0; at + 4 <= bytes.size(); at += stride) {
      if (bytes.substr(at, 2) == bytes.substr(at + 2, 2)) continue;  // padding tells nothing
      for (size_t place = 0; place < 4; ++place) ++counts_[place][bytes[at + place] & 0xFF];
      ++groups_;
    }
  }

  // Why they are not those of little-endian uint16, or nothing. In that, places 0 and 2 are alike,
  // as are 1 and 3, and the low byte is the more various.
  std::string_view Oddity() const {
    if (groups_ < 64) return "";
    const auto unlike = [this](size_t a, size_t b) {
      return Match(a, a) > 4 * Match(b, b) || Match(b, b) > 4 * Match(a, a);
    };
    if (unlike(0, 2) || unlike(1, 3))
      return "every second uint16 is far less various than the others, as when wider ids are read "
             "in halves";
    if (Match(0, 0) > 2 * Match(1, 1))
      return "the second byte of each pair is the more various, as in big-endian ids";
    // Evenly spread bytes match once in 256, give or take 8 / groups of that.
    const double across = (Match(0, 1) + Match(0, 3) + Match(2, 1) + Match(2, 3)) / 4;
    if (256 * across > 1.2 + 32 / groups_ && across > 0.8 * std::max(Match(0, 2), Match(1, 3))) {
      return "both bytes of each uint16 have the same values, as when each byte is an id";
    }
    return "";
  }

 private:
  // The chance that a byte from place `a` equals one from place `b`.
  double Match(size_t a, size_t b) const {
    return std::inner_product(counts_[a].begin(), counts_[a].end(), counts_[b].begin(), 0.0) /
           (groups_ * groups_);
  }

  std::array<std::array<double, 256>, 4> counts_ = {};
  double groups_ = 0;
};

// A file with no header cannot say how its ids are stored, but a wrong guess shows.
absl::StatusOr<Layout> BareLayout(std::string_view bytes, const Reading& reading) {
  const DataFormat format = reading.format;
  if (format == DataFormat::kTokens8) return Layout{.width = 1};
  if (format == DataFormat::kTokens16) return Layout{};
  const Layout layout{.width = format == DataFormat::kTokens32 ? 4U : 2U};
  constexpr size_t kMinTelling = 64;
  const std::string_view start = bytes.substr(0, 1 << 16);
  if (start.size() < kMinTelling) return layout;
  if (LooksHalved(start, 4)) return Invalid("these look like 64-bit ids; save them as .npy");
  if (LooksLikeFloats(start)) return Invalid("these look like floats; save them as integers");
  if (format == DataFormat::kTokens32) return layout;
  if (const std::string_view advice = AdviceOnSignature(start); !advice.empty()) {
    return Invalid(advice);
  }
  if (std::ranges::none_of(start, [](char c) { return c >= 0 && c < '\t'; }) &&
      IsUtf8(start.substr(0, start.find_last_of(" \n")))) {
    return Invalid(
        "this is text, and `tokenizer: tokens` reads binary ids, .npy or lists in records; if each "
        "byte is an id, put `format: uint8` under `data`");
  }
  std::string_view oddity = reading.old_rules ? "" : ByteShares(bytes).Oddity();
  if (LooksHalved(start, 2))
    oddity = "every second uint16 is near 0, as when wider ids are read in halves";
  if (oddity.empty()) return layout;
  return Invalid(absl::StrCat("the width of its ids is in doubt: ", oddity,
                              "; put `format: uint32`, `format: uint16` or `format: uint8` under "
                              "`data`, or save them as .npy"));
}

absl::StatusOr<Layout> FindLayout(std::string_view bytes, const Reading& reading) {
  if (bytes.starts_with("\x93NUMPY")) return NumpyLayout(bytes);
  // llm.c: 256 int32, of which the first three are a signature, a version and the count.
  constexpr int64_t kGpt2 = 20240520;
  constexpr int64_t kLlama3 = 20240801;
  const Layout header{.width = 4};
  const int64_t signature = bytes.size() < 4 ? 0 : header.At(bytes, 0);
  if (signature != kGpt2 && signature != kLlama3) return BareLayout(bytes, reading);
  if (bytes.size() < 1024) return Invalid("the file ends within its llm.c header");
  if (header.At(bytes, 1) != (signature == kGpt2 ? 1 : 7)) {
    return Invalid(absl::StrCat("its llm.c header has the unknown version ", header.At(bytes, 1)));
  }
  return Layout{
      .offset = 1024, .width = signature == kGpt2 ? 2U : 4U, .promised = header.At(bytes, 2)};
}

}  // namespace

absl::Status ForEachIdBlock(const OpenedFile& file, int64_t vocabulary,
                            std::string_view out_of_range,
                            absl::FunctionRef<void(std::span<const int32_t>, bool)> sink) {
  const auto error = [&](const auto&... cause) {
    return Invalid(absl::StrCat(file.path, ": ", cause...));
  };
  const std::string_view bytes = file.content.view();
  const absl::StatusOr<Layout> found = FindLayout(bytes, file.reading);
  if (!found.ok()) return error(found.status().message());
  const Layout layout = *found;
  const auto count = static_cast<int64_t>((bytes.size() - layout.offset) / layout.width);
  if (layout.promised >= 0 && count != layout.promised) {
    return error("its header promises ", layout.promised, " tokens, and the file ",
                 count < layout.promised ? "is cut after " : "has ", count);
  }
  if ((bytes.size() - layout.offset) % layout.width != 0) {
    return error("the file is cut within token ", count + 1, ", at byte ", bytes.size());
  }
  const int64_t document = layout.row > 0 ? layout.row : count;
  std::vector<int32_t> block;
  for (int64_t row = 0; row < count; row += document) {
    int64_t begin = row;
    int64_t end = row + document;
    while (begin < end && IsPaddingMark(layout.At(bytes, begin))) ++begin;
    while (begin < end && IsPaddingMark(layout.At(bytes, end - 1))) --end;
    for (int64_t first = begin; first < end; first += std::ssize(block)) {
      block.resize(std::min<int64_t>(1 << 16, end - first));
      for (int64_t i = 0; i < std::ssize(block); ++i) {
        const int64_t id = layout.At(bytes, first + i);
        if (id < 0 || id >= vocabulary) {
          return error("token ", first + i + 1, ", at byte ",
                       layout.offset + (first + i) * layout.width, ": ", id, out_of_range);
        }
        block[i] = static_cast<int32_t>(id);
      }
      sink(block, first == begin);
    }
  }
  return absl::OkStatus();
}

}  // namespace ablate
