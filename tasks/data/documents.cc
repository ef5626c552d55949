#include "tasks/data/documents.h"

#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/embedded.h"
#include "base/random.h"
#include "base/text/unicode.h"
#include "tasks/data/austen.h"
#include "tasks/data/formats.h"
#include "tasks/data/odd_fields.h"
#include "tasks/data/record_file.h"

namespace ablate {
namespace {

class DocumentJoiner {
 public:
  void Add(std::string_view document, char separator = '\n') {
    if (document.empty()) return;
    if (text_.size() > 0) text_.Write(separator);
    starts_.Write<uint64_t>(text_.size());
    text_.Append(document);
  }
  Documents Finish() { return {text_.Finish(), starts_.Finish()}; }

 private:
  Spool text_;
  Spool starts_;
};

std::string_view WithoutLicenceBanner(std::string_view header) {
  constexpr std::string_view kLastWords = "limitations under the License.";
  const size_t end = header.find(kLastWords);
  if (end == std::string_view::npos) return header;
  header.remove_prefix(end + kLastWords.size());
  while (absl::ConsumePrefix(&header, "\n") || absl::ConsumePrefix(&header, "//\n")) {
  }
  return header;
}

// Its values on lines of their own, in the one spelling that every format can hold.
std::string TextOfRecord(const DataRow& row) {
  std::string text;
  for (const std::vector<std::string>& cell : row.cells) {
    for (const std::string& value : cell) {
      const std::string_view kept = absl::StripAsciiWhitespace(value);
      if (!kept.empty()) absl::StrAppend(&text, text.empty() ? "" : "\n", kept);
    }
  }
  while (absl::StrReplaceAll({{"\r\n", "\n"}}, &text) > 0) {
  }
  return ComposeAccents(std::move(text));
}

// Whether its first line has several columns, of which one is `text`.
bool LooksLikeATable(std::string_view text) {
  const std::vector<std::string_view> names = absl::StrSplit(
      text.substr(0, std::min<size_t>(text.find('\n'), 1024)), absl::ByAnyChar(",;\t"));
  return names.size() > 1 &&
         std::ranges::count(names, "text") + std::ranges::count(names, "\"text\"") > 0;
}

// For a file that gave no text under the default field.
absl::Status WithAdvice(const absl::Status& error, DataFormat format) {
  const bool lacks_field = absl::StrContains(error.message(), "'text'");
  std::string advice;
  if (lacks_field) advice += " The task's `text` names the field that holds the text.";
  if (absl::StrContains(error.message(), "input_ids")) {
    advice += " `tokenizer: tokens` reads the ids in input_ids.";
  }
  if (format != DataFormat::kParquet) {
    advice += " To model the file as it stands, put `format: text` under `data`.";
  }
  if (advice.empty()) return error;
  return {error.code(), absl::StrCat(error.message(), "\n", advice.substr(1, advice.size() - 2))};
}

struct DocumentReader {
  const DataSource& source;
  Fields fields;
  bool fields_given;
  std::vector<std::string>& notes;
  DocumentJoiner joiner;
  int64_t records = 0;
  int64_t dropped = 0;
  std::string first_dropped;

  // `among_texts`: it was found in a folder of texts, such as source code with its package.json.
  absl::Status Read(const std::string& path, bool among_texts) {
    const bool is_text = among_texts && FormatOfName(path) != DataFormat::kDetect;
    ABSL_ASSIGN_OR_RETURN(
        OpenedFile file,
        OpenedFile::Open(source, path, is_text ? DataFormat::kText : source.format, notes));
    if (is_text) {
      notes.push_back(absl::StrCat(FileName(path), " lies among texts, and was read as one"));
    }
    if (file.format == DataFormat::kDetect) file.format = GuessFormat(file);
    if (file.format == DataFormat::kText) {
      joiner.Add(file.content.view());
      return absl::OkStatus();
    }
    OddFields odd(fields.paths);
    absl::Status read = file.ForEachRow(fields, source.style, [&](const DataRow& row) {
      odd.Add(row);
      const std::string text = TextOfRecord(row);
      ++records;
      if (text.empty() && dropped++ == 0) {
        first_dropped = absl::StrCat(file.place().Name(row.line), " of ", FileName(path));
      }
      joiner.Add(text, kDocumentSeparator);
      return absl::OkStatus();
    });
    odd.Note(FileName(path), notes);
    if (read.ok() || fields_given || records > dropped) return read;
    return WithAdvice(read, file.format);
  }

  // Of a file whose name says nothing.
  DataFormat GuessFormat(const OpenedFile& file) {
    const std::string_view text = file.content.view();
    if (IsJsonLines(text)) {
      notes.push_back(
          absl::StrCat(FileName(file.path), " holds JSON Lines, and was read by field"));
      return DataFormat::kJson;
    }
    if (fields_given) {
      return text.starts_with('{') || text.starts_with('[') ? DataFormat::kJson
                                                            : DataFormat::kDelimited;
    }
    if (LooksLikeJson(text)) {
      notes.push_back(absl::StrCat(FileName(file.path),
                                   " looks like JSON, but was read as running text; `format: json` "
                                   "under `data` reads it by field"));
    } else if (LooksLikeATable(text)) {
      notes.push_back(absl::StrCat(FileName(file.path),
                                   " looks like a table, but was read as running text; `format: "
                                   "csv` under `data` reads its column `text`"));
    }
    return DataFormat::kText;
  }
};

}  // namespace

absl::StatusOr<Documents> ReadDocuments(const DataSource& source, DataPart part,
                                        std::span<const std::string> fields,
                                        std::vector<std::string>& notes) {
  std::vector<std::string> paths(fields.begin(), fields.end());
  if (paths.empty()) paths.emplace_back("text");
  DocumentReader reader{source, {paths, paths.size(), source.records}, !fields.empty(), notes};
  if (source.built_in == kAbseilCorpus) {
    std::vector<EmbeddedFile> headers = EmbeddedFiles("absl/");
    Random(0).Fork("files").Shuffle(headers);
    for (const EmbeddedFile& header : headers)
      reader.joiner.Add(WithoutLicenceBanner(header.content));
    return reader.joiner.Finish();
  }
  if (source.built_in == kAustenCorpus) {
    for (const std::string& novel : AustenNovels(part)) reader.joiner.Add(novel);
    return reader.joiner.Finish();
  }
  const bool found_texts = source.format == DataFormat::kDetect && fields.empty() &&
                           std::ranges::any_of(source.files[part], IsUnnamedText);
  for (const DataFile& file : source.files[part]) {
    ABSL_RETURN_IF_ERROR(reader.Read(file.path, found_texts && !file.named));
  }
  Abridge(notes);
  if (reader.dropped > 0) {
    notes.push_back(absl::StrCat("dropped ", reader.dropped, " of ", reader.records, " ",
                                 kDataPartNames[part], " records for lack of a text, the first at ",
                                 reader.first_dropped));
  }
  return reader.joiner.Finish();
}

}  // namespace ablate
