#include <sentencepiece_processor.h>
#include <sentencepiece_trainer.h>

#include "absl/log/check.h"
#include "absl/status/status_macros.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/files.h"
#include "base/sha256.h"
#include "tasks/data/cache.h"
#include "tasks/data/corpus.h"
#include "tasks/tokenizers/splitter.h"

namespace ablate {
namespace {

// One thread, as sums over several depend on their number; and the text is left as it is.
constexpr std::string_view kTrainerFlags =
    "--model_type=unigram --num_threads=1 --byte_fallback=true --hard_vocab_limit=false "
    "--normalization_rule_name=identity --add_dummy_prefix=false --remove_extra_whitespaces=false "
    "--bos_id=-1 --eos_id=-1 --minloglevel=2";

class FittedSplitter final : public Splitter {
 public:
  bool Load(const std::string& model) {
    if (!processor_.LoadFromSerializedProto(model).ok()) return false;
    for (int id = 0; id < processor_.GetPieceSize(); ++id) pieces_.push_back(TextOfPiece(id));
    return true;
  }

  void Split(std::string_view line, Sink sink) const override {
    std::vector<int> ids;
    CHECK(processor_.Encode(line, &ids).ok());
    for (const int id : ids) sink(pieces_[id]);
  }

  // Piece 0 stands for the unknown, which the byte pieces make needless.
  std::vector<std::string> Alphabet() const override {
    return {pieces_.begin() + 1, pieces_.end()};
  }

 private:
  std::string TextOfPiece(int id) const {
    const std::string& piece = processor_.IdToPiece(id);
    if (!processor_.IsByte(id)) return absl::StrReplaceAll(piece, {{"\u2581", " "}});
    std::string byte;
    CHECK(absl::HexStringToBytes(piece.substr(3, 2), &byte)) << piece;  // "<0x0A>"
    return byte;
  }

  sentencepiece::SentencePieceProcessor processor_;
  std::vector<std::string> pieces_;
};

// Lines as the tokenizer will give them, cut short because the trainer passes over long ones.
std::vector<std::string> Sentences(std::span<const std::string_view> passages) {
  constexpr size_t kSentenceBytes = 2000;
  std::vector<std::string> sentences;
  for (const std::string_view passage : passages) {
    for (std::string_view line : absl::StrSplit(passage, '\n')) {
      while (!line.empty()) {
        const size_t size = WordBoundary(line, kSentenceBytes);
        sentences.push_back(absl::StrCat(" ", line.substr(0, size)));
        line.remove_prefix(size);
      }
    }
  }
  return sentences;
}

absl::StatusOr<std::string> TrainModel(const std::string& flags,
                                       const std::vector<std::string>& sentences) {
  std::string model;
  sentencepiece::SetMinLogLevel(2);
  const auto status = sentencepiece::SentencePieceTrainer::Train(flags, sentences, &model);
  if (status.ok()) return model;
  return absl::InvalidArgumentError(absl::StrCat(
      "SentencePiece cannot fit this text; a larger `vocabulary` may help: ", status.message()));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Splitter>> SentencePieceSplitter(
    std::span<const std::string_view> passages, int64_t pieces) {
  const std::vector<std::string> sentences = Sentences(passages);
  const std::string flags = absl::StrCat(kTrainerFlags, " --vocab_size=", pieces + 1);
  const std::string path = absl::StrCat(DataCacheFolder(), "/sentencepiece/",
                                        Sha256(flags + absl::StrJoin(sentences, "\n")), ".model");
  auto splitter = std::make_unique<FittedSplitter>();
  if (const auto cached = ReadFile(path); cached.ok() && splitter->Load(*cached)) return splitter;

  ABSL_ASSIGN_OR_RETURN(const std::string model, TrainModel(flags, sentences));
  CHECK(splitter->Load(model));
  WriteFileAtomically(path, model).IgnoreError();  // fitting again gives the same model
  return splitter;
}

}  // namespace ablate
