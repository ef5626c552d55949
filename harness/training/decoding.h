#ifndef HARNESS_TRAINING_DECODING_H_
#define HARNESS_TRAINING_DECODING_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "harness/model/model.h"

// Both of these run inside a pass to which the model's parameters are bound.
namespace ablate {

// Feeds a decoder a few tokens at a time, all rows in step. Components keep what they need, such as
// keys and values; if one of them cannot, each call recomputes the whole prefix.
class StepwiseDecoder {
 public:
  // `source` is read only by an encoder_decoder, and must outlive this.
  StepwiseDecoder(const Model& model, const Sequences& source);

  // Takes the next tokens of each row, [rows, count], and gives the scores of the token after
  // them, [rows, vocabulary].
  Tensor Feed(int64_t rows, const std::vector<int32_t>& tokens);

 private:
  const Model& model_;
  std::optional<StackResult> encoded_;
  DecodingState state_;
  std::vector<std::vector<int32_t>> fed_;  // for each row
};

// Takes the next tokens of each row, [rows, count], and gives each row's likeliest one after them.
using NextTokens = absl::FunctionRef<std::vector<int32_t>(const std::vector<int32_t>&)>;

// See Predictor::Generate. The first needs no pass.
std::vector<std::vector<int32_t>> DecodeGreedily(NextTokens feed, int64_t max_length,
                                                 const Sequences& prompts, int64_t most_tokens,
                                                 int32_t end_token);
std::vector<std::vector<int32_t>> DecodeGreedily(const Model& model, const Batch& prompts,
                                                 int64_t most_tokens, int32_t end_token);

}  // namespace ablate

#endif  // HARNESS_TRAINING_DECODING_H_
