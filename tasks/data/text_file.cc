#include "tasks/data/text_file.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/text/unicode.h"
#include "base/text_encoding.h"
#include "tasks/data/formats.h"

namespace ablate {
namespace {

// Spaces and tabs on the last line stay: in a table they are empty cells.
SharedText WithoutClosingLines(const SharedText& text) {
  const size_t last = text.view().find_last_not_of(" \t\n");
  if (last == std::string_view::npos) return {};
  return text.Part(0, std::min(text.view().find('\n', last), text.size()));
}

bool NeedsNoConversion(std::string_view bytes) {
  return !bytes.starts_with("\xEF\xBB\xBF") && bytes.find('\r') == std::string_view::npos &&
         bytes.find('\0') == std::string_view::npos && IsUtf8(bytes) && HasComposedAccents(bytes);
}

constexpr std::string_view kTokens =
    "this looks like token ids, which a task on running text reads with `tokenizer: tokens`";

// What to do with a file that is no text, if its kind is known.
std::string_view BinaryAdvice(std::string_view bytes, std::string_view name) {
  if (const std::string_view advice = AdviceOnSignature(bytes); !advice.empty()) return advice;
  return bytes.starts_with("\x93NUMPY") || FormatOfName(name) == DataFormat::kTokens ? kTokens : "";
}

}  // namespace

absl::StatusOr<SharedText> TextOfBytes(const SharedText& bytes, std::string_view name,
                                       std::vector<std::string>& notes) {
  if (NeedsNoConversion(bytes.view())) return WithoutClosingLines(bytes);
  Spool text;
  std::string open;  // from the last ASCII character on, which what follows may compose with
  const absl::StatusOr<std::string> encoding =
      DecodeInBlocks(bytes.view(), name, [&](std::string_view block) {
        const auto last = std::find_if(block.rbegin(), block.rend(), absl::ascii_isascii);
        if (last != block.rend()) {
          const size_t closed = block.rend() - last - 1;
          text.Append(ComposeAccents(std::exchange(open, "").append(block, 0, closed)));
          block.remove_prefix(closed);
        }
        open += block;
      });
  // Token ids can pass for Windows-1252.
  const std::string_view advice = BinaryAdvice(bytes.view(), name);
  if (!advice.empty() && (!encoding.ok() || !encoding->empty())) {
    return absl::InvalidArgumentError(absl::StrCat(name, ": ", advice));
  }
  if (!encoding.ok()) return encoding.status();
  text.Append(ComposeAccents(std::move(open)));
  if (!encoding->empty()) {
    notes.push_back(absl::StrCat(FileName(name), " is not UTF-8 and was read as ", *encoding));
  }
  return WithoutClosingLines(text.Finish());
}

}  // namespace ablate
