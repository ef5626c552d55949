#include "tasks/data/source.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <span>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/embedded.h"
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

std::vector<std::string> SetNames() {
  std::vector<std::string> names = {"abseil", "austen", "python"};
  for (const PublicSet& set : PublicSets()) names.emplace_back(set.name);
  return names;
}

absl::Status AdoptSet(const std::string& name, DataSource& source) {
  if (name == "abseil" || name == "austen" || name == "python") {
    source.built_in = name == "abseil"   ? AbseilHeaders
                      : name == "austen" ? AustenNovels
                                         : PythonModules;
    source.reading.format = DataFormat::kText;
    if (name != "abseil") source.files.fill({{name}});
    return absl::OkStatus();
  }
  source.set = FindPublicSet(name);
  if (source.set == nullptr) return source.written.Error(UnknownName("data set", name, SetNames()));
  source.reading.format = source.set->format;
  source.reading.encoding = source.set->encoding;
  source.keeps_overlap = source.set->keeps_overlap;
  for (const PublicFile& file : source.set->files) {
    source.files[file.part].push_back({source.set->MirrorPath(file)});
  }
  if (source.set->non_commercial) {
    source.notes.push_back(Note::Inform(
        "non_commercial", absl::StrCat(name, " is for non-commercial use only (licence: ",
                                       source.set->licence, ")")));
  }
  return absl::OkStatus();
}

// Such a suite has no folder of its own, so what lies in the working folder must not sway it.
bool IsInBuiltInSuite(const Node& node) {
  std::error_code error;
  const std::string ending = absl::StrCat("suites/", node.file, ".yaml");
  return !std::filesystem::is_regular_file(node.file, error) &&
         std::ranges::any_of(EmbeddedFiles(""),
                             [&](const EmbeddedFile& file) { return file.path.ends_with(ending); });
}

// A path, or else a set's name.
absl::Status ReadName(const std::string& folder, DataSource& source) {
  const std::string& name = source.written.text;
  const bool is_set = std::ranges::count(SetNames(), name) > 0;
  const bool is_taken = source.reading.old_rules ? is_set && name != "novels" && name != "austen"
                                                 : is_set && IsInBuiltInSuite(source.written);
  if (std::error_code error;
      name.find_first_of("./*") == std::string::npos &&
      (name.empty() || is_taken || !std::filesystem::exists(Resolve(name, folder), error))) {
    return AdoptSet(name, source);
  }
  if (is_set) {
    source.notes.push_back(Note::Inform(
        "own_data",
        absl::StrCat("read your own ", name, "; `data: {name: ", name, "}` is the public set")));
  }
  absl::Status status = AddFiles(Resolve(name, folder), kTrainPart, source);
  if (status.ok() && !source.reading.old_rules)
    status = SortIntoSplits(source.files, /*even_if_named=*/true, source.notes);
  return status.ok() ? status : source.written.Error(status.message());
}

absl::Status ReadPadding(const Options& keys, DataSource& source) {
  const std::string& padding = keys.Text("padding");
  source.removes_padding = padding != "none";
  if (padding == "auto" || padding == "none" ||
      (absl::SimpleAtoi(padding, &source.padding_id.emplace()) && source.padding_id >= 0))
    return absl::OkStatus();
  return keys.Error("padding", "padding must be auto, none or the id that pads");
}

std::span<const OptionSpec> DataKeys() {
  static const auto* const kKeys = new std::vector<OptionSpec>{
      {"name", OptionType::kText, "", "A public set, in place of files."},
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
      {"quotes", OptionType::kBool, "", "Whether quotes enclose a table's fields."},
      {.name = "overlap",
       .type = OptionType::kText,
       .doc = "What becomes of training data that is also held out.",
       .choices = "remove|keep"},
      {"padding", OptionType::kText, "auto", "The token id that pads, or none."}};
  return *kKeys;
}

