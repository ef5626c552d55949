#include "tasks/data/documents.h"

#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/text/unicode.h"
#include "tasks/data/guards/guards.h"

namespace ablate {
namespace {

// Its values on lines of their own, in the one spelling that every format can hold.
std::string TextOfRecord(const DataRow& row, const DataSource& source) {
  std::string text;
  for (const std::vector<std::string>& cell : row.cells) {
    for (const std::string& value : cell) {
      const std::string_view kept =
          absl::StripAsciiWhitespace(source.removes_padding ? WithoutPadTokens(value) : value);
      if (!kept.empty()) absl::StrAppend(&text, text.empty() ? "" : "\n", kept);
    }
  }
  while (absl::StrReplaceAll({{"\r\n", "\n"}}, &text) > 0) {
  }
  return ComposeAccents(std::move(text));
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

}  // namespace

absl::StatusOr<Documents> ReadDocuments(const DataSource& source, DataPart part,
                                        std::span<const std::string> fields,
                                        std::vector<Note>& notes) {
  DocumentWriter writer;
  if (source.built_in != nullptr) {
    for (const std::string& document : source.built_in(part)) writer.Add(document);
    return writer.Finish();
  }
  const Fields wanted = source.FieldsOr(fields, "text");
  const Reading::Use use = fields.empty() ? Reading::Use::kText : Reading::Use::kTextFields;
  const bool found_texts = source.reading.format == DataFormat::kDetect && fields.empty() &&
                           std::ranges::any_of(source.files[part], IsUnnamedText);
  int64_t records = 0;
  int64_t dropped = 0;
  int64_t fieldless = 0;
  std::string first_dropped;
  size_t doubted_bytes = 0;
  std::string first_doubt;
  for (const DataFile& listed : source.files[part]) {
    const std::string_view name = FileName(listed.path);
    // As the package.json in a folder of source code is.
    const bool among_texts = found_texts && !listed.named && !IsUnnamedText(listed);
    if (among_texts) {
      notes.push_back(Note::Inform("records_as_text",
                                   absl::StrCat(name, " lies among texts, and was read as one")));
    }
    ABSL_ASSIGN_OR_RETURN(
        const OpenedFile file,
        among_texts ? source.OpenText(listed.path) : source.Open(listed.path, use, wanted, notes));
    if (file.reading.format == DataFormat::kText) {
      if (source.files[part].size() == 1 && file.doubt.empty()) {
        return Documents{file.content, SharedText(std::string(sizeof(uint64_t), '\0')),
                         /*is_borrowed=*/true};
      }
      writer.Add(file.content.view());
      if (file.doubt.empty()) continue;
      doubted_bytes += file.content.size();
      if (first_doubt.empty()) first_doubt = absl::StrCat(file.path, ": ", file.doubt);
      continue;
    }
    OddFields odd(wanted, /*running_text=*/true);
    const absl::Status read = file.ForEachRow([&](const DataRow& row) {
      odd.Add(row);
      const std::string text = TextOfRecord(row, source);
      ++records;
      fieldless += text.empty() && row.cells[0].empty() ? 1 : 0;
      if (text.empty() && dropped++ == 0) {
        first_dropped = absl::StrCat(file.place().Name(row.line), " of ", name);
      }
      writer.Add(text, kDocumentSeparator);
      return absl::OkStatus();
    });
    if (!read.ok())
      return fields.empty() && records == dropped ? WithAdvice(read, file.reading.format) : read;
    ABSL_RETURN_IF_ERROR(odd.Judge(file.path, source.is_insisted(), notes));
  }
  if (2 * doubted_bytes > writer.text.size() && !source.reading.old_rules) {
    return absl::InvalidArgumentError(first_doubt + ", or `format: text` to model it as it stands");
  }
  Abridge(notes);
  if (dropped > 0) {
    notes.push_back(
        Note::Inform("dropped_rows",
                     absl::StrCat("dropped ", dropped, " of ", records, " ", kDataPartNames[part],
                                  " records for lack of a text, the first at ", first_dropped)));
    if (5 * fieldless > records) notes.back().severity = Severity::kWarn;
  }
  return writer.Finish();
}

}  // namespace ablate
