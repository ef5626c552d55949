#ifndef TASKS_TOKENIZERS_SPLITTER_H_
#define TASKS_TOKENIZERS_SPLITTER_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace ablate {

// Cuts a line into pieces that, joined, give the line again.
class Splitter {
 public:
  using Sink = absl::FunctionRef<void(std::string_view piece)>;

  virtual ~Splitter() = default;

  virtual void Split(std::string_view line, Sink sink) const = 0;

  // Every piece that it can give, or none if they are without number.
  virtual std::vector<std::string> Alphabet() const { return {}; }

  // Of a unigram model: a piece's score, and the pieces that it cuts out before it looks at the
  // rest.
  virtual float LogProbability(std::string_view /*piece*/) const { return 0; }
  virtual std::vector<std::string> WholePieces() const { return {}; }
};

std::unique_ptr<Splitter> ByteSplitter();
std::unique_ptr<Splitter> CharacterSplitter();

// A piece is a run of letters and digits or any other one character, with the space before it.
std::unique_ptr<Splitter> WordSplitter();

// A unigram SentencePiece model of at most `pieces` pieces, the 256 bytes among them, so that no
// text is unknown. It is fitted on `passages` once, and then found in the cache. `reserved` is for
// errors: how many more ids the vocabulary has.
absl::StatusOr<std::unique_ptr<Splitter>> SentencePieceSplitter(
    std::span<const std::string_view> passages, int64_t pieces, int64_t reserved);

}  // namespace ablate

#endif  // TASKS_TOKENIZERS_SPLITTER_H_