absl::Status ReadMapping(const std::string& folder, DataSource& source) {
  ABSL_ASSIGN_OR_RETURN(const Options keys, Options::Parse(source.written, DataKeys(), "data"));
  if (keys.Has("name")) {
    ABSL_RETURN_IF_ERROR(source.written.CheckKeys(std::vector<std::string>{"name", "overlap"},
                                                  "key of a public set"));
    ABSL_RETURN_IF_ERROR(AdoptSet(keys.Text("name"), source));
  }
  if (keys.Has("overlap")) source.keeps_overlap = keys.Text("overlap") == "keep";
  if (keys.Has("name")) return absl::OkStatus();
  ABSL_RETURN_IF_ERROR(ReadPadding(keys, source));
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
  if (!source.reading.old_rules) {
    const absl::Status sorted = SortIntoSplits(source.files, keys.Has("path"), source.notes);
    if (!sorted.ok()) return source.written.Error(sorted.message());
  }
  source.held_out_in_train = SeparateSplits(source.files, source.notes);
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
                                                   const std::string& folder, bool old_rules) {
  if (!options.Has("data")) {
    return options.Error("data", "this task needs `data`: a data set's name, or {path: FILE}");
  }
  DataSource source{.written = options.Tree("data"), .reading = {.old_rules = old_rules}};
  for (const Node& entry : source.written.children) {
    if (options.values().Find(entry.key) == nullptr) continue;
    return entry.Error(absl::StrCat("`", entry.key, "` is a key of the task, not of its `data`"));
  }
  ABSL_RETURN_IF_ERROR(source.written.kind == Node::Kind::kScalar ? ReadName(folder, source)
                                                                  : ReadMapping(folder, source));
  Abridge(source.notes);
  if (old_rules) {
    source.keeps_overlap = true;
    source.removes_padding = false;
  }
  for (const DataPart part : {kValidationPart, kTestPart}) {
    if (!source.files[part].empty()) continue;
    source.shares[part] = options.Real(absl::StrCat(kDataPartNames[part], "_share"));
  }
  if (source.files[kTestPart].empty() && source.shares[kTestPart] == 0) {
    return options.Error("test_share", "test_share must be above 0, as the data has no test split");
  }
  return source;
}

Fields DataSource::FieldsOr(std::span<const std::string> given, const char* fallback) const {
  Fields fields = {
      .paths = {given.begin(), given.end()}, .records = records, .old_rules = reading.old_rules};
  if (given.empty()) fields.paths = {fallback};
  fields.texts = fields.paths.size();
  return fields;
}

absl::StatusOr<OpenedFile> DataSource::Open(const std::string& file, Reading::Use use,
                                            const Fields& fields,
                                            std::vector<Note>& file_notes) const {
  ABSL_ASSIGN_OR_RETURN(const SharedText stored, StoredBytes(set, file));
  return OpenedFile::Open(
      file, stored,
      {reading.format, reading.encoding, reading.style, use, fields, reading.old_rules},
      file_notes);
}

absl::StatusOr<OpenedFile> DataSource::OpenText(const std::string& file) const {
  ABSL_ASSIGN_OR_RETURN(const SharedText stored, StoredBytes(set, file));
  std::vector<Note> none;
  return OpenedFile::Open(file, stored, {DataFormat::kText, reading.encoding}, none);
}

absl::StatusOr<Converted> DataSource::Convert(std::string recipe, Conversion convert) const {
  if (built_in != nullptr) return convert();
  absl::StrAppend(&recipe, absl::StrFormat("\n%a %a ", shares[kValidationPart], shares[kTestPart]),
                  keeps_overlap, reading.old_rules, removes_padding, padding_id.value_or(-1));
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
  const auto informs = [](const Note& note) { return note.severity == Severity::kInform; };
  const size_t count = std::ranges::count_if(notes, informs);
  if (count <= kMaxNotes + 1) return;
  size_t seen = 0;
  std::erase_if(notes, [&](const Note& note) { return informs(note) && ++seen > kMaxNotes; });
  notes.push_back(Note::Inform(
      "more_notes", absl::StrCat(count - kMaxNotes, " more notes on files are like these")));
}

std::vector<OptionSpec> DataOptions(std::string_view share) {
  return {
      {.name = "data",
       .type = OptionType::kTree,
       .doc = "A data set's name, {path: FILE}, or {train: FILE, validation: FILE, test: FILE}.",
       .keys = DataKeys},
      {"validation_share", OptionType::kReal, share,
       "Share cut from train if the data has no validation split.", 0, 0.45},
      {"test_share", OptionType::kReal, share,
       "Share cut from train if the data has no test split.", 0, 0.45}};
}

}  // namespace ablate
