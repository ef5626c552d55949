#include "tasks/data/formats.h"

#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/json.h"

namespace ablate {

std::string Extension(std::string_view path) {
  const std::string lower = absl::AsciiStrToLower(path);
  std::string_view name = lower;
  for (const char* packed : {".gz", ".gzip", ".zst", ".zstd"}) absl::ConsumeSuffix(&name, packed);
  return std::filesystem::path(name).extension();
}

DataFormat FormatOfName(std::string_view path) {
  const std::string extension = Extension(path);
  if (extension == ".csv" || extension == ".tsv") return DataFormat::kDelimited;
  if (extension.ends_with("json") || extension == ".jsonl") return DataFormat::kJson;
  if (extension == ".parquet" || extension == ".pq") return DataFormat::kParquet;
  if (extension == ".bin" || extension == ".npy") return DataFormat::kTokens;
  return DataFormat::kDetect;
}

// The first field of a page's header follows the signature.
bool IsParquet(std::string_view bytes) { return bytes.starts_with("PAR1\x15"); }

bool IsJsonLines(std::string_view text) {
  constexpr int kLinesTried = 3;
  constexpr size_t kMaxLineBytes = 16 << 20;
  int lines = 0;
  for (const std::string_view line : absl::StrSplit(text, '\n', absl::SkipWhitespace())) {
    if (!line.starts_with('{') || line.size() > kMaxLineBytes || !Json::Parse(line).ok()) {
      return false;
    }
    if (++lines == kLinesTried) break;
  }
  return lines > 0;
}

}  // namespace ablate
