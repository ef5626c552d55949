#include "tasks/data/source.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/names.h"
#include "base/text_encoding.h"
#include "tasks/data/guards/guards.h"

namespace ablate {
namespace {

std::string Resolve(const std::string& path, const std::string& folder) {
  const char* home = std::getenv("HOME");
  if (path.starts_with("~/") && home != nullptr) return home + path.substr(1);
  return (std::filesystem::path(folder) / path).string();
}

absl::Status AddFiles(const std::string& path, DataPart part, DataSource& source) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<DataFile> files,
                        ListFiles(path, source.reading.format != DataFormat::kText, source.notes));
  source.files[part].insert(source.files[part].end(), files.begin(), files.end());
  NameClassesAlike(source.files[part]);
  return absl::OkStatus();
}

absl::Status ReadMapping(const std::string& folder, DataSource& source) {
  const std::vector<OptionSpec> specs = {
      {"path", OptionType::kTextList, "", "All the data."},
      {"train", OptionType::kTextList, "", "The training split."},
      {"validation", OptionType::kTextList, "", "The validation split."},
      {"test", OptionType::kTextList, "", "The test split."},
      {.name = "format",
       .type = OptionType::kText,
       .doc = "Overrides what the file's name and content suggest.",
       .choices = FormatChoices()},
      {"encoding", OptionType::kText, "", "That of files with no byte order mark, if not UTF-8."},
      {"records", OptionType::kText, "", "The path to nested records, as in data.paragraphs.qas."},
      {"header", OptionType::kBool, "true", "Whether a table names its columns."},
      {"quotes", OptionType::kBool, "", "Whether quotes enclose a table's fields."}};
  ABSL_ASSIGN_OR_RETURN(const Options keys, Options::Parse(source.written, specs, "data"));
  if (keys.Has("format")) source.reading.format = FormatNamed(keys.Text("format"));
  if (keys.Has("records")) source.records = keys.Text("records");
  if (keys.Has("encoding")) source.reading.encoding = keys.Text("encoding");
  if (keys.Has("encoding") && !IsEncoding(source.reading.encoding)) {
    return keys.Error("encoding", absl::StrCat("unknown encoding '", source.reading.encoding,
                                               "'; give a name such as windows-1252 or utf-16le"));
  }
  source.reading.style.header = keys.Bool("header");
  if (keys.Has("quotes")) source.reading.style.quotes = keys.Bool("quotes");
  for (const DataPart part : kDataParts) {
    const std::string_view key =
        part == kTrainPart && keys.Has("path") ? "path" : kDataPartNames[part];
    if (!keys.Has(key)) continue;
    for (const std::string& path : keys.Texts(key)) {
      if (path.empty()) return keys.Error(key, "there is no file or folder ''");
      const absl::Status added = AddFiles(Resolve(path, folder), part, source);
      if (!added.ok()) return keys.Error(key, added.message());
    }
  }
  if (keys.Has("path") == keys.Has("train") || source.files[kTrainPart].empty()) {
    return source.written.Error("data needs one of `path` and `train`");
  }
  source.held_out_in_train = SeparateSplits(source.files, source.notes);
  return absl::OkStatus();
}

// A path, or else a registered name.
absl::Status ReadName(const std::string& folder, DataSource& source) {
  const std::string& name = source.written.text;
  // Built-in suites look in the working folder, where an `abseil` or an `sst2` must not sway them.
  const bool is_taken = name == "abseil" || (name != "novels" && FindPublicSet(name) != nullptr);
  std::error_code error;
  if (name.find_first_of("./*") != std::string::npos ||
      (!name.empty() && !is_taken && std::filesystem::exists(Resolve(name, folder), error))) {
    const absl::Status added = AddFiles(Resolve(name, folder), kTrainPart, source);
    if (!added.ok()) return source.written.Error(added.message());
  } else if (name == "abseil" || name == "austen") {
    source.built_in = name == "abseil" ? AbseilHeaders : AustenNovels;
    source.reading.format = DataFormat::kText;
    if (name == "austen") source.files.fill({{name}});
  } else if (source.set = FindPublicSet(name); source.set != nullptr) {
    source.reading.format = source.set->format;
    source.reading.encoding = source.set->encoding;
    for (const PublicFile& file : source.set->files) {
      source.files[file.part].push_back({source.set->MirrorPath(file)});
    }
    if (source.set->non_commercial) {
      source.notes.push_back(Note::Inform(
          "non_commercial", absl::StrCat(name, " is for non-commercial use only (licence: ",
                                         source.set->licence, ")")));
    }
  } else {
    std::vector<std::string> names = {"abseil", "austen"};
    for (const PublicSet& set : PublicSets()) names.emplace_back(set.name);
    return source.written.Error(UnknownName("data set", name, names));
  }
  return absl::OkStatus();
}

