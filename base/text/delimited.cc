#include "base/text/delimited.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace ablate {
namespace {

constexpr std::string_view kSeparators = "\t,;|";
constexpr int64_t kLastHeaderLine = 50;
constexpr size_t kNone = std::string_view::npos;

using Fields = std::vector<std::string>;

// Splits text into rows by RFC 4180. A quote is special only at the start of a field.
struct RowScanner {
  std::string_view file;
  std::string_view rest;
  int64_t line = 1;  // on which `rest` starts
  char separator = ',';
  bool quoting = true;

  absl::StatusOr<Fields> TakeRow() {
    Fields fields;
    do {
      ABSL_ASSIGN_OR_RETURN(fields.emplace_back(), TakeField());
    } while (Take(separator));
    if (Take('\n')) ++line;
    return fields;
  }

  void SkipLine() {
    rest.remove_prefix(std::min(rest.find('\n'), rest.size()));
    if (Take('\n')) ++line;
  }

 private:
  bool Take(char wanted) {
    if (!rest.starts_with(wanted)) return false;
    rest.remove_prefix(1);
    return true;
  }

  void SkipSpaces() { rest.remove_prefix(std::min(rest.find_first_not_of(' '), rest.size())); }
  bool EndsField(char c) const { return c == separator || c == '\n'; }

  absl::StatusOr<std::string> TakeField() {
    SkipSpaces();
    if (quoting && Take('"')) return TakeQuotedField();
    std::string field(rest.begin(),
                      std::ranges::find_if(rest, [this](char c) { return EndsField(c); }));
    rest.remove_prefix(field.size());
    return field;
  }

  absl::StatusOr<std::string> TakeQuotedField() {
    std::string field;
    while (true) {
      const size_t quote = rest.find('"');
      if (quote == kNone) return LineError(file, line, "a quote opens here and never closes");
      field += rest.substr(0, quote);
      rest.remove_prefix(quote + 1);
      if (!Take('"')) break;
      field += '"';
    }
    SkipSpaces();
    if (!rest.empty() && !EndsField(rest.front())) {
      return LineError(file, line,
                       "text follows the closing quote of a field that opens here; put the whole "
                       "field in quotes and double each quote inside it");
    }
    line += std::ranges::count(field, '\n');
    return field;
  }
};

// Excel for Mac ends rows with CR, even where cells hold LF. `copy` holds such a text rewritten.
std::string_view WithLineFeeds(std::string_view text, std::string& copy) {
  if (text.substr(0, text.find('\n')).find('\r') == kNone) return text;
  copy = absl::StrReplaceAll(text, {{"\r", "\n"}});
  return copy;
}

// The number of fields, less the empty ones at the end.
size_t CountFilled(const Fields& fields) {
  size_t count = fields.size();
  while (count > 0 && absl::StripAsciiWhitespace(fields[count - 1]).empty()) --count;
  return count;
}

// A row that could be the header, or without one the first row.
struct Head {
  int64_t line = 0;
  Fields fields;
  RowScanner body;  // stands at the first row of data
  size_t columns_named = 0;
};

// Each of the first lines, read with each separator. Excel's "sep=;" line narrows the choice.
std::vector<Head> CandidateHeads(std::string_view text, std::string_view file, bool header) {
  RowScanner start{.file = file, .rest = text};
  std::string_view separators = kSeparators;
  if (text.size() > 5 && text.starts_with("sep=") && text[5] == '\n') {
    separators = text.substr(4, 1);
    start.SkipLine();
  }
  std::vector<Head> heads;
  for (; !start.rest.empty() && start.line <= kLastHeaderLine; start.SkipLine()) {
    for (const char separator : separators) {
      start.separator = separator;
      RowScanner after = start;
      after.quoting = header || separator != '\t';
      absl::StatusOr<Fields> fields = after.TakeRow();
      if (!fields.ok() || CountFilled(*fields) == 0) continue;
      heads.push_back({start.line, *std::move(fields), header ? after : start});
    }
  }
  return heads;
}

// The first row that names the most columns; among its readings, the one with the most fields.
std::optional<Head> FindHeader(std::string_view text, std::string_view file,
                               std::span<const std::string> columns) {
  std::optional<Head> best;
  for (Head& head : CandidateHeads(text, file, true)) {
    for (const std::string& column : columns) {
      head.columns_named += absl::IsNotFound(FindColumn(head.fields, column).status()) ? 0 : 1;
    }
    if (!best || head.columns_named > best->columns_named ||
        (head.columns_named == best->columns_named && head.fields.size() > best->fields.size() &&
         (head.line == best->line || CountFilled(best->fields) == 1))) {
      best = std::move(head);
    }
  }
  return best;
}

// The first row, under the first separator that splits it, with its columns named by number.
std::optional<Head> FindFirstRow(std::string_view text, std::string_view file) {
  std::vector<Head> heads = CandidateHeads(text, file, false);
  if (heads.empty()) return std::nullopt;
  const auto split = std::ranges::find_if(heads, [&](const Head& head) {
    return head.line == heads[0].line && head.fields.size() > 1;
  });
  Head head = split == heads.end() ? heads[0] : *split;
  for (size_t i = 0; i < head.fields.size(); ++i) head.fields[i] = absl::StrCat(i + 1);
  return head;
}

absl::Status ReadBody(const Head& head, bool header, bool quoting, std::span<const size_t> places,
                      RowSink sink) {
  RowScanner body = head.body;
  body.quoting = quoting;
  const size_t width = CountFilled(head.fields);
  while (!body.rest.empty()) {
    DataRow row{.line = body.line};
    ABSL_ASSIGN_OR_RETURN(const Fields fields, body.TakeRow());
    const size_t filled = CountFilled(fields);
    if (filled == 0) continue;
    if (header && fields == head.fields) continue;  // joined exports repeat it
    if (filled > width || fields.size() < width) {
      return LineError(body.file, row.line,
                       absl::StrCat("this row has ", filled, filled == 1 ? " field" : " fields",
                                    " where the table has ", width,
                                    "; a value that holds a separator or line break needs quotes"));
    }
    for (const size_t place : places) row.cells.push_back({fields[place]});
    ABSL_RETURN_IF_ERROR(sink(row));
  }
  return absl::OkStatus();
}

// Much TSV has no quoting, which shows when quotes would break its rows.
absl::StatusOr<bool> TsvHasQuoting(const Head& head, bool header) {
  if (head.body.rest.find('"') == kNone) return false;
  std::vector<bool> starts_quoted_row;  // by line
  const absl::Status quoted = ReadBody(head, header, true, {}, [&](const DataRow& row) {
    starts_quoted_row.resize(row.line + 1);
    starts_quoted_row.back() = true;
    return absl::OkStatus();
  });
  int64_t joined = 0;  // the first line that is a row only without quoting
  const absl::Status literal = ReadBody(head, header, false, {}, [&](const DataRow& row) {
    starts_quoted_row.resize(std::max<size_t>(starts_quoted_row.size(), row.line + 1));
    if (joined == 0 && !starts_quoted_row[row.line]) joined = row.line;
    return absl::OkStatus();
  });
  if (!literal.ok() || !quoted.ok()) return !literal.ok();
  if (joined == 0) return true;
  return LineError(head.body.file, joined,
                   "this line is a row of its own, or part of a quoted field from above; say which "
                   "with `quotes: false` or `quotes: true` under `data`");
}

// Why `column` is not in the table.
absl::Status MissingColumn(const Head& head, std::string_view column, bool header,
                           const absl::Status& cause) {
  if (header && absl::IsNotFound(cause) && std::ranges::all_of(column, absl::ascii_isdigit)) {
    return LineError(head.body.file, head.line,
                     absl::StrCat("no column is named '", column,
                                  "'; to number the columns of a table that has no header, put "
                                  "`header: false` under `data`"));
  }
  return LineError(head.body.file, head.line, cause.message());
}

}  // namespace

