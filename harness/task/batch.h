#ifndef HARNESS_TASK_BATCH_H_
#define HARNESS_TASK_BATCH_H_

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace ablate {

enum class Architecture : uint8_t { kDecoder, kEncoder, kEncoderDecoder };

// What the model gives for an example.
enum class Prediction : uint8_t {
  kTokens,     // a distribution over the vocabulary at each position; cross-entropy
  kClass,      // one distribution over classes, from the mean state (encoder) or the last; likewise
  kValues,     // real numbers at each position; squared error, averaged over them
  kRowValues,  // real numbers for the whole example, from the state that kClass reads; likewise
};

// One prediction for each example, and not for each position.
constexpr bool IsPooled(Prediction prediction) {
  return prediction == Prediction::kClass || prediction == Prediction::kRowValues;
}

constexpr bool IsRealValued(Prediction prediction) {
  return prediction == Prediction::kValues || prediction == Prediction::kRowValues;
}

// What a task demands of a model's two ends.
struct TaskShape {
  int64_t vocabulary = 0;   // 0 if the inputs are real vectors
  int64_t input_width = 0;  // of those vectors
  Prediction prediction = Prediction::kTokens;
  int64_t outputs = 0;     // classes or values; unused for kTokens
  int64_t max_length = 0;  // the longest padded sequence, source or input, evaluation included

  void VisitFields(auto& field) {
    static constexpr std::string_view kPredictions[] = {"tokens", "class", "values", "row_values"};
    field("vocabulary", vocabulary);
    field("input_width", input_width);
    field("prediction", prediction, kPredictions);
    field("outputs", outputs);
    field("max_length", max_length);
  }
};

// Rows of tokens or of vectors, padded on the right. Pad to a few distinct lengths: each new one
// costs memory and set-up time.
struct Sequences {
  int64_t length = 0;            // padded
  std::vector<int32_t> lengths;  // [rows], each from 1 to `length`
  std::vector<int32_t> tokens;   // [rows, length]; pads hold any valid id
  std::vector<float> vectors;    // [rows, length, input_width], in place of tokens
  std::vector<float> shifts;     // an attack's, added to the vectors or embeddings; tasks give none

  int64_t rows() const { return std::ssize(lengths); }
};

inline constexpr int32_t kUnscored = -1;

struct Batch {
  Sequences source;  // what an encoder_decoder's encoder reads; otherwise empty
  Sequences input;   // what the stack that predicts reads

  // kTokens: [rows, input.length], the id due at each position (already shifted), or kUnscored.
  // kClass: [rows]. kValues: [rows, input.length], 0 where scored, or kUnscored.
  // kRowValues: [rows], all 0.
  std::vector<int32_t> targets;
  std::vector<float> target_values;  // if real-valued: `outputs` for each of `targets`

  int64_t rows() const { return input.rows(); }
  int64_t CountScored() const;
  Batch Rows(int64_t begin, int64_t end) const;
  Batch Rows(std::span<const int64_t> chosen) const;
};

}  // namespace ablate

#endif  // HARNESS_TASK_BATCH_H_
