#include <zlib.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string_view>

#include "absl/log/check.h"
#include "absl/strings/strip.h"
#include "base/embedded.h"
#include "base/random.h"
#include "tasks/data/sets/public_sets.h"

namespace ablate {
namespace {

constexpr size_t kBytesBeforeLines = 27;  // versions, the encoding's name, and the vector's flags

uint32_t TakeNumber(std::string_view& bytes) {
  uint32_t number = 0;
  for (const char byte : bytes.substr(0, 4)) number = number << 8 | static_cast<uint8_t>(byte);
  bytes.remove_prefix(4);
  return number;
}

// The file is the lazy-load database of the R package janeaustenr. For each book it has a size and
// a zlib stream, which holds a vector of lines in R's XDR format.
std::string TakeBook(std::string_view& database) {
  uLongf size = TakeNumber(database);
  uLong packed = database.size();
  std::string vector(size, '\0');
  CHECK_EQ(uncompress2(reinterpret_cast<Bytef*>(vector.data()), &size,
                       reinterpret_cast<const Bytef*>(database.data()), &packed),
           Z_OK);
  database.remove_prefix(packed);

  std::string book;
  std::string_view rest = std::string_view(vector).substr(kBytesBeforeLines);
  for (uint32_t lines = TakeNumber(rest); lines > 0; --lines) {
    TakeNumber(rest);  // flags
    const uint32_t length = TakeNumber(rest);
    book.append(rest.substr(0, length)).push_back('\n');
    rest.remove_prefix(length);
  }
  return book;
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

}  // namespace

std::vector<std::string> AbseilHeaders(DataPart /*part*/) {
  std::vector<std::string> headers;
  for (const EmbeddedFile& file : EmbeddedFiles("absl/")) {
    headers.emplace_back(WithoutLicenceBanner(file.content));
  }
  Random(0).Fork("files").Shuffle(headers);
  return headers;
}

std::vector<std::string> PythonModules(DataPart part) {
  std::vector<std::string> modules;
  for (size_t index = 0; const EmbeddedFile& file : EmbeddedFiles("python_library/")) {
    const size_t turn = index++ % 20;
    if (part == (turn == 5 ? kValidationPart : turn == 15 ? kTestPart : kTrainPart))
      modules.emplace_back(file.content);
  }
  return modules;
}

std::vector<std::string> AustenNovels(DataPart part) {
  std::vector<std::string> books;
  for (std::string_view rest = FindEmbeddedFile("austen/novels.rdb")->content; !rest.empty();)
    books.push_back(TakeBook(rest));
  std::ranges::sort(books, std::greater(), &std::string::size);
  if (part != kTrainPart) return {books[part == kValidationPart ? 4 : 5]};
  books.resize(4);
  return books;
}

}  // namespace ablate
