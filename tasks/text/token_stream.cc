#include "tasks/text/token_stream.h"

#include <algorithm>
#include <utility>

#include "tasks/data/corpus.h"

namespace ablate {

TokenStream::TokenStream(SharedText data, const Tokenizer& tokenizer)
    : data_(std::move(data)), tokenizer_(tokenizer), has_text_(tokenizer.kind() != "tokens") {}

int64_t TokenStream::size() const {
  return has_text_ ? std::ssize(data_.view()) : std::ssize(data_.As<int32_t>());
}

Tokens TokenStream::From(int64_t offset, int64_t count) const {
  if (has_text_) return tokenizer_.EncodeFrom(data_.view(), offset, count);
  const auto ids = data_.As<int32_t>().subspan(offset, std::min(count, size() - offset));
  Tokens tokens(ids.begin(), ids.end());
  for (int32_t& token : tokens) token += tokenizer_.reserved();
  return tokens;
}

std::vector<TokenStream::Passage> TokenStream::Sample(int64_t sample_size,
                                                      int64_t passage_size) const {
  std::vector<Passage> passages;
  if (has_text_) {
    for (const std::string_view text : SamplePassages(data_.view(), sample_size, passage_size)) {
      passages.push_back({tokenizer_.Encode(text), std::ssize(text)});
    }
    return passages;
  }
  const int64_t count =
      size() <= sample_size ? 1 : std::max<int64_t>(1, sample_size / passage_size);
  const int64_t each = std::min(size(), sample_size) / count;
  passages.reserve(count);
  for (int64_t i = 0; i < count; ++i) passages.push_back({From(size() / count * i, each), each});
  return passages;
}

}  // namespace ablate
