#include "tasks/data/source.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/names.h"
#include "tasks/data/fetch.h"

namespace ablate {
namespace {

constexpr std::array<OptionSpec, 7> kDataKeys = {{
    {"path", OptionType::kTextList, "", "All the data."},
    {"train", OptionType::kTextList, "", "The training split."},
    {"validation", OptionType::kTextList, "", "The validation split."},
    {"test", OptionType::kTextList, "", "The test split."},
    {.name = "format",
     .type = OptionType::kText,
     .doc = "Overrides what the file's name and content suggest.",
     .choices = "text|csv|tsv|json|jsonl|label_first|aligned"},
    {"header", OptionType::kBool, "true", "Whether a table names its columns."},
    {"quotes", OptionType::kBool, "", "Whether quotes enclose a table's fields."},
}};

DataFormat FormatNamed(std::string_view name) {
  if (name == "text") return DataFormat::kText;
  if (name == "csv" || name == "tsv") return DataFormat::kDelimited;
  if (name == "json" || name == "jsonl") return DataFormat::kJson;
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

absl::Status AddFiles(const Options& keys, std::string_view key, const std::string& folder,
                      std::vector<std::string>& files) {
  if (!keys.Has(key)) return absl::OkStatus();
  for (const std::string& path : keys.Texts(key)) {
    files.push_back(Resolve(path, folder));
    if (path.empty() || !Exists(files.back())) {
      return keys.Error(key, absl::StrCat("there is no file or folder '", files.back(), "'"));
    }
  }
  return absl::OkStatus();
}

absl::Status ReadMapping(const std::string& folder, DataSource& source) {
  ABSL_ASSIGN_OR_RETURN(const Options keys, Options::Parse(source.written, kDataKeys, "data"));
  ABSL_RETURN_IF_ERROR(AddFiles(keys, "path", folder, source.files[kTrainPart]));
  for (size_t part = 0; part < kDataPartNames.size(); ++part) {
    ABSL_RETURN_IF_ERROR(AddFiles(keys, kDataPartNames[part], folder, source.files[part]));
  }
  if (keys.Has("path") == keys.Has("train") || source.files[kTrainPart].empty()) {
    return source.written.Error("data needs one of `path` and `train`");
  }
  if (keys.Has("format")) source.format = FormatNamed(keys.Text("format"));
  source.style.header = keys.Bool("header");
  if (keys.Has("quotes")) source.style.quotes = keys.Bool("quotes");
  return absl::OkStatus();
}

// A registered name, or else a path.
absl::Status ReadName(const std::string& folder, DataSource& source) {
  const std::string& name = source.written.text;
  if (name == kAbseilCorpus) source.built_in = kAbseilCorpus;
  // A file of this name was read before there was such a corpus, and still is.
  if (name == kAustenCorpus && !Exists(Resolve(name, folder))) {
    source.built_in = kAustenCorpus;
    source.files.fill({name});
  }
  source.set = FindPublicSet(name);
  if (!source.built_in.empty()) {
    source.format = DataFormat::kText;
  } else if (source.set != nullptr) {
    source.format = source.set->format;
    for (const PublicFile& file : source.set->files) {
      source.files[file.part].push_back(source.set->MirrorPath(file));
    }
  } else if (const std::string path = Resolve(name, folder); !name.empty() && Exists(path)) {
    source.files[kTrainPart].push_back(path);
  } else if (name.find_first_of("./") != std::string::npos) {
    return source.written.Error(absl::StrCat("there is no file or folder '", path, "'"));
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
  for (const DataPart part : {kValidationPart, kTestPart}) {
    if (!source.files[part].empty()) continue;
    source.shares[part] = options.Real(absl::StrCat(kDataPartNames[part], "_share"));
  }
  if (source.files[kTestPart].empty() && source.shares[kTestPart] == 0) {
    return options.Error("test_share", "test_share must be above 0, as the data has no test split");
  }
  return source;
}

absl::StatusOr<SharedText> DataSource::Read(const std::string& file,
                                            std::vector<std::string>& notes) const {
  if (set == nullptr) return ReadTextFile(file, notes);
  const auto pinned = std::ranges::find(
      set->files, file, [this](const PublicFile& other) { return set->MirrorPath(other); });
  ABSL_ASSIGN_OR_RETURN(std::string bytes, FetchPublicFile(*set, *pinned));
  return TextOfBytes(std::move(bytes), file, notes);
}

std::vector<std::string> DataSource::Notes() const {
  if (set == nullptr || !set->non_commercial) return {};
  return {absl::StrCat(set->name, " is for non-commercial use only (licence: ", set->licence, ")")};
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
