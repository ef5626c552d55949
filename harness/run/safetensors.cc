#include "harness/run/safetensors.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <optional>
#include <utility>

#include "absl/log/check.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/json.h"

namespace ablate {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMetadataKey = "__metadata__";
constexpr size_t kPrefixBytes = sizeof(uint64_t);  // which hold the header's length
constexpr uint64_t kMaxHeaderBytes = 100'000'000;  // the format's own limit

std::optional<std::vector<int64_t>> AsCounts(const Json& list) {
  if (list.array() == nullptr) return std::nullopt;
  std::vector<int64_t> counts;
  for (const Json& item : *list.array()) {
    counts.push_back(item.integer().value_or(-1));
    if (counts.back() < 0) return std::nullopt;
  }
  return counts;
}

// Absent on overflow.
std::optional<int64_t> ByteCount(const std::vector<int64_t>& shape) {
  int64_t bytes = sizeof(float);
  for (const int64_t extent : shape) {
    if (__builtin_mul_overflow(bytes, extent, &bytes)) return std::nullopt;
  }
  return bytes;
}

absl::StatusOr<TensorBytes> ParseTensor(const std::string& name, const Json& entry,
                                        std::string_view data) {
  const auto error = [&](std::string_view cause) {
    return absl::DataLossError(absl::StrCat("tensor '", name, "' ", cause));
  };
  if (entry["dtype"] != "F32") return error("is not of type F32");
  const auto shape = AsCounts(entry["shape"]);
  if (!shape) return error("has no valid shape");
  const auto offsets = AsCounts(entry["data_offsets"]);
  if (!offsets || offsets->size() != 2) return error("has no valid data_offsets");
  const int64_t begin = offsets->front();
  const int64_t end = offsets->back();
  if (begin > end || end > std::ssize(data)) return error("lies outside the file");
  if (ByteCount(*shape) != end - begin) return error("has a size that does not match its shape");
  return TensorBytes{*shape, data.substr(begin, end - begin)};
}

absl::StatusOr<std::map<std::string, std::string>> ParseMetadata(const Json& entry) {
  if (entry.object() == nullptr) return absl::DataLossError("the metadata is not an object");
  std::map<std::string, std::string> metadata;
  for (const auto& [key, value] : *entry.object()) {
    if (value.string() == nullptr)
      return absl::DataLossError("the metadata holds more than strings");
    metadata[key] = *value.string();
  }
  return metadata;
}

bool CoverExactly(const std::map<std::string, TensorBytes>& tensors, std::string_view data) {
  std::vector<std::pair<size_t, size_t>> extents;  // offset, size
  extents.reserve(tensors.size());
  for (const auto& [name, tensor] : tensors) {
    extents.emplace_back(tensor.bytes.data() - data.data(), tensor.bytes.size());
  }
  std::ranges::sort(extents);
  size_t covered = 0;
  for (const auto& [offset, size] : extents) {
    if (offset != covered) return false;
    covered += size;
  }
  return covered == data.size();
}

}  // namespace

TensorBytes TensorBytes::Of(std::vector<int64_t> shape, std::span<const float> values) {
  CHECK(ByteCount(shape) == static_cast<int64_t>(values.size_bytes()));
  return {std::move(shape), {reinterpret_cast<const char*>(values.data()), values.size_bytes()}};
}

void TensorBytes::CopyTo(std::span<float> values) const {
  CHECK_EQ(values.size_bytes(), bytes.size());
  std::ranges::copy(bytes, reinterpret_cast<char*>(values.data()));
}

std::string EncodeSafetensors(const Safetensors& content) {
  Json::Object header;
  if (!content.metadata.empty())
    header.emplace_back(kMetadataKey, Json::ObjectOf(content.metadata));
  size_t data_bytes = 0;
  for (const auto& [name, tensor] : content.tensors) {
    CHECK_NE(name, kMetadataKey);
    const size_t begin = std::exchange(data_bytes, data_bytes + tensor.bytes.size());
    header.emplace_back(name, Json::Object{{"dtype", "F32"},
                                           {"shape", Json::ArrayOf(tensor.shape)},
                                           {"data_offsets", Json::Array{begin, data_bytes}}});
  }
  std::string text = Json(std::move(header)).Compact();
  text.append(-text.size() % kPrefixBytes, ' ');  // so that readers can map the data

  const uint64_t length = text.size();
  std::string file(reinterpret_cast<const char*>(&length), kPrefixBytes);
  file.reserve(kPrefixBytes + text.size() + data_bytes);
  file += text;
  for (const auto& [name, tensor] : content.tensors) file += tensor.bytes;
  return file;
}

absl::StatusOr<Safetensors> ParseSafetensors(std::string_view file) {
  uint64_t length = std::numeric_limits<uint64_t>::max();
  if (file.size() >= kPrefixBytes) std::memcpy(&length, file.data(), kPrefixBytes);
  if (length > kMaxHeaderBytes || kPrefixBytes + length > file.size()) {
    return absl::DataLossError("the file is cut short, or is not in the safetensors format");
  }
  const Json header = Json::Parse(file.substr(kPrefixBytes, length)).value_or(Json());
  if (header.object() == nullptr) return absl::DataLossError("the header is not a JSON object");

  const std::string_view data = file.substr(kPrefixBytes + length);
  Safetensors content;
  for (const auto& [name, entry] : *header.object()) {
    if (name == kMetadataKey) {
      ABSL_ASSIGN_OR_RETURN(content.metadata, ParseMetadata(entry));
    } else {
      ABSL_ASSIGN_OR_RETURN(content.tensors[name], ParseTensor(name, entry, data));
    }
  }
  if (!CoverExactly(content.tensors, data)) {
    return absl::DataLossError("the tensors overlap, or leave part of the file unused");
  }
  return content;
}

}  // namespace ablate
