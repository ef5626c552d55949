#include "tasks/data/source.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/names.h"
#include "tasks/data/compression.h"
#include "tasks/data/fetch.h"

namespace ablate {
namespace {

constexpr std::array<OptionSpec, 8> kDataKeys = {{
    {"path", OptionType::kTextList, "", "All the data."},
    {"train", OptionType::kTextList, "", "The training split."},
    {"validation", OptionType::kTextList, "", "The validation split."},
    {"test", OptionType::kTextList, "", "The test split."},
    {.name = "format",
     .type = OptionType::kText,
     .doc = "Overrides what the file's name and content suggest.",
     .choices = "text|csv|tsv|json|jsonl|parquet|label_first|aligned|uint16|uint32"},
    {"records", OptionType::kText, "", "The path to nested records, as in data.paragraphs.qas."},
    {"header", OptionType::kBool, "true", "Whether a table names its columns."},
    {"quotes", OptionType::kBool, "", "Whether quotes enclose a table's fields."},
}};

DataFormat FormatNamed(std::string_view name) {
  if (name == "text") return DataFormat::kText;
  if (name == "csv" || name == "tsv") return DataFormat::kDelimited;
  if (name == "json" || name == "jsonl") return DataFormat::kJson;
  if (name == "parquet") return DataFormat::kParquet;
  if (name == "uint16") return DataFormat::kTokens16;
  if (name == "uint32") return DataFormat::kTokens32;
  return name == "aligned" ? DataFormat::kAligned : DataFormat::kLabelFirst;
}

std::string Resolve(const std::string& path, const std::string& folder) {
  const char* home = std::getenv("HOME");
  if (path.starts_with("~/") && home != nullptr) return home + path.substr(1);
  return (std::filesystem::path(folder) / path).string();
}

bool Exists(const std::string& path) {
  std::error_code error;
  return std::filesystem::exists(path, error);
}

absl::Status AddFiles(const std::string& path, DataPart part, DataSource& source) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<DataFile> files,
                        ListFiles(path, source.format != DataFormat::kText, source.notes));
  source.files[part].insert(source.files[part].end(), files.begin(), files.end());
  NameClassesAlike(source.files[part]);
  return absl::OkStatus();
}

absl::Status ReadMapping(const std::string& folder, DataSource& source) {
  ABSL_ASSIGN_OR_RETURN(const Options keys, Options::Parse(source.written, kDataKeys, "data"));
  if (keys.Has("format")) source.format = FormatNamed(keys.Text("format"));
  if (keys.Has("records")) source.records = keys.Text("records");
  source.style.header = keys.Bool("header");
  if (keys.Has("quotes")) source.style.quotes = keys.Bool("quotes");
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

// A registered name, or else a path.
absl::Status ReadName(const std::string& folder, DataSource& source) {
  const std::string& name = source.written.text;
  if (name == kAbseilCorpus) source.built_in = kAbseilCorpus;
  // A file or folder of either name was read before there was such a corpus, and still is.
  const bool is_path = !name.empty() && Exists(Resolve(name, folder));
  if (name == kAustenCorpus && !is_path) {
    source.built_in = kAustenCorpus;
    source.files.fill({{name}});
  }
  if (name != "novels" || !is_path) source.set = FindPublicSet(name);
  if (!source.built_in.empty()) {
    source.format = DataFormat::kText;
  } else if (source.set != nullptr) {
    source.format = source.set->format;
    for (const PublicFile& file : source.set->files) {
      source.files[file.part].push_back({source.set->MirrorPath(file)});
    }
    if (source.set->non_commercial) {
      source.notes.push_back(absl::StrCat(
          name, " is for non-commercial use only (licence: ", source.set->licence, ")"));
    }
  } else if (is_path || name.find_first_of("./*") != std::string::npos) {
    const absl::Status added = AddFiles(Resolve(name, folder), kTrainPart, source);
    if (!added.ok()) return source.written.Error(added.message());
  } else {
    std::vector<std::string> names = {std::string(kAbseilCorpus), std::string(kAustenCorpus)};
    for (const PublicSet& set : PublicSets()) names.emplace_back(set.name);
    return source.written.Error(UnknownName("data set", name, names));
  }
  return absl::OkStatus();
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

absl::StatusOr<SharedText> DataSource::Bytes(const std::string& file) const {
  if (set == nullptr) {
    ABSL_ASSIGN_OR_RETURN(const SharedText bytes, SharedText::OfFile(file));
    return Decompress(bytes, file);
  }
  const auto pinned = std::ranges::find(
      set->files, file, [this](const PublicFile& other) { return set->MirrorPath(other); });
  ABSL_ASSIGN_OR_RETURN(std::string bytes, FetchPublicFile(*set, *pinned));
  return Decompress(SharedText(std::move(bytes)), file);
}

absl::StatusOr<SharedText> DataSource::Text(const std::string& file,
                                            std::vector<std::string>& text_notes) const {
  ABSL_ASSIGN_OR_RETURN(const SharedText bytes, Bytes(file));
  return TextOfBytes(bytes, file, text_notes);
}

absl::StatusOr<Converted> DataSource::Convert(std::string recipe, Conversion convert) const {
  if (!built_in.empty()) return convert();
  if (set != nullptr) {
    constexpr int64_t kMinKeptBytes = 8 << 20;
    int64_t bytes = 0;
    for (const PublicFile& file : set->files) {
      absl::StrAppend(&recipe, " ", file.part, file.sha256);
      bytes += file.bytes;
    }
    return bytes < kMinKeptBytes ? convert() : ConvertOnce(recipe, convert);
  }
  absl::StrAppend(&recipe, "\n", format, " ", style.header, style.quotes.has_value(),
                  style.quotes.value_or(false), " ", records);
  std::vector<std::string> paths;
  for (const DataPart part : kDataParts) {
    for (const DataFile& file : files[part]) {
      absl::StrAppend(&recipe, "\n", part, file.named, file.class_name, "/", FileName(file.path));
      paths.push_back(file.path);
    }
  }
  return ConvertOnce(recipe, paths, convert);
}

void Abridge(std::vector<std::string>& notes) {
  constexpr size_t kMaxNotes = 5;
  if (notes.size() <= kMaxNotes + 1) return;
  notes[kMaxNotes] = absl::StrCat(notes.size() - kMaxNotes, " more notes on files are like these");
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
