#include <algorithm>
#include <ranges>
#include <set>
#include <span>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/text/delimited.h"
#include "base/text/unicode.h"
#include "tasks/data/examples.h"
#include "tasks/data/guards/guards.h"

namespace ablate {
namespace {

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
  for (const size_t chat : row.chats | std::views::reverse) {
    if (chat >= std::min<size_t>(texts, 32) || row.cells[chat].empty()) continue;
    example.chats |= 1U << chat;
    example.last_turn_bytes = CleanValue(row.cells[chat].back()).size();
  }
  return example;
}

void RemovePadTokens(std::span<std::vector<std::string>> cells) {
  for (std::vector<std::string>& cell : cells) {
    for (std::string& value : cell) {
      if (const std::string_view kept = WithoutPadTokens(value); kept.size() < value.size())
        value = std::string(kept);
    }
  }
}

// The folders that set the training files apart, if these are texts.
std::set<std::string> ClassNames(const DataSource& source) {
  std::set<std::string> names;
  for (const DataFile& file : source.files[kTrainPart]) {
    if (IsUnnamedText(file) && !file.class_name.empty()) names.insert(file.class_name);
  }
  return names;
}

class ExampleReader {
 public:
  ExampleReader(const DataSource& source, DataPart part, const ExampleColumns& columns,
                std::vector<Note>& notes)
      : source_(source), part_(part), columns_(columns), notes_(notes), writer_(columns.labels) {
    fields_ = source.FieldsOr(columns.texts, "text");
    fields_.paths.insert(fields_.paths.end(), columns.answers.begin(), columns.answers.end());
    if (source.set != nullptr) fields_ = {source.set->columns, 1};
  }

  absl::StatusOr<ExampleList> Read() {
    const std::span<const DataFile> files = source_.files[part_];
    ABSL_ASSIGN_OR_RETURN(const bool aligned, AreAligned(files));
    if (aligned) {
      std::vector<OpenedFile> texts;
      for (const DataFile& file : files) {
        ABSL_ASSIGN_OR_RETURN(texts.emplace_back(), source_.OpenText(file.path));
      }
      ABSL_RETURN_IF_ERROR(
          AddRows({files[0].path}, [&](RowSink sink) { return ForEachAlignedRow(texts, sink); }));
    } else if (columns_.labels && source_.reading.format == DataFormat::kDetect &&
               std::ranges::any_of(files, IsUnnamedText) && ClassNames(source_).size() > 1) {
      ABSL_RETURN_IF_ERROR(AddClassFolders(files));
    } else {
      for (const DataFile& file : files) ABSL_RETURN_IF_ERROR(AddFile(file.path));
    }
    ABSL_ASSIGN_OR_RETURN(ExampleList examples, writer_.Finish());
    if (examples.empty()) return LineError(files[0].path, 1, NothingIn());
    return examples;
  }

 private:
  std::string_view Answer() const { return columns_.labels ? "label" : "target"; }
  std::string NothingIn() const { return absl::StrCat("no row has both a text and a ", Answer()); }

  // As opposed to shards, whatever their names.
  absl::StatusOr<bool> AreAligned(std::span<const DataFile> files) const {
    const bool listed = files.size() > 1 && std::ranges::all_of(files, &DataFile::named);
    if (source_.reading.format == DataFormat::kAligned) {
      if (listed || source_.set != nullptr) return true;
      return source_.written.Error("aligned files come as a list: [SOURCE, TARGET]");
    }
    if (source_.reading.format != DataFormat::kDetect || !source_.reading.style.header || !listed ||
        ContentOf(FormatOfPath(files[0].path)) == Content::kRecords) {
      return false;
    }
    std::vector<Note> none;
    bool json_lines = true;
    bool tables = !source_.reading.old_rules;
    for (const DataFile* listed_file : {&files.back(), &files.front()}) {
      ABSL_ASSIGN_OR_RETURN(
          const OpenedFile file,
          source_.Open(listed_file->path, Reading::Use::kExamples, fields_, none));
      const std::string_view text = file.content.view();
      if (file.reading.format == DataFormat::kParquet) return false;
      if (listed_file == &files.front() && HasDelimitedHeader(text, fields_.paths)) return false;
      json_lines = json_lines && IsJsonLines(text);
      tables = tables && std::ranges::count(text, '\t') > std::ranges::count(text, '\n');
    }
    if (json_lines || !tables) return !json_lines;
    return LineError(
        files[0].path, 1,
        "these files have a tab on each line and no header; put `header: false` under `data` if "
        "they are tables, or `format: aligned` if line n of each makes example n");
  }

