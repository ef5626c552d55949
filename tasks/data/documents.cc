#include "tasks/data/documents.h"

#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/text/unicode.h"
#include "tasks/data/guards/guards.h"

namespace ablate {
namespace {

struct DocumentWriter {
  Spool text;
  Spool starts;

  void Start() { starts.Write<uint64_t>(text.size()); }
  void Add(std::string_view document, char separator = '\n') {
    if (document.empty()) return;
    if (text.size() > 0) text.Write(separator);
    Start();
    text.Append(document);
  }
  absl::StatusOr<Documents> Finish() {
    Documents documents;
    ABSL_ASSIGN_OR_RETURN(documents.text, text.Finish());
    ABSL_ASSIGN_OR_RETURN(documents.starts, starts.Finish());
    return documents;
  }
};

Fields FieldsOr(std::span<const std::string> given, const char* fallback,
                const DataSource& source) {
  if (given.empty()) return {{fallback}, 1, source.records};
  return {{given.begin(), given.end()}, given.size(), source.records};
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
  const Fields wanted = FieldsOr(fields, "text", source);
  const Reading::Use use = fields.empty() ? Reading::Use::kText : Reading::Use::kTextFields;
  const bool found_texts = source.reading.format == DataFormat::kDetect && fields.empty() &&
                           std::ranges::any_of(source.files[part], IsUnnamedText);
  int64_t records = 0;
  int64_t dropped = 0;
  std::string first_dropped;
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
      writer.Add(file.content.view());
      continue;
    }
    OddFields odd(wanted.paths);
    const absl::Status read = file.ForEachRow([&](const DataRow& row) {
      odd.Add(row);
      const std::string text = TextOfRecord(row);
      ++records;
      if (text.empty() && dropped++ == 0) {
        first_dropped = absl::StrCat(file.place().Name(row.line), " of ", name);
      }
      writer.Add(text, kDocumentSeparator);
      return absl::OkStatus();
    });
    if (!read.ok())
      return fields.empty() && records == dropped ? WithAdvice(read, file.reading.format) : read;
    odd.AddNotes(name, notes);
  }
  Abridge(notes);
  if (dropped > 0) {
    notes.push_back(
        Note::Inform("dropped_rows",
                     absl::StrCat("dropped ", dropped, " of ", records, " ", kDataPartNames[part],
                                  " records for lack of a text, the first at ", first_dropped)));
  }
  return writer.Finish();
}

absl::StatusOr<Documents> ReadTokenFiles(const DataSource& source, DataPart part,
                                         std::span<const std::string> fields, int64_t vocabulary,
                                         int64_t& largest, std::vector<Note>& notes) {
  const std::string out_of_range =
      absl::StrCat(" is not an id from 0 to ", vocabulary - 1,
                   vocabulary < kMaxVocabulary ? ", which is what `vocabulary` allows" : "");
  DocumentWriter writer;
  const auto add_block = [&](std::span<const int32_t> ids, bool starts_document) {
    if (starts_document) writer.Start();
    for (const int32_t id : ids) largest = std::max<int64_t>(largest, id);
    writer.text.Append({reinterpret_cast<const char*>(ids.data()), ids.size_bytes()});
  };
  const Fields wanted = FieldsOr(fields, "input_ids", source);
  for (const DataFile& listed : source.files[part]) {
    ABSL_ASSIGN_OR_RETURN(const OpenedFile file,
                          source.Open(listed.path, Reading::Use::kIds, wanted, notes));
    const auto add_record = [&](const DataRow& row) {
      std::vector<int32_t> ids;
      for (const std::vector<std::string>& cell : row.cells) {
        for (const std::string& value : cell) {  // in a table, "1 2 3" or "[1, 2, 3]"
          for (const std::string_view word :
               absl::StrSplit(value, absl::ByAnyChar("[], \n"), absl::SkipEmpty())) {
            int32_t& id = ids.emplace_back();
            if (absl::SimpleAtoi(word, &id) && id >= 0 && id < vocabulary) continue;
            return file.place().Error(row.line, absl::StrCat("'", word, "'", out_of_range));
          }
        }
      }
      add_block(ids, /*starts_document=*/true);
      return absl::OkStatus();
    };
    ABSL_RETURN_IF_ERROR(ContentOf(file.reading.format) == Content::kIds
                             ? ForEachIdBlock(file, vocabulary, out_of_range, add_block)
                             : file.ForEachRow(add_record));
  }
  ABSL_ASSIGN_OR_RETURN(Documents documents, writer.Finish());
  NotePadding(documents.text.As<int32_t>(), documents.starts.As<uint64_t>(), part, notes);
  return documents;
}

}  // namespace ablate
