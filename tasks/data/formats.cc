#include "tasks/data/formats.h"

#include <array>
#include <filesystem>
#include <utility>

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

std::optional<DataPart> PartOfName(std::string_view name) {
  const std::string lower = absl::AsciiStrToLower(name);
  for (const std::string_view word : absl::StrSplit(lower, absl::ByAnyChar("-_. =0123456789"))) {
    if (word == "train" || word == "training") return kTrainPart;
    if (word == "test" || word == "testing") return kTestPart;
    if (word == "val" || word == "valid" || word == "validation" || word == "dev") {
      return kValidationPart;
    }
  }
  return std::nullopt;
}

bool LooksLikeJson(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  const size_t inside = text.find_first_not_of("[{ \t\n");
  return inside > 0 && inside != std::string_view::npos &&
         (text[inside] == '"' || text[inside] == '\'') &&
         (text.ends_with(']') || text.ends_with('}'));
}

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
