#ifndef TASKS_TOKENIZERS_TOKENIZER_H_
#define TASKS_TOKENIZERS_TOKENIZER_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "tasks/common/tokens.h"
#include "tasks/tokenizers/splitter.h"

namespace ablate {

inline constexpr std::string_view kTokenizerKinds = "bytes|characters|words|sentencepiece|tokens";

struct TokenizerSpec {
  std::string kind;
  int64_t vocabulary = 0;                  // the most ids, reserved ones included; not for bytes
  int32_t reserved = kFirstMaskToken + 1;  // the first ids, which stand for no text; may be 0
};

// Turns text into ids and back. After the reserved ids, commoner pieces have lower ids.
class Tokenizer {
 public:
  // Fits on an even sample of a few megabytes of `text`. If that is not enough, what it finds in
  // the whole is kept in `cache_folder` (see DeriveOnce).
  static absl::StatusOr<std::shared_ptr<const Tokenizer>> Fit(const TokenizerSpec& spec,
                                                              std::string_view text,
                                                              const std::string& cache_folder = "");

  // Of the kind "tokens", for data that is ids already: it has no text, only `ids` more ids after
  // the reserved ones.
  static std::shared_ptr<const Tokenizer> ForIds(int64_t ids, int32_t reserved);

  const std::string& kind() const { return spec_.kind; }
  int32_t reserved() const { return spec_.reserved; }
  int64_t size() const { return size_; }

  // What it takes to write it out.
  const std::vector<std::string>& pieces() const { return pieces_; }
  const Splitter& splitter() const { return *splitter_; }

  // The id of a piece outside the vocabulary; negative if no ids are reserved.
  int32_t unknown() const { return reserved() > 0 ? kUnknownToken : -1; }

  // A separator of documents becomes the end token, or a line break if no ids are reserved.
  Tokens Encode(std::string_view text) const;

  // The `count` tokens from the first boundary at or after `offset`; fewer if the text ends.
  Tokens EncodeFrom(std::string_view text, size_t offset, size_t count) const;

  // Undoes Encode. Each reserved id becomes U+FFFD.
  std::string Decode(std::span<const int32_t> tokens) const;

 private:
  explicit Tokenizer(TokenizerSpec spec);

  void Split(std::string_view text, Splitter::Sink sink) const;
  std::vector<std::string> RankPieces(std::span<const std::string_view> passages) const;
  void Number(const std::vector<std::string>& ranked);

  TokenizerSpec spec_;
  bool by_words_;  // then each line gets a leading space, so that its first word is like the rest
  int64_t size_ = 0;
  std::unique_ptr<Splitter> splitter_;
  std::vector<std::string> pieces_;  // by id
  absl::flat_hash_map<std::string, int32_t> ids_;
};

}  // namespace ablate

#endif  // TASKS_TOKENIZERS_TOKENIZER_H_
