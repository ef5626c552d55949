#ifndef TASKS_DATA_GUARDS_PASSAGE_SCANNER_H_
#define TASKS_DATA_GUARDS_PASSAGE_SCANNER_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/functional/function_ref.h"

namespace ablate {

// A part of a document by which a copy can be known. Its key is a hash of its symbols: token ids,
// or folded characters (FoldCharacter), so letter case and spacing make no difference.
struct Excerpt {
  enum class Kind : uint8_t { kPassage, kLine, kShortLine, kDocument };

  Kind kind;
  uint64_t key;
  std::string_view text;
};

struct PassageRule {
  bool ids = false;
  size_t symbols = 0;  // in a passage, at most 256
  // Of so many passages in a row, only that with the least hash is given (winnowing: Schleimer et
  // al. 2003), with the text of them all. So texts that share symbols + window - 1 share a key.
  size_t window = 1;

  // A window that keeps the number of excerpts in `bytes` of data near a million, up to 64.
  static PassageRule For(bool ids, size_t symbols, size_t bytes);
};

// Gives the excerpts of documents, in the order of their ends. Rows of ids must follow each other
// in memory, and their passages run on from one to the next.
class PassageScanner {
 public:
  using Sink = absl::FunctionRef<void(const Excerpt&)>;

  PassageScanner(PassageRule rule, Sink sink);
  ~PassageScanner() { ClosePassages(); }
  PassageScanner(const PassageScanner&) = delete;
  PassageScanner& operator=(const PassageScanner&) = delete;

  void Scan(std::string_view document);

 private:
  static constexpr size_t kChunk = 256;  // symbols that are read at a time
  static constexpr size_t kRing = 1024;  // holds a chunk, a passage and two windows

  uint64_t ScanLine(std::string_view line);
  size_t ReadIds(std::string_view& bytes);
  size_t ReadCharacters(std::string_view& text);
  void HashUpTo(size_t end, uint64_t& line_hash);
  void MoveWindow(size_t end);
  void GivePassage(size_t end);
  void ClosePassages();

  PassageRule rule_;
  Sink sink_;
  uint64_t power_ = 1;           // by which a symbol's weight grows over a passage
  const char* limit_ = nullptr;  // the document's end
  size_t count_ = 0;             // of symbols so far
  size_t least_ = 0;             // the end of the window's least passage; 0 before the first
  size_t from_ = 0;              // the start of the first window in which that was the least

  // By the number of a symbol, modulo kRing. Hashes are of what comes before it.
  std::array<uint32_t, kRing> symbols_;
  std::array<const char*, kRing> places_;
  std::array<uint64_t, kRing> prefix_hashes_;
  std::array<uint64_t, kRing> passage_hashes_;
};

}  // namespace ablate

#endif  // TASKS_DATA_GUARDS_PASSAGE_SCANNER_H_
