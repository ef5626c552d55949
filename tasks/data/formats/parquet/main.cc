// Usage: ablate-parquet FILE, with a socket to `ablate` as descriptor 3.
// It sends the names of the columns as a JSON array, receives a line with a 1 or a 0 for each, and
// sends every row of the chosen columns as a JSON object. Bytes that are no text become
// {"<bytes>": null}. If it fails, it prints why.

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/io/file.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/util/utf8.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <exception>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace {

constexpr int kSocket = 3;
constexpr int64_t kBatchRows = 64;  // a row may be a whole book

template <typename Array>
const Array& As(const arrow::Array& array) {
  return static_cast<const Array&>(array);
}

void WriteText(std::string_view text, std::string& json) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  json += '"';
  size_t plain = 0;  // where the characters start that need no escape
  for (size_t i = 0; i < text.size(); ++i) {
    const auto c = static_cast<unsigned char>(text[i]);
    if (c >= ' ' && c != '"' && c != '\\') continue;
    json.append(text, plain, i - plain);
    if (c == '\n') {
      json += "\\n";
    } else {
      json.append({'\\', 'u', '0', '0', kDigits[c / 16], kDigits[c % 16]});
    }
    plain = i + 1;
  }
  json.append(text, plain) += '"';
}

void WriteBytes(std::string_view bytes, std::string& json) {
  if (arrow::util::ValidateUTF8(bytes)) return WriteText(bytes, json);
  json += R"({"<bytes>":null})";
}

void WriteKey(std::string_view key, std::string& json) {
  WriteText(arrow::util::ValidateUTF8(key) ? key : "?", json);
}

void WriteValue(const arrow::Array& array, int64_t row, std::string& json);

template <typename List>
void WriteList(const arrow::Array& array, int64_t row, std::string& json) {
  const auto& list = As<List>(array);
  json += '[';
  for (int64_t i = 0; i < list.value_length(row); ++i) {
    if (i > 0) json += ',';
    WriteValue(*list.values(), list.value_offset(row) + i, json);
  }
  json += ']';
}

void WriteStruct(const arrow::StructArray& array, int64_t row, std::string& json) {
  json += '{';
  for (int i = 0; i < array.num_fields(); ++i) {
    if (i > 0) json += ',';
    WriteKey(array.type()->field(i)->name(), json);
    WriteValue(*array.field(i), row, json += ':');
  }
  json += '}';
}

void WriteMap(const arrow::MapArray& map, int64_t row, std::string& json) {
  json += '{';
  for (int64_t i = map.value_offset(row); i < map.value_offset(row + 1); ++i) {
    if (i > map.value_offset(row)) json += ',';
    WriteKey(map.keys()->GetScalar(i).ValueOrDie()->ToString(), json);
    WriteValue(*map.items(), i, json += ':');
  }
  json += '}';
}

// Dates and decimals become texts. pandas writes a missing number as NaN.
void WriteScalar(const arrow::Array& array, int64_t row, std::string& json) {
  const std::string text = array.GetScalar(row).ValueOrDie()->ToString();
  if (!arrow::is_numeric(array.type_id()) && array.type_id() != arrow::Type::BOOL) {
    return WriteBytes(text, json);
  }
  json += text.ends_with("nan") || text.ends_with("inf") ? "null" : text;
}

void WriteValue(const arrow::Array& array, int64_t row, std::string& json) {
  using Type = arrow::Type;
  if (array.IsNull(row)) {
    json += "null";
    return;
  }
  switch (array.type_id()) {
    case Type::STRING:
    case Type::BINARY:
      return WriteBytes(As<arrow::BinaryArray>(array).GetView(row), json);
    case Type::LARGE_STRING:
    case Type::LARGE_BINARY:
      return WriteBytes(As<arrow::LargeBinaryArray>(array).GetView(row), json);
    case Type::INT32:  // token ids, which are too many to go through WriteScalar
      json += std::to_string(As<arrow::Int32Array>(array).Value(row));
      return;
    case Type::INT64:
      json += std::to_string(As<arrow::Int64Array>(array).Value(row));
      return;
    case Type::LIST:
      return WriteList<arrow::ListArray>(array, row, json);
    case Type::LARGE_LIST:
      return WriteList<arrow::LargeListArray>(array, row, json);
    case Type::FIXED_SIZE_LIST:
      return WriteList<arrow::FixedSizeListArray>(array, row, json);
    case Type::LIST_VIEW:
      return WriteList<arrow::ListViewArray>(array, row, json);
    case Type::LARGE_LIST_VIEW:
      return WriteList<arrow::LargeListViewArray>(array, row, json);
    case Type::STRUCT:
      return WriteStruct(As<arrow::StructArray>(array), row, json);
    case Type::MAP:
      return WriteMap(As<arrow::MapArray>(array), row, json);
    case Type::DICTIONARY: {
      const auto& codes = As<arrow::DictionaryArray>(array);
      return WriteValue(*codes.dictionary(), codes.GetValueIndex(row), json);
    }
    case Type::EXTENSION:
      return WriteValue(*As<arrow::ExtensionArray>(array).storage(), row, json);
    default:
      return WriteScalar(array, row, json);
  }
}

