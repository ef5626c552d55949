#include "tasks/data/text_file.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/log/check.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/text/unicode.h"
#include "base/text_encoding.h"
#include "tasks/data/snapshot.h"

namespace ablate {
namespace {

constexpr std::string_view kGzipMagic = "\x1f\x8b";
constexpr size_t kMinMappedBytes = 16 << 20;

absl::StatusOr<std::string> Gunzip(std::string_view packed, std::string_view name) {
  z_stream stream{};
  CHECK_EQ(inflateInit2(&stream, MAX_WBITS + 16), Z_OK);  // + 16: a gzip wrapper
  const absl::Cleanup closer = [&stream] { inflateEnd(&stream); };
  std::string bytes;
  std::array<char, 1 << 16> block;
  while (true) {
    const size_t offered = std::min<size_t>(packed.size(), 1 << 30);
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(packed.data()));
    stream.avail_in = offered;
    stream.next_out = reinterpret_cast<Bytef*>(block.data());
    stream.avail_out = block.size();
    const int result = inflate(&stream, Z_NO_FLUSH);
    if (result != Z_OK && result != Z_STREAM_END) {
      return absl::InvalidArgumentError(absl::StrCat(
          name, ": damaged gzip data: ", stream.msg != nullptr ? stream.msg : "it ends early"));
    }
    packed.remove_prefix(offered - stream.avail_in);
    bytes.append(block.data(), block.size() - stream.avail_out);
    if (result != Z_STREAM_END) continue;
    if (packed.find_first_not_of('\0') == std::string_view::npos) return bytes;
    inflateReset(&stream);  // another member follows
  }
}

// Spaces and tabs on the last line stay: in a table they are empty cells.
SharedText WithoutClosingLines(const SharedText& text) {
  const size_t last = text.view().find_last_not_of(" \t\n");
  if (last == std::string_view::npos) return {};
  return text.Part(0, std::min(text.view().find('\n', last), text.view().size()));
}

bool NeedsNoConversion(std::string_view bytes) {
  return !bytes.starts_with("\xEF\xBB\xBF") && bytes.find('\r') == std::string_view::npos &&
         bytes.find('\0') == std::string_view::npos && IsUtf8(bytes) && HasComposedAccents(bytes);
}

std::optional<SharedText> MapIfLargeAndClean(const std::string& path) {
  std::error_code error;
  if (std::filesystem::file_size(path, error) < kMinMappedBytes || error) return std::nullopt;
  return MapSnapshot(path, NeedsNoConversion);
}

}  // namespace

SharedText::SharedText(std::string text) {
  auto owner = std::make_shared<const std::string>(std::move(text));
  view_ = *owner;
  owner_ = std::move(owner);
}

SharedText::SharedText(std::shared_ptr<const void> owner, std::string_view view)
    : owner_(std::move(owner)), view_(view) {}

SharedText SharedText::Part(size_t begin, size_t end) const {
  return {owner_, view_.substr(begin, end - begin)};
}

absl::StatusOr<SharedText> TextOfBytes(std::string bytes, std::string_view name,
                                       std::vector<std::string>& notes) {
  if (bytes.starts_with(kGzipMagic)) {
    ABSL_ASSIGN_OR_RETURN(bytes, Gunzip(bytes, name));
  }
  ABSL_ASSIGN_OR_RETURN(DecodedText decoded, DecodeText(std::move(bytes), name));
  if (!decoded.converted_from.empty()) {
    notes.push_back(
        absl::StrCat(FileName(name), " is not UTF-8 and was read as ", decoded.converted_from));
  }
  return WithoutClosingLines(SharedText(ComposeAccents(std::move(decoded.text))));
}

absl::StatusOr<SharedText> ReadTextFile(const std::string& path, std::vector<std::string>& notes) {
  if (const auto mapped = MapIfLargeAndClean(path)) return WithoutClosingLines(*mapped);
  absl::StatusOr<std::string> bytes = ReadFile(path);
  if (!bytes.ok()) return absl::InvalidArgumentError(bytes.status().message());
  return TextOfBytes(*std::move(bytes), path, notes);
}

}  // namespace ablate
