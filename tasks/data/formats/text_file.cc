#include <algorithm>
#include <array>
#include <atomic>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/text/unicode.h"
#include "base/text_encoding.h"
#include "tasks/data/cache/parallel.h"
#include "tasks/data/formats/readers.h"

namespace ablate {
namespace {

// Spaces and tabs on the last line stay: in a table they are empty cells.
SharedText WithoutClosingLines(const SharedText& text) {
  const size_t last = text.view().find_last_not_of(" \t\n");
  if (last == std::string_view::npos) return {};
  return text.Part(0, std::min(text.view().find('\n', last), text.size()));
}

// At least `size` bytes, up to an ASCII character, which composes with nothing before it.
std::string_view TakePiece(std::string_view& text, size_t size) {
  while (size < text.size() && !absl::ascii_isascii(text[size])) ++size;
  const std::string_view piece = text.substr(0, size);
  text.remove_prefix(piece.size());
  return piece;
}

bool AllPieces(std::string_view text, bool (*test)(std::string_view)) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) pieces.push_back(TakePiece(text, 1 << 20));
  std::atomic<bool> all = true;
  ParallelFor(pieces.size(), [&](size_t i) {
    if (all && !test(pieces[i])) all = false;
  });
  return all;
}

bool NeedsNoConversion(std::string_view bytes) {
  return !bytes.starts_with("\xEF\xBB\xBF") && AllPieces(bytes, [](std::string_view piece) {
    return piece.find('\r') == std::string_view::npos &&
           piece.find('\0') == std::string_view::npos && IsUtf8(piece);
  });
}

constexpr std::string_view kTokens =
    "this looks like token ids, which a task on running text reads with `tokenizer: tokens`";

// What to do with a file that is no text, if its kind is known.
std::string_view BinaryAdvice(std::string_view bytes, std::string_view name) {
  if (const std::string_view advice = AdviceOnSignature(bytes); !advice.empty()) return advice;
  return bytes.starts_with("\x93NUMPY") || FormatOfPath(name) == DataFormat::kTokens ? kTokens : "";
}

}  // namespace

std::string_view AdviceOnSignature(std::string_view bytes) {
  constexpr std::string_view kArrow = "this is an Arrow file; save the data set with to_parquet()";
  constexpr std::string_view kArchive = "only gzip and zstd are unpacked; unpack this file first";
  constexpr std::array<std::pair<std::string_view, std::string_view>, 9> kSignatures = {{
      {"PAR1", "this is Parquet; leave `format` out"},
      {"ARROW1", kArrow},
      {"\xff\xff\xff\xff", kArrow},
      {"PK\x03\x04",
       "this is a zip archive, as .npz and spreadsheets are; unpack it, or save it as CSV"},
      {"BZh", kArchive},
      {"\xfd\x37zXZ", kArchive},
      {"%PDF", "this is a PDF; extract its text first"},
      {"\x80\x04\x95", "this is a Python pickle; save its content as JSON Lines or Parquet"},
      {"SQLite", "this is a database; save its table as CSV"},
  }};
  for (const auto& [signature, advice] : kSignatures) {
    if (bytes.starts_with(signature)) return advice;
  }
  if (bytes.size() > 262 && bytes.substr(257, 5) == "ustar") return "this is a tar file; unpack it";
  return "";
}

absl::StatusOr<SharedText> TextOfBytes(const SharedText& bytes, std::string_view name,
                                       std::string_view encoding) {
  if (encoding.empty() && NeedsNoConversion(bytes.view())) return WithoutClosingLines(bytes);
  constexpr std::string_view kRemedy =
      "save it as UTF-8, or name its encoding under `data`, as in `encoding: windows-1252`";
  Spool text;
  const absl::Status decoded = DecodeInBlocks(bytes.view(), name, encoding, kRemedy,
                                              [&](std::string_view block) { text.Append(block); });
  const std::string_view advice = BinaryAdvice(bytes.view(), name);
  if (!advice.empty() && (!decoded.ok() || !IsUtf8(bytes.view()))) {
    return absl::InvalidArgumentError(absl::StrCat(name, ": ", advice));
  }
  ABSL_RETURN_IF_ERROR(decoded);
  ABSL_ASSIGN_OR_RETURN(const SharedText whole, text.Finish());
  return WithoutClosingLines(whole);
}

absl::StatusOr<SharedText> WithComposedAccents(const SharedText& text) {
  if (AllPieces(text.view(), HasComposedAccents)) return text;
  Spool composed;
  for (std::string_view rest = text.view(); !rest.empty();)
    composed.Append(ComposeAccents(std::string(TakePiece(rest, 1 << 16))));
  return composed.Finish();
}

}  // namespace ablate
