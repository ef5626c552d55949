#include "tasks/tokenizers/hugging_face.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/json.h"

namespace ablate {
namespace {

using Object = Json::Object;

std::string SpecialName(int32_t id) {
  if (id == kEndToken) return "<|end|>";
  if (id == kSeparatorToken) return "<|separator|>";
  if (id == kUnknownToken) return "<|unknown|>";
  return absl::StrCat("<|mask_", id - kFirstMaskToken, "|>");
}

// GPT-2 shows a byte as the character of that number if it prints, and the others from U+0100 on.
std::string ShownByte(uint8_t byte) {
  const auto prints = [](int code) {
    return code > ' ' && (code < 127 || code > 160) && code != 173;
  };
  int code = byte;
  if (!prints(byte)) {
    code = 256;
    for (int lower = 0; lower < byte; ++lower) code += prints(lower) ? 0 : 1;
  }
  if (code < 128) return {static_cast<char>(code)};
  return {static_cast<char>(0xC0 | code >> 6), static_cast<char>(0x80 | (code & 63))};
}

std::string NameOf(const Tokenizer& tokenizer, int32_t id) {
  if (id < tokenizer.reserved()) return SpecialName(id);
  const std::string& piece = tokenizer.pieces()[id];
  const auto first = static_cast<uint8_t>(piece[0]);
  if (tokenizer.kind() == "bytes") return ShownByte(first);
  return piece.size() == 1 && first >= 128 ? absl::StrFormat("<0x%02X>", first) : piece;
}

Json Step(std::string_view type, Object settings = {}) {
  settings.emplace(settings.begin(), "type", type);
  return settings;
}

Json Replace(std::string_view pattern, std::string_view content) {
  return Step("Replace", {{"pattern", Object{{"Regex", pattern}}}, {"content", content}});
}

Json Isolate(std::string_view pattern) {
  return Step(
      "Split",
      {{"pattern", Object{{"Regex", pattern}}}, {"behavior", "Isolated"}, {"invert", false}});
}

Json Model(const Tokenizer& tokenizer) {
  Json::Array scored;
  Object numbered;
  for (int32_t id = 0; id < tokenizer.size(); ++id) {
    numbered.emplace_back(NameOf(tokenizer, id), id);
    const double score =
        id < tokenizer.reserved() ? 0 : tokenizer.splitter().LogProbability(tokenizer.pieces()[id]);
    scored.emplace_back(Json::Array{numbered.back().first, score});
  }
  const Json unknown = tokenizer.reserved() > 0 ? Json(SpecialName(kUnknownToken)) : Json();
  if (tokenizer.kind() == "words")
    return Step("WordLevel", {{"vocab", numbered}, {"unk_token", unknown}});
  if (tokenizer.kind() != "sentencepiece") {
    return Step("BPE", {{"vocab", numbered}, {"merges", Json::Array()}, {"unk_token", unknown}});
  }
  // The unknown id is never given, but there must be one: a byte that no text has will do.
  const int32_t unused = tokenizer.reserved() > 0
                             ? kUnknownToken
                             : static_cast<int32_t>(std::ranges::find(tokenizer.pieces(), "\xFF") -
                                                    tokenizer.pieces().begin());
  return Step("Unigram", {{"unk_id", unused}, {"vocab", scored}, {"byte_fallback", true}});
}

Json Pipeline(const Tokenizer& tokenizer) {
  Json::Array normalizers = {Step("NFC")};
  Json splitter;
  Json::Array decoders = {Step("Fuse")};
  if (tokenizer.kind() == "bytes") {
    splitter = Step("ByteLevel",
                    {{"add_prefix_space", false}, {"trim_offsets", false}, {"use_regex", false}});
    decoders = {splitter};
  } else if (tokenizer.kind() !=
             "characters") {  // each line that is not empty gets a leading space
    normalizers.insert(normalizers.end(),
                       {Replace(R"(\n(?=[^\n]))", "\n "), Step("Prepend", {{"prepend", " "}}),
                        Replace(R"(\A \n)", "\n")});
    decoders = {Step("ByteFallback"), Step("Fuse"), Replace(R"(\n )", "\n"),
                Step("Strip", {{"content", " "}, {"start", 1}, {"stop", 0}})};
    splitter = Isolate(tokenizer.kind() == "words"
                           ? R"(\n| ?[[\p{L}\p{N}\p{M}_]&&\P{Ideographic}]+| ?[^ \n]| )"
                           : R"(\n|)" + absl::StrJoin(tokenizer.splitter().WholePieces(), "|"));
  }
  Json::Array specials;
  for (int32_t id = 0; id < tokenizer.reserved(); ++id) {
    specials.emplace_back(Object{{"id", id},
                                 {"content", SpecialName(id)},
                                 {"single_word", false},
                                 {"lstrip", false},
                                 {"rstrip", false},
                                 {"normalized", false},
                                 {"special", true}});
  }
  return Object{{"version", "1.0"},
                {"added_tokens", specials},
                {"normalizer", Step("Sequence", {{"normalizers", normalizers}})},
                {"pre_tokenizer", splitter},
                {"decoder", Step("Sequence", {{"decoders", decoders}})},
                {"model", Model(tokenizer)}};
}

}  // namespace

TokenizerFiles HuggingFaceFiles(const Tokenizer& tokenizer) {
  TokenizerFiles result;
  Json config = Object{{"tokenizer_class", "PreTrainedTokenizerFast"},
                       {"clean_up_tokenization_spaces", false},
                       {"model_input_names", Json::Array{"input_ids", "attention_mask"}}};
  if (tokenizer.reserved() > 0) {
    result.end_token = kEndToken;
    result.separator_token = kSeparatorToken;
    config.Set("eos_token", SpecialName(kEndToken));
    config.Set("sep_token", SpecialName(kSeparatorToken));
    config.Set("unk_token", SpecialName(kUnknownToken));
  }
  if (tokenizer.kind() == "tokens") {
    result.why_none = "the task reads token ids, so its tokenizer is the one that made them";
    if (tokenizer.reserved() > 0) {
      absl::StrAppend(&result.why_none, ", with ", tokenizer.reserved(), " added to each id");
    }
    return result;
  }
  result.files = {{"tokenizer.json", Pipeline(tokenizer).Compact() + "\n"},
                  {"tokenizer_config.json", config.Pretty() + "\n"}};
  return result;
}

}  // namespace ablate
