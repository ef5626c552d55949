#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <memory>

#include "absl/cleanup/cleanup.h"
#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "tasks/data/formats/readers.h"

namespace ablate {
namespace {

// Packed token ids can start with the first two bytes by chance.
bool IsGzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b\x08"); }

// pzstd starts with a skippable frame.
bool IsZstd(std::string_view bytes) {
  return bytes.starts_with("\x28\xb5\x2f\xfd") || bytes.starts_with("\x50\x2a\x4d\x18");
}

absl::Status Damaged(std::string_view name, std::string_view format, size_t place,
                     std::string_view cause) {
  return absl::InvalidArgumentError(
      absl::StrCat(name, ": damaged ", format, " data near byte ", place, ": ", cause));
}

absl::StatusOr<SharedText> Gunzip(std::string_view whole, std::string_view name) {
  z_stream stream{};
  CHECK_EQ(inflateInit2(&stream, MAX_WBITS + 16), Z_OK);  // + 16: a gzip wrapper
  const absl::Cleanup closer = [&stream] { inflateEnd(&stream); };
  Spool bytes;
  std::array<char, 1 << 16> block;
  for (std::string_view packed = whole; !bytes.is_full();) {
    const size_t offered = std::min<size_t>(packed.size(), 1 << 30);
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(packed.data()));
    stream.avail_in = offered;
    stream.next_out = reinterpret_cast<Bytef*>(block.data());
    stream.avail_out = block.size();
    const int result = inflate(&stream, Z_NO_FLUSH);
    packed.remove_prefix(offered - stream.avail_in);
    if (result != Z_OK && result != Z_STREAM_END) {
      return Damaged(name, "gzip", whole.size() - packed.size(),
                     stream.msg != nullptr ? stream.msg : "it ends early");
    }
    bytes.Append({block.data(), block.size() - stream.avail_out});
    if (result != Z_STREAM_END) continue;
    if (packed.find_first_not_of('\0') == std::string_view::npos) break;
    inflateReset(&stream);  // another member follows
  }
  return bytes.Finish();
}

absl::StatusOr<SharedText> Unzstd(std::string_view packed, std::string_view name) {
  const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> stream(ZSTD_createDCtx(), ZSTD_freeDCtx);
  ZSTD_DCtx_setParameter(stream.get(), ZSTD_d_windowLogMax, 31);  // for `zstd --long=31`
  Spool bytes;
  std::array<char, 1 << 17> block;
  for (ZSTD_inBuffer input = {packed.data(), packed.size(), 0}; !bytes.is_full();) {
    ZSTD_outBuffer output = {block.data(), block.size(), 0};
    const size_t due = ZSTD_decompressStream(stream.get(), &output, &input);
    if (ZSTD_isError(due) != 0) return Damaged(name, "zstd", input.pos, ZSTD_getErrorName(due));
    bytes.Append({block.data(), output.pos});
    if (input.pos < input.size) continue;
    if (due == 0) break;
    if (output.pos == 0) return Damaged(name, "zstd", input.pos, "it ends early");
  }
  return bytes.Finish();
}

}  // namespace

absl::StatusOr<SharedText> Decompress(const SharedText& bytes, std::string_view name) {
  if (IsGzip(bytes.view())) return Gunzip(bytes.view(), name);
  if (IsZstd(bytes.view())) return Unzstd(bytes.view(), name);
  return bytes;
}

}  // namespace ablate
