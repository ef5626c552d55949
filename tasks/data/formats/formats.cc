#include "tasks/data/formats/formats.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "absl/base/no_destructor.h"
#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/text/delimited.h"
#include "tasks/data/formats/json_text.h"
#include "tasks/data/formats/readers.h"

namespace ablate {
namespace {

using Use = Reading::Use;

absl::Status ForEachTableRow(const OpenedFile& file, RowSink sink) {
  const Fields& fields = file.reading.fields;
  if (!fields.records.empty()) return LineError(file.path, 1, "a table has no nested `records`");
  std::span<const std::string> columns = fields.paths;
  if (fields.optional > 0 && !HasDelimitedHeader(file.content.view(), columns))
    columns = columns.first(fields.required());
  return ForEachDelimitedRow(file.content.view(), file.path, columns, file.reading.style,
                             [&](DataRow& row) {
                               row.cells.resize(fields.paths.size());
                               return sink(row);
                             });
}

struct FormatRow {
  DataFormat format;
  Content content;
  std::string_view choices;  // for the key `format`
  std::string_view endings;  // of a file's extension
  absl::Status (*read)(const OpenedFile&, RowSink) = nullptr;
};

constexpr auto kFormats = std::to_array<FormatRow>({
    {DataFormat::kDetect, Content::kUnknown},
    {DataFormat::kText, Content::kText, "text"},
    {DataFormat::kDelimited, Content::kRecords, "csv|tsv", ".csv|.tsv", ForEachTableRow},
    {DataFormat::kJson, Content::kRecords, "json|jsonl", "json|.jsonl", ForEachJsonRow},
    {DataFormat::kParquet, Content::kRecords, "parquet", ".parquet|.pq", ForEachParquetRow},
    {DataFormat::kLabelFirst, Content::kExamples, "label_first", "", ForEachLabelFirstRow},
    {DataFormat::kAligned, Content::kExamples, "aligned"},
    {DataFormat::kTokens, Content::kIds, "", ".bin|.npy"},
    {DataFormat::kTokens8, Content::kIds, "uint8"},
    {DataFormat::kTokens16, Content::kIds, "uint16"},
    {DataFormat::kTokens32, Content::kIds, "uint32"},
});

const FormatRow& RowOf(DataFormat format) {
  return *std::ranges::find(kFormats, format, &FormatRow::format);
}

// The first format with a word in `column` with which `text` ends.
DataFormat FindFormat(std::string_view FormatRow::* column, std::string_view text) {
  for (const FormatRow& row : kFormats) {
    for (const std::string_view word : absl::StrSplit(row.*column, '|', absl::SkipEmpty())) {
      if (text.ends_with(word)) return row.format;
    }
  }
  return DataFormat::kDetect;
}

// Whether its first line has several columns, of which one is `text`.
bool LooksLikeATable(std::string_view text) {
  const std::vector<std::string_view> names = absl::StrSplit(
      text.substr(0, std::min<size_t>(text.find('\n'), 1024)), absl::ByAnyChar(",;\t"));
  return names.size() > 1 &&
         std::ranges::count(names, "text") + std::ranges::count(names, "\"text\"") > 0;
}

// Of a text whose name says nothing.
absl::StatusOr<DataFormat> GuessFormat(OpenedFile& file, std::vector<Note>& notes) {
  const std::string_view text = file.content.view();
  const Reading& reading = file.reading;
  const auto note = [&](const char* code, std::string_view what) {
    notes.push_back(Note::Inform(code, absl::StrCat(FileName(file.path), " ", what)));
  };
  if ((reading.use == Use::kText || reading.use == Use::kTextFields) && IsJsonLines(text)) {
    note("guessed_format", "holds JSON Lines, and was read by field");
    return DataFormat::kJson;
  }
  if (reading.use == Use::kText) {
    if (LooksLikeJson(text)) {
      file.doubt = "it looks like JSON; put `format: json` under `data` to read it by field";
    } else if (LooksLikeATable(text)) {
      file.doubt =
          "it looks like a table; put `format: csv` under `data` to read its column `text`";
    }
    return DataFormat::kText;
  }
  if (!reading.style.header) return DataFormat::kDelimited;
  const std::string_view start = absl::StripLeadingAsciiWhitespace(text);
  if (start.starts_with('{') || start.starts_with('[')) return DataFormat::kJson;
  if ((reading.use != Use::kClasses && reading.use != Use::kHeldOutClasses) || text.empty() ||
      HasDelimitedHeader(text, reading.fields.paths)) {
    return DataFormat::kDelimited;
  }
  const std::string lack = "has no header with " + absl::StrJoin(reading.fields.paths, " and ");
  const std::string_view objection =
      reading.use == Use::kClasses && !reading.old_rules ? ObjectToLabelFirst(file.content) : "";
  if (!objection.empty()) {
    return LineError(
        file.path, 1,
        absl::StrCat("the file ", lack,
                     ", and its lines are not a label and then a text: ", objection,
                     ". Name its columns as `text` and `label`, number them with `header: false` "
                     "under `data`, or insist with `format: label_first`"));
  }
  note("guessed_format", lack + ", so each line was read as a label and then a text");
  return DataFormat::kLabelFirst;
}

}  // namespace

Content ContentOf(DataFormat format) { return RowOf(format).content; }

std::string_view FormatChoices() {
  static const absl::NoDestructor<std::string> kChoices([] {
    std::string all;
    for (const FormatRow& row : kFormats) {
      absl::StrAppend(&all, all.empty() || row.choices.empty() ? "" : "|", row.choices);
    }
    return all;
  }());
  return *kChoices;
}

DataFormat FormatNamed(std::string_view choice) { return FindFormat(&FormatRow::choices, choice); }

std::string Extension(std::string_view path) {
  const std::string lower = absl::AsciiStrToLower(path);
  std::string_view name = lower;
  for (const char* packed : {".gz", ".gzip", ".zst", ".zstd"}) absl::ConsumeSuffix(&name, packed);
  return std::filesystem::path(name).extension();
}

DataFormat FormatOfPath(std::string_view path) {
  return FindFormat(&FormatRow::endings, Extension(path));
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
    if (!line.starts_with('{') || line.size() > kMaxLineBytes || !ParseJsonRecord(line).ok()) {
      return false;
    }
    if (++lines == kLinesTried) break;
  }
  return lines > 0;
}

