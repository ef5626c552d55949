#include <sentencepiece_processor.h>
#include <sentencepiece_trainer.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "absl/log/check.h"
#include "absl/status/status_macros.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "tasks/data/corpus.h"
#include "tasks/tokenizers/splitter.h"

namespace ablate {
namespace {

// One thread, as sums over several depend on their number; and the text is left as it is.
constexpr std::string_view kTrainerFlags =
    "--model_type=unigram --num_threads=1 --byte_fallback=true --hard_vocab_limit=false "
    "--normalization_rule_name=identity --add_dummy_prefix=false --remove_extra_whitespaces=false "
    "--bos_id=-1 --eos_id=-1 --minloglevel=2";

constexpr int64_t kCandidatesPerPiece = 8;

// SentencePiece learns nothing from the first, and reads the second as a space. In a text they are
// cut out beforehand.
constexpr std::string_view kUnknownSymbol = "<unk>";
constexpr std::string_view kSpaceSymbol = "\u2581";
constexpr std::array<std::string_view, 3> kOwnSymbols = {" <unk>", kUnknownSymbol, kSpaceSymbol};

// Gives `symbol` each of `symbols` in `line`, and `plain` what lies between.
void CutAtSymbols(std::string_view line, std::span<const std::string> symbols, Splitter::Sink plain,
                  Splitter::Sink symbol) {
  if (symbols.empty()) return line.empty() ? void() : plain(line);
  bool first = true;
  for (const std::string_view part : absl::StrSplit(line, symbols[0])) {
    if (!std::exchange(first, false)) symbol(symbols[0]);
    CutAtSymbols(part, symbols.subspan(1), plain, symbol);
  }
}

class FittedSplitter final : public Splitter {
 public:
  FittedSplitter(std::string_view model, std::vector<std::string> symbols)
      : added_(std::move(symbols)), cut_(added_) {
    if (std::ranges::count(cut_, kSpaceSymbol) == 0) cut_.emplace_back(kSpaceSymbol);
    CHECK(processor_.LoadFromSerializedProto(model).ok());
    for (int id = 0; id < processor_.GetPieceSize(); ++id) pieces_.push_back(TextOfPiece(id));
  }

  void Split(std::string_view line, Sink sink) const override {
    const auto encode = [&](std::string_view plain) {
      std::vector<int> ids;
      CHECK(processor_.Encode(plain, &ids).ok());
      for (const int id : ids) sink(pieces_[id]);
    };
    CutAtSymbols(line, cut_, encode, [&](std::string_view symbol) {
      if (std::ranges::count(added_, symbol) > 0) return sink(symbol);
      for (size_t i = 0; i < symbol.size(); ++i) sink(symbol.substr(i, 1));
    });
  }

  float LogProbability(std::string_view piece) const override {
    constexpr float kLastResort = -100;
    if (std::ranges::count(added_, piece) > 0) return 0;
    const int id = processor_.PieceToId(absl::StrReplaceAll(piece, {{" ", kSpaceSymbol}}));
    return processor_.IsUnknown(id) ? kLastResort : processor_.GetScore(id);
  }

  std::vector<std::string> WholePieces() const override { return cut_; }

  // Piece 0 stands for the unknown, which the byte pieces make needless.
  std::vector<std::string> Alphabet() const override {
    std::vector<std::string> alphabet = added_;
    alphabet.insert(alphabet.end(), pieces_.begin() + 1, pieces_.end());
    return alphabet;
  }

 private:
  std::string TextOfPiece(int id) const {
    const std::string& piece = processor_.IdToPiece(id);
    if (!processor_.IsByte(id)) return absl::StrReplaceAll(piece, {{kSpaceSymbol, " "}});
    std::string byte;
    CHECK(absl::HexStringToBytes(piece.substr(3, 2), &byte)) << piece;  // "<0x0A>"
    return byte;
  }