arrow::Status Send(std::string_view lines) {
  while (!lines.empty()) {
    const ssize_t sent = write(kSocket, lines.data(), lines.size());
    if (sent < 0) return arrow::Status::IOError("this program is started by `ablate`, not by hand");
    lines.remove_prefix(sent);
  }
  return arrow::Status::OK();
}

void AddLeaves(const parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const parquet::arrow::SchemaField& child : field.children) AddLeaves(child, leaves);
}

// The leaves of the columns that `ablate` chooses.
arrow::Result<std::vector<int>> OfferColumns(const parquet::arrow::SchemaManifest& manifest) {
  std::string names = "[";
  for (const parquet::arrow::SchemaField& column : manifest.schema_fields) {
    if (names.size() > 1) names += ',';
    WriteKey(column.field->name(), names);
  }
  ARROW_RETURN_NOT_OK(Send(names + "]\n"));
  std::vector<int> leaves;
  for (const parquet::arrow::SchemaField& column : manifest.schema_fields) {
    if (char chosen = 0; read(kSocket, &chosen, 1) == 1 && chosen == '1') AddLeaves(column, leaves);
  }
  // Unread, the line's end would turn this program's exit into a reset that loses rows.
  if (char end = 0; read(kSocket, &end, 1) != 1) return arrow::Status::IOError("no answer");
  return leaves;
}

arrow::Status SendRows(const std::string& path) {
  arrow::util::InitializeUTF8();
  // A page at a time, as one row group may be the whole file.
  parquet::ReaderProperties pages;
  pages.enable_buffered_stream();
  pages.set_page_checksum_verification(true);
  parquet::ArrowReaderProperties batches(/*use_threads=*/false);
  batches.set_pre_buffer(false);
  batches.set_batch_size(kBatchRows);

  ARROW_ASSIGN_OR_RAISE(const auto file, arrow::io::ReadableFile::Open(path));
  parquet::arrow::FileReaderBuilder builder;
  ARROW_RETURN_NOT_OK(builder.Open(file, pages));
  ARROW_ASSIGN_OR_RAISE(const auto reader, builder.properties(batches)->Build());
  ARROW_ASSIGN_OR_RAISE(const std::vector<int> leaves, OfferColumns(reader->manifest()));
  std::string lines;
  int64_t missing = reader->parquet_reader()->metadata()->num_rows();
  for (int group = 0; group < reader->num_row_groups(); ++group) {
    ARROW_ASSIGN_OR_RAISE(const auto stream, reader->GetRecordBatchReader({group}, leaves));
    while (true) {
      ARROW_ASSIGN_OR_RAISE(const auto batch, stream->Next());
      if (batch == nullptr) break;
      ARROW_ASSIGN_OR_RAISE(const auto rows, batch->ToStructArray());
      lines.clear();
      for (int64_t row = 0; row < rows->length(); ++row) {
        WriteStruct(*rows, row, lines);
        lines += '\n';
      }
      ARROW_RETURN_NOT_OK(Send(lines));
      missing -= rows->length();
    }
  }
  if (missing > 0) return arrow::Status::Invalid(missing, " of its rows are missing");
  return arrow::Status::OK();
}

}  // namespace

int main(int count, char** arguments) try {
  const arrow::Status status =
      count == 2 ? SendRows(arguments[1]) : arrow::Status::Invalid("usage: ablate-parquet FILE");
  if (!status.ok()) std::puts(status.message().c_str());
  return status.ok() ? 0 : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