absl::StatusOr<OpenedFile> OpenedFile::Open(const std::string& path, const SharedText& stored,
                                            const Reading& reading, std::vector<Note>& notes) {
  OpenedFile file{path, reading};
  ABSL_ASSIGN_OR_RETURN(file.content, Decompress(stored, path));
  file.packed = file.content.view().data() != stored.view().data();
  DataFormat& format = file.reading.format;
  if (format == DataFormat::kDetect) {
    // The first field of a page's header follows Parquet's signature.
    format =
        file.content.view().starts_with("PAR1\x15") ? DataFormat::kParquet : FormatOfPath(path);
    if (ContentOf(format) != Content::kRecords) {
      format = reading.use == Use::kIds ? DataFormat::kTokens : DataFormat::kDetect;
    }
  }
  if (format == DataFormat::kParquet || ContentOf(format) == Content::kIds) return file;
  ABSL_ASSIGN_OR_RETURN(file.content, TextOfBytes(file.content, path, reading.encoding));
  if (format == DataFormat::kDetect) {
    ABSL_ASSIGN_OR_RETURN(format, GuessFormat(file, notes));
  }
  if (format == DataFormat::kText) {
    ABSL_ASSIGN_OR_RETURN(file.content, WithComposedAccents(file.content));
  }
  return file;
}

absl::Status OpenedFile::ForEachRow(RowSink sink) const {
  if (content.size() == 0 && ContentOf(reading.format) == Content::kRecords)
    return LineError(path, 1, "the file is empty");
  return RowOf(reading.format).read(*this, sink);
}

}  // namespace ablate
