#include "tasks/tokenizers/tokenizer.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/text/unicode.h"
#include "tasks/data/corpus.h"

namespace ablate {
namespace {

// With a fixed alphabet the sample only orders the ids, and SentencePiece is slow on more.
size_t SampleBytes(const TokenizerSpec& spec, size_t text_bytes) {
  if (spec.kind == "bytes" || spec.kind == "sentencepiece") return 1 << 20;
  return spec.reserved > 0 ? 8 << 20 : text_bytes;  // with no unknown, miss no character
}

absl::StatusOr<std::unique_ptr<Splitter>> MakeSplitter(const TokenizerSpec& spec,
                                                       std::span<const std::string_view> sample) {
  if (spec.kind == "bytes") return ByteSplitter();
  if (spec.kind == "characters") return CharacterSplitter();
  if (spec.kind == "words") return WordSplitter();
  return SentencePieceSplitter(sample, spec.vocabulary - spec.reserved, spec.reserved);
}

}  // namespace

Tokenizer::Tokenizer(TokenizerSpec spec)
    : spec_(std::move(spec)), by_words_(kind() == "words" || kind() == "sentencepiece") {}

absl::StatusOr<std::shared_ptr<const Tokenizer>> Tokenizer::Fit(const TokenizerSpec& spec,
                                                                std::string_view text,
                                                                const std::string& cache_folder) {
  if (spec.kind != "bytes" && spec.vocabulary <= spec.reserved) {
    return absl::InvalidArgumentError(
        absl::StrCat("vocabulary must exceed the ", spec.reserved, " special tokens"));
  }
  Tokenizer tokenizer(spec);
  const std::vector<std::string_view> sample =
      SamplePassages(text, SampleBytes(spec, text.size()), 4096);
  ABSL_ASSIGN_OR_RETURN(tokenizer.splitter_, MakeSplitter(spec, sample));
  if (spec.kind != "characters" || spec.reserved > 0) {
    tokenizer.Number(tokenizer.RankPieces(sample));
  } else {
    ABSL_ASSIGN_OR_RETURN(const Converted ranked, DeriveOnce(cache_folder, "characters", [&] {
                            return Converted{.facts = Json::ArrayOf(tokenizer.RankPieces(sample))};
                          }));
    std::vector<std::string> characters;
    for (const Json& character : *ranked.facts.array()) characters.push_back(*character.string());
    tokenizer.Number(characters);
  }
  return std::make_shared<const Tokenizer>(std::move(tokenizer));
}

std::shared_ptr<const Tokenizer> Tokenizer::ForIds(int64_t ids, int32_t reserved) {
  Tokenizer tokenizer({.kind = "tokens", .reserved = reserved});
  tokenizer.size_ = reserved + ids;
  return std::make_shared<const Tokenizer>(std::move(tokenizer));
}

std::vector<std::string> Tokenizer::RankPieces(std::span<const std::string_view> passages) const {
  absl::flat_hash_map<std::string, int64_t> counts;
  for (const std::string& piece : splitter_->Alphabet()) counts[piece] = 0;
  const bool is_limited = counts.empty() && reserved() > 0;
  std::array<int64_t, 256> single_bytes = {};  // most pieces of most texts, and far faster
  for (const std::string_view passage : passages) {
    Split(passage, [&](std::string_view piece) {
      if (!piece.empty()) ++(piece.size() == 1 ? single_bytes[piece[0] & 0xFF] : counts[piece]);
    });
  }
  for (size_t byte = 0; byte < single_bytes.size(); ++byte) {
    if (single_bytes[byte] > 0)
      counts[std::string(1, static_cast<char>(byte))] = single_bytes[byte];
  }
  std::vector<std::pair<int64_t, std::string>> ranked;
  for (const auto& [piece, count] : counts) {
    // Words seen once stay unknown, so that the model learns what to do with the unknown.
    if (count > 1 || kind() != "words") ranked.emplace_back(-count, piece);
  }
  std::ranges::sort(ranked);
  if (is_limited) ranked.resize(std::min(std::ssize(ranked), spec_.vocabulary - reserved()));
  std::vector<std::string> pieces;
  pieces.reserve(ranked.size());
  for (auto& [rank, piece] : ranked) pieces.push_back(std::move(piece));
  return pieces;
}

void Tokenizer::Number(const std::vector<std::string>& ranked) {
  pieces_.assign(reserved(), by_words_ ? " \uFFFD" : "\uFFFD");
  ids_[""] = kEndToken;
  for (const std::string& piece : ranked) {
    ids_[piece] = static_cast<int32_t>(pieces_.size());
    pieces_.push_back(piece);
  }
  size_ = std::ssize(pieces_);
}

// The empty piece is the end of a document.
void Tokenizer::Split(std::string_view text, Splitter::Sink sink) const {
  for (const std::string_view document : absl::StrSplit(text, kDocumentSeparator)) {
    if (document.data() != text.data()) sink(reserved() > 0 ? "" : "\n");
    if (!by_words_) {
      splitter_->Split(document, sink);
      continue;
    }
    for (const std::string_view line : absl::StrSplit(document, '\n')) {
      if (line.data() != document.data()) sink("\n");
      if (!line.empty()) splitter_->Split(absl::StrCat(" ", line), sink);
    }
  }
}

Tokens Tokenizer::Encode(std::string_view text) const {
  Tokens tokens;
  Split(text, [&](std::string_view piece) {
    const auto found = ids_.find(piece);
    tokens.push_back(found == ids_.end() ? unknown() : found->second);
  });
  return tokens;
}

Tokens Tokenizer::EncodeFrom(std::string_view text, size_t offset, size_t count) const {
  const auto boundary = by_words_ ? WordBoundary : CharacterBoundary;
  text.remove_prefix(boundary(text, offset));
  for (size_t bytes = (count + 1) * (by_words_ ? 5 : 1);; bytes *= 2) {
    Tokens tokens = Encode(text.substr(0, boundary(text, bytes)));
    if (tokens.size() <= count && bytes < text.size()) continue;  // the last may be cut short
    tokens.resize(std::min(tokens.size(), count));
    return tokens;
  }
}

std::string Tokenizer::Decode(std::span<const int32_t> tokens) const {
  std::string text;
  for (const int32_t token : tokens) text += pieces_[token];
  if (!by_words_) return text;
  return absl::StrReplaceAll("\n" + text, {{"\n ", "\n"}}).substr(1);
}

}  // namespace ablate