  absl::Status AddFile(const std::string& path) {
    Reading::Use use = part_ == kTrainPart ? Reading::Use::kClasses : Reading::Use::kHeldOutClasses;
    if (!columns_.labels) use = Reading::Use::kExamples;
    ABSL_ASSIGN_OR_RETURN(const OpenedFile file, source_.Open(path, use, fields_, notes_));
    return AddRows(file.place(), [&](RowSink sink) { return file.ForEachRow(sink); });
  }

  absl::Status AddRows(const RowPlace& place, absl::FunctionRef<absl::Status(RowSink)> for_each) {
    int64_t rows = 0;
    int64_t dropped = 0;
    int64_t first_dropped = 0;
    const PublicSet* set = source_.set;
    OddFields odd(fields_, /*running_text=*/false);
    ABSL_RETURN_IF_ERROR(for_each([&](DataRow& row) {
      if (set == nullptr) odd.Add(row);
      if (set != nullptr && set->rearrange != nullptr) set->rearrange(row);
      size_t texts = row.cells.size() - 1;
      if (!columns_.labels && set == nullptr) texts = std::min(texts, columns_.texts.size());
      if (source_.removes_padding)
        RemovePadTokens(std::span(row.cells).first(columns_.labels ? texts : row.cells.size()));
      const TextExample example = ToExample(row, texts, columns_.labels);
      if (columns_.labels && example.answers.size() > 1) {
        return place.Error(row.line, "this row has several labels, where a class is one");
      }
      ++rows;
      if (!example.answers.empty() && !std::ranges::all_of(example.texts, &std::string::empty)) {
        writer_.Add(example);
      } else if (dropped++ == 0) {
        first_dropped = row.line;
      }
      return absl::OkStatus();
    }));
    if (rows > 0 && dropped == rows) return place.Error(1, NothingIn());
    ABSL_RETURN_IF_ERROR(odd.Judge(place.file, source_.is_insisted(), notes_));
    if (dropped > 0) {
      notes_.push_back(Note::Inform(
          "dropped_rows", absl::StrCat(FileName(place.file), ": dropped ", dropped, " of ", rows,
                                       " rows for lack of a text or a ", Answer(),
                                       ", the first at ", place.Name(first_dropped))));
      if (5 * dropped > rows) notes_.back().severity = Severity::kWarn;
    }
    return absl::OkStatus();
  }

  // Each file is a text, and its folder's name is its label.
  absl::Status AddClassFolders(std::span<const DataFile> files) {
    std::vector<std::string_view> dropped;
    for (const DataFile& file : files) {
      TextExample example{{""}, {CanonicalLabel(CleanValue(file.class_name))}};
      if (!example.answers[0].empty()) {
        ABSL_ASSIGN_OR_RETURN(const OpenedFile text, source_.OpenText(file.path));
        example.texts[0] = CleanValue(text.content.view());
      }
      if (example.texts[0].empty()) {
        dropped.push_back(FileName(file.path));
      } else {
        writer_.Add(example);
      }
    }
    if (!dropped.empty()) {
      notes_.insert(
          notes_.begin(),
          Note::Inform(
              "dropped_files",
              absl::StrCat("dropped ", dropped.size(), " of ", files.size(), " ",
                           kDataPartNames[part_],
                           " files that are empty or in no class's folder, such as ", dropped[0])));
    }
    return absl::OkStatus();
  }

  const DataSource& source_;
  DataPart part_;
  const ExampleColumns& columns_;
  std::vector<Note>& notes_;
  Fields fields_;
  ExampleList::Writer writer_;
};

}  // namespace

absl::StatusOr<ExampleList> ReadExampleFiles(const DataSource& source, DataPart part,
                                             const ExampleColumns& columns,
                                             std::vector<Note>& notes) {
  return ExampleReader(source, part, columns, notes).Read();
}

}  // namespace ablate
