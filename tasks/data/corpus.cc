#include "tasks/data/corpus.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/embedded.h"
#include "base/random.h"
#include "base/sha256.h"
#include "base/text/unicode.h"
#include "tasks/data/austen.h"

namespace ablate {
namespace {

// Texts end to end, with a line break after each but the last.
struct Documents {
  SharedText text;
  std::vector<size_t> starts;
};

class DocumentJoiner {
 public:
  void Add(std::string_view document) {
    if (document.empty()) return;
    if (!text_.empty()) text_ += '\n';
    starts_.push_back(text_.size());
    text_ += document;
  }
  Documents Finish() && { return {SharedText(std::move(text_)), std::move(starts_)}; }

 private:
  std::string text_;
  std::vector<size_t> starts_;
};

// Names often sort by topic or date; a fixed shuffle makes the held-out end a fair sample.
template <typename Files>
void MixFiles(Files& sorted) {
  Random(0).Fork("files").Shuffle(sorted);
}

std::string_view WithoutLicenceBanner(std::string_view header) {
  constexpr std::string_view kLastWords = "limitations under the License.";
  const size_t end = header.find(kLastWords);
  if (end == std::string_view::npos) return header;
  header.remove_prefix(end + kLastWords.size());
  while (absl::ConsumePrefix(&header, "\n") || absl::ConsumePrefix(&header, "//\n")) {
  }
  return header;
}

Documents AbseilHeaders() {
  std::vector<EmbeddedFile> headers = EmbeddedFiles("absl/");
  MixFiles(headers);
  DocumentJoiner joiner;
  for (const EmbeddedFile& header : headers) joiner.Add(WithoutLicenceBanner(header.content));
  return std::move(joiner).Finish();
}

// Every file at any depth, but for hidden ones.
absl::StatusOr<std::vector<std::string>> ListFolder(const std::string& folder) {
  std::vector<std::string> files;
  std::error_code error;
  std::filesystem::recursive_directory_iterator entry(folder, error);
  for (; !error && entry != end(entry); entry.increment(error)) {
    std::error_code broken_link;
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file(broken_link)) {
      files.push_back(entry->path().string());
    }
  }
  if (error) return absl::InvalidArgumentError(absl::StrCat(folder, ": ", error.message()));
  std::ranges::sort(files);
  MixFiles(files);
  return files;
}

absl::StatusOr<Documents> ReadDocuments(const DataSource& source, DataPart part,
                                        std::vector<std::string>& notes) {
  if (source.built_in == kAbseilCorpus) return AbseilHeaders();
  DocumentJoiner joiner;
  if (source.built_in == kAustenCorpus) {
    for (const std::string& novel : AustenNovels(part)) joiner.Add(novel);
    return std::move(joiner).Finish();
  }
  std::vector<std::string> files;
  for (const std::string& path : source.files[part]) {
    std::error_code error;
    if (source.set == nullptr && std::filesystem::is_directory(path, error)) {
      ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> listed, ListFolder(path));
      files.insert(files.end(), listed.begin(), listed.end());
    } else {
      files.push_back(path);
    }
  }
  for (const std::string& file : files) {
    ABSL_ASSIGN_OR_RETURN(SharedText text, source.Read(file, notes));
    if (files.size() == 1) return Documents{std::move(text), {0}};  // spares a copy
    joiner.Add(text.view());
  }
  if (constexpr size_t kMaxNotes = 5; notes.size() > kMaxNotes + 1) {
    notes[kMaxNotes] = absl::StrCat(notes.size() - kMaxNotes, " more files are not UTF-8");
    notes.resize(kMaxNotes + 1);
  }
  return std::move(joiner).Finish();
}

// Where to cut `share` of the documents off before `end`: at the nearest start of a file, unless
// that changes the part's size by more than half.
size_t CutPoint(const Documents& documents, size_t end, double share) {
  const auto size = static_cast<double>(documents.text.view().size());
  const double ideal = std::max(0.0, static_cast<double>(end) - share * size);
  const auto distance = [ideal](size_t start) {
    return std::abs(static_cast<double>(start) - ideal);
  };
  const size_t nearest = std::ranges::min(documents.starts, {}, distance);
  if (distance(nearest) <= share * size / 2) return nearest;
  return CharacterBoundary(documents.text.view(), static_cast<size_t>(ideal));
}

void CutMissingParts(const Documents& documents, const DataSource& source, Corpus& corpus) {
  size_t end = documents.text.view().size();
  for (const DataPart part : {kTestPart, kValidationPart}) {
    if (source.shares[part] == 0) continue;
    const size_t cut = CutPoint(documents, end, source.shares[part]);
    corpus.parts[part] = documents.text.Part(cut, end);
    end = cut;
    if (documents.starts.size() > 1 && !std::ranges::binary_search(documents.starts, cut)) {
      corpus.notes.push_back(absl::StrCat("the files are too few to hold out whole ones, so the ",
                                          kDataPartNames[part], " split starts within a file"));
    }
  }
  corpus.parts[kTrainPart] = documents.text.Part(0, end);
}

}  // namespace

absl::StatusOr<Corpus> LoadCorpus(const DataSource& source) {
  if (source.format != DataFormat::kText && source.format != DataFormat::kDetect) {
    return source.written.Error("this task needs running text, and the data holds examples");
  }
  Corpus corpus{.notes = source.Notes()};
  for (const DataPart part : {kTrainPart, kValidationPart, kTestPart}) {
    if (part != kTrainPart && source.files[part].empty()) continue;
    std::vector<std::string> conversions;
    ABSL_ASSIGN_OR_RETURN(const Documents documents, ReadDocuments(source, part, conversions));
    corpus.notes.insert(corpus.notes.end(), conversions.begin(), conversions.end());
    if (documents.text.view().empty()) {
      return source.written.Error(absl::StrCat(source.files[part].front(), " holds no text"));
    }
    corpus.parts[part] = documents.text;
    if (part == kTrainPart) CutMissingParts(documents, source, corpus);
  }
  std::string hashes;
  for (const SharedText& part : corpus.parts) hashes += Sha256(part.view());
  corpus.hash = Sha256(hashes);
  return corpus;
}

size_t WordBoundary(std::string_view text, size_t offset) {
  constexpr size_t kMaxWordBytes = 64;
  if (offset == 0 || offset >= text.size()) return std::min(offset, text.size());
  const size_t gap = text.substr(offset - 1, kMaxWordBytes).find_first_of(" \n");
  return gap == std::string_view::npos ? CharacterBoundary(text, offset) : offset + gap;
}

std::vector<std::string_view> SamplePassages(std::string_view text, size_t bytes,
                                             size_t passage_bytes) {
  if (text.size() <= bytes) return {text};
  const size_t count = std::max<size_t>(1, bytes / passage_bytes);
  std::vector<std::string_view> passages;
  for (size_t i = 0; i < count; ++i) {
    const size_t offset = text.size() / count * i;
    const size_t begin = WordBoundary(text, offset);
    const size_t end = std::max(begin, WordBoundary(text, offset + bytes / count));
    passages.push_back(text.substr(begin, end - begin));
  }
  return passages;
}

}  // namespace ablate