absl::Status ForEachDelimitedRow(std::string_view text, std::string_view file,
                                 std::span<const std::string> columns, TableStyle style,
                                 RowSink sink) {
  std::string copy;
  text = WithLineFeeds(text, copy);
  const std::optional<Head> head =
      style.header ? FindHeader(text, file, columns) : FindFirstRow(text, file);
  if (!head) return LineError(file, 1, "no table starts in the first lines");
  std::vector<size_t> places;
  for (const std::string& column : columns) {
    const absl::StatusOr<size_t> place = FindColumn(head->fields, column);
    if (!place.ok()) return MissingColumn(*head, column, style.header, place.status());
    if (*place >= CountFilled(head->fields)) return LineError(file, head->line, "unnamed column");
    places.push_back(*place);
  }
  bool quoting = style.quotes.value_or(true);
  if (!style.quotes && head->body.separator == '\t' && head->fields.size() > 1) {
    ABSL_ASSIGN_OR_RETURN(quoting, TsvHasQuoting(*head, style.header));
  }
  return ReadBody(*head, style.header, quoting, places, sink);
}

absl::StatusOr<std::vector<DataRow>> ReadDelimited(std::string_view text, std::string_view file,
                                                   std::span<const std::string> columns,
                                                   TableStyle style) {
  std::vector<DataRow> rows;
  ABSL_RETURN_IF_ERROR(ForEachDelimitedRow(text, file, columns, style, [&](DataRow& row) {
    rows.push_back(std::move(row));
    return absl::OkStatus();
  }));
  return rows;
}

std::vector<std::string> DelimitedHeader(std::string_view text,
                                         std::span<const std::string> columns) {
  std::string copy;
  return FindHeader(WithLineFeeds(text, copy), "", columns).value_or(Head()).fields;
}

bool HasDelimitedHeader(std::string_view text, std::span<const std::string> columns) {
  std::string copy;
  const std::optional<Head> head = FindHeader(WithLineFeeds(text, copy), "", columns);
  return head && head->columns_named == columns.size();
}

}  // namespace ablate