  std::vector<std::string> added_;  // own symbols that are pieces
  std::vector<std::string> cut_;    // those, and any that must go as bytes
  sentencepiece::SentencePieceProcessor processor_;
  std::vector<std::string> pieces_;
};

// Lines as the tokenizer will give them, cut short because the trainer passes over long ones.
// `symbols` gets the own symbols that were cut out of them.
std::vector<std::string> Sentences(std::span<const std::string_view> passages,
                                   std::vector<std::string>& symbols) {
  constexpr size_t kSentenceBytes = 2000;
  const std::vector<std::string> own(kOwnSymbols.begin(), kOwnSymbols.end());
  std::set<std::string_view> found;
  std::vector<std::string> sentences;
  for (const std::string_view passage : passages) {
    for (std::string_view line : absl::StrSplit(passage, absl::ByAnyChar("\n\xFF"))) {
      while (!line.empty()) {
        const size_t size = WordBoundary(line, kSentenceBytes);
        CutAtSymbols(
            absl::StrCat(" ", line.substr(0, size)), own,
            [&](std::string_view plain) { sentences.emplace_back(plain); },
            [&](std::string_view symbol) { found.insert(symbol); });
        line.remove_prefix(size);
      }
    }
  }
  if (found.contains(kOwnSymbols[0])) found.insert(kUnknownSymbol);  // as after a quote
  symbols.assign(found.begin(), found.end());                        // sorted, as kOwnSymbols are
  return sentences;
}

// `others` is how many ids the vocabulary has beyond the model's.
absl::StatusOr<Converted> TrainModel(const std::string& flags,
                                     const std::vector<std::string>& sentences, int64_t others) {
  std::string model;
  sentencepiece::SetMinLogLevel(2);
  const auto status = sentencepiece::SentencePieceTrainer::Train(flags, sentences, &model);
  if (status.ok()) return Converted{.sections = {SharedText(model)}};
  // "... Vocabulary size is smaller than required_chars. 97 vs 285. Increase vocab_size ..."
  const std::string_view message = status.message();
  const std::string_view after = message.substr(std::min(message.rfind(" vs "), message.size()));
  if (int64_t needed = 0; absl::StrContains(message, "required_chars") && after.size() > 4 &&
                          absl::SimpleAtoi(after.substr(4, after.find('.') - 4), &needed)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "sentencepiece needs a larger `vocabulary` for this text: at least ", needed + others,
        ", for the special tokens, the 256 bytes and the text's characters"));
  }
  return absl::InvalidArgumentError(
      "sentencepiece finds too little in this text to fit; use `tokenizer: bytes`");
}

// Whether they are written without spaces between words.
bool LacksSpaces(std::span<const std::string_view> passages) {
  constexpr int64_t kMaxBytesPerSpace = 32;
  int64_t excess = 0;
  for (const std::string_view passage : passages) {
    excess += std::ssize(passage) - kMaxBytesPerSpace * std::ranges::count(passage, ' ');
  }
  return excess > 0;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Splitter>> SentencePieceSplitter(
    std::span<const std::string_view> passages, int64_t pieces, int64_t reserved) {
  std::vector<std::string> symbols;
  const std::vector<std::string> sentences = Sentences(passages, symbols);
  // The model has a piece for the unknown, and counts its characters only if the bytes fit.
  constexpr int64_t kMinModelSize = 257;
  const int64_t added = std::ssize(symbols) - 1;
  std::string flags =
      absl::StrCat(kTrainerFlags, " --vocab_size=", std::max(pieces - added, kMinModelSize));
  // Without spaces no two words are alike, so the candidates, and the rounds that it takes to prune
  // them, would grow with the text.
  if (LacksSpaces(passages)) {
    absl::StrAppend(&flags, " --seed_sentencepiece_size=", kCandidatesPerPiece * pieces);
  }
  ABSL_ASSIGN_OR_RETURN(const Converted model,
                        ConvertOnce(flags + "\n" + absl::StrJoin(sentences, "\n"), [&] {
                          return TrainModel(flags, sentences, reserved + added);
                        }));
  return std::make_unique<FittedSplitter>(model.sections[0].view(), symbols);
}

}  // namespace ablate
