#include "tasks/data/example_files.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/text/delimited.h"
#include "base/text/unicode.h"
#include "tasks/data/json_rows.h"

namespace ablate {
namespace {

using Rows = std::vector<DataRow>;

DataFormat FormatOfName(const std::string& path) {
  const std::string lower = absl::AsciiStrToLower(path);
  const std::string extension = std::filesystem::path(absl::StripSuffix(lower, ".gz")).extension();
  if (extension == ".csv" || extension == ".tsv") return DataFormat::kDelimited;
  if (extension.ends_with("json") || extension == ".jsonl") return DataFormat::kJson;
  return DataFormat::kDetect;
}

DataFormat FormatOfContent(std::string_view text, std::span<const std::string> names, bool labels) {
  const std::string_view start = absl::StripLeadingAsciiWhitespace(text);
  if (start.starts_with('{') || start.starts_with('[')) return DataFormat::kJson;
  return !labels || HasDelimitedHeader(text, names) ? DataFormat::kDelimited
                                                    : DataFormat::kLabelFirst;
}

// A label, a space or tab, then the text. A label that a tab ends may hold spaces.
Rows ReadLabelFirst(std::string_view text) {
  const std::vector<std::string_view> lines = absl::StrSplit(text, '\n');
  const bool tabbed = std::ranges::all_of(lines, [](std::string_view line) {
    return line.find('\t') != std::string_view::npos || SplitAtSpaces(line).empty();
  });
  Rows rows;
  for (int64_t i = 0; i < std::ssize(lines); ++i) {
    const std::vector<std::string_view> words = SplitAtSpaces(lines[i]);
    if (words.empty()) continue;
    const size_t cut =
        tabbed ? lines[i].find('\t') : words[0].data() + words[0].size() - lines[i].data();
    rows.push_back(
        {i + 1, {{std::string(lines[i].substr(cut))}, {std::string(lines[i].substr(0, cut))}}});
  }
  return rows;
}

// Line n of each file makes row n.
absl::StatusOr<Rows> ReadAligned(const DataSource& source, std::span<const std::string> files,
                                 std::vector<std::string>& notes) {
  Rows rows;
  for (const std::string& file : files) {
    ABSL_ASSIGN_OR_RETURN(const SharedText text, source.Read(file, notes));
    const std::vector<std::string_view> lines = absl::StrSplit(text.view(), '\n');
    if (rows.empty()) rows.resize(lines.size());
    if (lines.size() != rows.size()) {
      return LineError(file, std::ssize(lines),
                       absl::StrCat("the file ends here, but ", files[0], " has ", rows.size(),
                                    " lines; aligned files need the same number"));
    }
    for (int64_t i = 0; i < std::ssize(lines); ++i) {
      rows[i].line = i + 1;
      rows[i].cells.push_back({std::string(lines[i])});
    }
  }
  std::erase_if(rows, [](const DataRow& row) {
    return std::ranges::all_of(row.cells,
                               [](const auto& cell) { return SplitAtSpaces(cell[0]).empty(); });
  });
  return rows;
}

absl::StatusOr<Rows> ReadRows(const DataSource& source, const std::string& file,
                              const ExampleColumns& columns, std::vector<std::string>& notes) {
  ABSL_ASSIGN_OR_RETURN(const SharedText text, source.Read(file, notes));
  if (text.view().empty()) return LineError(file, 1, "the file is empty");
  std::vector<std::string> names = columns.texts;
  names.insert(names.end(), columns.answers.begin(), columns.answers.end());
  if (source.set != nullptr) names = source.set->columns;

  DataFormat format = source.format == DataFormat::kDetect ? FormatOfName(file) : source.format;
  if (format == DataFormat::kDetect) {
    format = source.style.header ? FormatOfContent(text.view(), names, columns.labels)
                                 : DataFormat::kDelimited;
    if (format == DataFormat::kLabelFirst) {
      notes.push_back(absl::StrCat(FileName(file), " has no header with ",
                                   absl::StrJoin(names, " and "),
                                   ", so each line was read as a label and then a text"));
    }
  }
  if (format == DataFormat::kJson) return ReadJsonRows(text.view(), file, names);
  if (format == DataFormat::kLabelFirst) return ReadLabelFirst(text.view());
  return ReadDelimited(text.view(), file, names, source.style);
}

// Spreadsheets and pandas rewrite 1 as 1.0 or 1,00, and true as TRUE or True.
std::string CanonicalLabel(std::string label) {
  if (std::string lower = absl::AsciiStrToLower(label); lower == "true" || lower == "false") {
    return lower;
  }
  const size_t point = label.find_first_not_of("0123456789", label.starts_with('-') ? 1 : 0);
  if (point != std::string::npos && point > 0 && (label[point] == '.' || label[point] == ',') &&
      point + 1 < label.size() && label.size() - point <= 3 &&
      label.find_first_not_of('0', point + 1) == std::string::npos) {
    label.resize(point);
  }
  return label;
}

// The first `texts` cells are texts, and each value in the rest is an answer.
TextExample ToExample(const DataRow& row, size_t texts, bool labels) {
  TextExample example;
  for (size_t i = 0; i < row.cells.size(); ++i) {
    if (i < texts) {
      example.texts.push_back(CleanValue(absl::StrJoin(row.cells[i], " ")));
      continue;
    }
    for (const std::string& value : row.cells[i]) {
      std::string answer = CleanValue(value);
      if (answer.empty()) continue;
      example.answers.push_back(labels ? CanonicalLabel(std::move(answer)) : std::move(answer));
    }
  }
  return example;
}

absl::Status AppendExamples(Rows rows, const DataSource& source, const std::string& file,
                            const ExampleColumns& columns, std::vector<TextExample>& examples,
                            std::vector<std::string>& notes) {
  std::vector<int64_t> dropped;
  for (DataRow& row : rows) {
    if (source.set != nullptr && source.set->rearrange != nullptr) source.set->rearrange(row);
    const size_t most_texts = row.cells.size() - 1;
    const size_t texts = columns.labels || source.set != nullptr
                             ? most_texts
                             : std::min(columns.texts.size(), most_texts);
    TextExample example = ToExample(row, texts, columns.labels);
    if (columns.labels && example.answers.size() > 1) {
      return LineError(file, row.line, "this row has several labels, where a class is one");
    }
    if (example.answers.empty() || std::ranges::all_of(example.texts, &std::string::empty)) {
      dropped.push_back(row.line);
    } else {
      examples.push_back(std::move(example));
    }
  }
  const std::string_view answer = columns.labels ? "label" : "target";
  if (dropped.size() == rows.size()) {
    return LineError(file, 1, absl::StrCat("no row has both a text and a ", answer));
  }
  if (!dropped.empty()) {
    notes.push_back(absl::StrCat(FileName(file), ": dropped ", dropped.size(), " of ", rows.size(),
                                 " rows for lack of a text or a ", answer, ", the first at line ",
                                 dropped[0]));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<TextExample>> ReadExampleFiles(const DataSource& source,
                                                          std::span<const std::string> files,
                                                          const ExampleColumns& columns,
                                                          std::vector<std::string>& notes) {
  std::vector<TextExample> examples;
  if (source.format == DataFormat::kAligned ||
      (source.format == DataFormat::kDetect && source.style.header && files.size() > 1 &&
       FormatOfName(files[0]) == DataFormat::kDetect)) {
    if (source.set == nullptr && files.size() < 2) {
      return source.written.Error("aligned files come as a list: [SOURCE, TARGET]");
    }
    ABSL_ASSIGN_OR_RETURN(Rows rows, ReadAligned(source, files, notes));
    ABSL_RETURN_IF_ERROR(
        AppendExamples(std::move(rows), source, files[0], columns, examples, notes));
    return examples;
  }
  for (const std::string& file : files) {
    ABSL_ASSIGN_OR_RETURN(Rows rows, ReadRows(source, file, columns, notes));
    ABSL_RETURN_IF_ERROR(AppendExamples(std::move(rows), source, file, columns, examples, notes));
  }
  return examples;
}

}  // namespace ablate
