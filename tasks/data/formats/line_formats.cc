// Examples with one on each line, and no names for their parts.

#include <algorithm>
#include <map>
#include <set>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/text/unicode.h"
#include "tasks/data/formats/readers.h"

namespace ablate {

absl::Status ForEachLabelFirstRow(const OpenedFile& file, RowSink sink) {
  const auto lines = absl::StrSplit(file.content.view(), '\n');
  const bool tabbed = std::all_of(lines.begin(), lines.end(), [](std::string_view line) {
    return line.find('\t') != std::string_view::npos || SplitAtSpaces(line).empty();
  });
  for (int64_t number = 0; const std::string_view line : lines) {
    ++number;
    const std::vector<std::string_view> words = SplitAtSpaces(line);
    if (words.empty()) continue;
    const size_t cut = tabbed ? line.find('\t') : words[0].data() + words[0].size() - line.data();
    DataRow row{number, {{std::string(line.substr(cut))}, {std::string(line.substr(0, cut))}}};
    ABSL_RETURN_IF_ERROR(sink(row));
  }
  return absl::OkStatus();
}

std::string_view ObjectToLabelFirst(const SharedText& text) {
  std::map<std::string, int64_t> labels;
  std::set<std::string> texts;
  int64_t rows = 0;
  int64_t wide = 0;
  int64_t multiple = 0;
  const std::string_view start = text.view().substr(0, 4 << 20);
  const size_t end =
      start.size() < text.size() ? std::min(start.rfind('\n'), start.size()) : start.size();
  ForEachLabelFirstRow({.content = text.Part(0, end)}, [&](const DataRow& row) {
    const std::string& label = row.cells[1][0];
    const std::string_view rest = absl::StripAsciiWhitespace(row.cells[0][0]);
    ++labels[label];
    texts.emplace(rest);
    ++rows;
    wide += absl::StrContains(rest, '\t') || label.find_first_of(",;|") < label.size() - 1 ? 1 : 0;
    multiple += rest.starts_with("__label__") ? 1 : 0;
    return absl::OkStatus();
  }).IgnoreError();
  if (texts.size() < labels.size() || 10 * std::ssize(texts) < rows) {
    return "what follows the first word has too few values to be texts, as with a tag for each "
           "token";
  }
  if (2 * wide > rows) return "they have other columns";
  if (multiple > 0) return "some have several labels";
  const auto lone =
      std::ranges::count_if(labels, [](const auto& entry) { return entry.second == 1; });
  if (std::ssize(labels) > kMaxEvidentClasses && 3 * lone > std::ssize(labels) &&
      100 * lone > rows) {
    return "their first words are too various for labels";
  }
  return "";
}

absl::Status ForEachAlignedRow(std::span<const OpenedFile> files, RowSink sink) {
  int64_t lines = 0;
  for (const OpenedFile& file : files) {
    const int64_t own = std::ranges::count(file.content.view(), '\n') + 1;
    if (lines == 0) lines = own;
    if (own != lines) {
      return LineError(file.path, own,
                       absl::StrCat("the file ends here, but ", files[0].path, " has ", lines,
                                    " lines; aligned files need the same number"));
    }
  }
  std::vector<size_t> offsets(files.size());
  for (int64_t number = 1; number <= lines; ++number) {
    DataRow row{.line = number};
    bool blank = true;
    for (size_t i = 0; i < files.size(); ++i) {
      const std::string_view rest = files[i].content.view().substr(offsets[i]);
      const std::string_view line = rest.substr(0, rest.find('\n'));
      offsets[i] += line.size() + 1;
      blank = blank && SplitAtSpaces(line).empty();
      row.cells.push_back({std::string(line)});
    }
    if (blank) continue;
    ABSL_RETURN_IF_ERROR(sink(row));
  }
  return absl::OkStatus();
}

}  // namespace ablate
