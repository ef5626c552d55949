#ifndef TASKS_TEXT_TOKEN_STREAM_H_
#define TASKS_TEXT_TOKEN_STREAM_H_

#include <cstdint>
#include <vector>

#include "tasks/data/cache/shared_text.h"
#include "tasks/tokenizers/tokenizer.h"

namespace ablate {

// A split of a corpus, seen as tokens. Sizes and offsets count bytes of a text, or ids.
class TokenStream {
 public:
  struct Passage {
    Tokens tokens;
    int64_t size;
  };

  TokenStream(SharedText data, const Tokenizer& tokenizer);

  bool has_text() const { return has_text_; }
  int64_t size() const;

  // The `count` tokens from the first boundary at or after `offset`; fewer if the split ends.
  Tokens From(int64_t offset, int64_t count) const;

  // As SamplePassages.
  std::vector<Passage> Sample(int64_t sample_size, int64_t passage_size) const;

 private:
  SharedText data_;
  const Tokenizer& tokenizer_;
  bool has_text_;
};

}  // namespace ablate

#endif  // TASKS_TEXT_TOKEN_STREAM_H_