absl::StatusOr<SharedText> StoredBytes(const PublicSet* set, const std::string& file) {
  if (set == nullptr) return SharedText::OfFile(file);
  const auto pinned = std::ranges::find(
      set->files, file, [set](const PublicFile& other) { return set->MirrorPath(other); });
  ABSL_ASSIGN_OR_RETURN(std::string bytes, FetchPublicFile(*set, *pinned));
  return SharedText(std::move(bytes));
}

}  // namespace

absl::StatusOr<DataSource> DataSource::FromOptions(const Options& options,
                                                   const std::string& folder) {
  if (!options.Has("data")) {
    return options.Error("data", "this task needs `data`: a data set's name, or {path: FILE}");
  }
  DataSource source{.written = options.Tree("data")};
  for (const Node& entry : source.written.children) {
    if (options.values().Find(entry.key) == nullptr) continue;
    return entry.Error(absl::StrCat("`", entry.key, "` is a key of the task, not of its `data`"));
  }
  ABSL_RETURN_IF_ERROR(source.written.kind == Node::Kind::kScalar ? ReadName(folder, source)
                                                                  : ReadMapping(folder, source));
  Abridge(source.notes);
  NotePooledSplits(source.files[kTrainPart], source.notes);
  for (const DataPart part : {kValidationPart, kTestPart}) {
    if (!source.files[part].empty()) continue;
    source.shares[part] = options.Real(absl::StrCat(kDataPartNames[part], "_share"));
  }
  if (source.files[kTestPart].empty() && source.shares[kTestPart] == 0) {
    return options.Error("test_share", "test_share must be above 0, as the data has no test split");
  }
  return source;
}

absl::StatusOr<OpenedFile> DataSource::Open(const std::string& file, Reading::Use use,
                                            const Fields& fields,
                                            std::vector<Note>& file_notes) const {
  ABSL_ASSIGN_OR_RETURN(const SharedText stored, StoredBytes(set, file));
  return OpenedFile::Open(
      file, stored, {reading.format, reading.encoding, reading.style, use, fields}, file_notes);
}

absl::StatusOr<OpenedFile> DataSource::OpenText(const std::string& file) const {
  ABSL_ASSIGN_OR_RETURN(const SharedText stored, StoredBytes(set, file));
  std::vector<Note> none;
  return OpenedFile::Open(file, stored, {DataFormat::kText, reading.encoding}, none);
}

absl::StatusOr<Converted> DataSource::Convert(std::string recipe, Conversion convert) const {
  if (built_in != nullptr) return convert();
  if (set != nullptr) {
    constexpr int64_t kMinKeptBytes = 8 << 20;
    int64_t bytes = 0;
    for (const PublicFile& file : set->files) {
      absl::StrAppend(&recipe, " ", file.part, file.sha256);
      bytes += file.bytes;
    }
    return bytes < kMinKeptBytes ? convert() : ConvertOnce(recipe, convert);
  }
  const TableStyle& style = reading.style;
  absl::StrAppend(&recipe, "\n", reading.format, " ", style.header, style.quotes.has_value(),
                  style.quotes.value_or(false), " ", reading.encoding, "\n", records);
  std::vector<std::string> paths;
  for (const DataPart part : kDataParts) {
    for (const DataFile& file : files[part]) {
      absl::StrAppend(&recipe, "\n", part, file.named, file.class_name, "/", FileName(file.path));
      paths.push_back(file.path);
    }
  }
  return ConvertOnce(recipe, paths, convert);
}

void Abridge(std::vector<Note>& notes) {
  constexpr size_t kMaxNotes = 5;
  if (notes.size() <= kMaxNotes + 1) return;
  notes[kMaxNotes] = Note::Inform(
      "more_notes", absl::StrCat(notes.size() - kMaxNotes, " more notes on files are like these"));
  notes.resize(kMaxNotes + 1);
}

std::vector<OptionSpec> DataOptions(std::string_view share) {
  return {{"data", OptionType::kTree, "",
           "A data set's name, {path: FILE}, or {train: FILE, validation: FILE, test: FILE}."},
          {"validation_share", OptionType::kReal, share,
           "Share cut from train if the data has no validation split.", 0, 0.45},
          {"test_share", OptionType::kReal, share,
           "Share cut from train if the data has no test split.", 0, 0.45}};
}

}  // namespace ablate
