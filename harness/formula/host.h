#ifndef HARNESS_FORMULA_HOST_H_
#define HARNESS_FORMULA_HOST_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "harness/formula/value.h"
#include "harness/tensor/tensor.h"

namespace ablate::formula {

// What a function needs of the place where the formula stands.
enum class Service : uint8_t { kNone, kNorm, kActivation, kBranch, kSequence, kAttention, kInit };

struct AttentionCall {
  double scale = 1;
  int64_t window = 0;
  std::optional<bool> causal;  // if the formula insists
};

// The model around a running formula. A `use` counts the calls of one function in the text, from 0.
// Each method may throw ShapeError.
class Host {
 public:
  virtual ~Host() = default;

  // The value of one of the Scope's names.
  virtual Value Lookup(std::string_view name) = 0;

  virtual Tensor Norm(int use, const Tensor& x) = 0;
  virtual Tensor Activation(int use, const Tensor& x) = 0;
  virtual Tensor Branch(const Tensor& x) = 0;

  // Service::kSequence. x is [batch, length, ...]. Dropout's rate is by default the model's.
  virtual Tensor Dropout(int use, const Tensor& x, std::optional<double> rate) = 0;
  virtual Tensor Shift(const Tensor& x, int64_t places) = 0;
  virtual Tensor Convolve(const Tensor& x, const Tensor& weights) = 0;

  // [batch, length, heads, width] each.
  virtual Tensor Attention(int use, const Tensor& q, const Tensor& k, const Tensor& v,
                           const AttentionCall& call) = 0;
};

// Watches a run on shapes alone, whose lengths are primes that no other size has. If the formula
// never works along such an axis and never computes with its size, then a position's result needs
// no other position except through the host, and a decoder can feed it one at a time.
struct LengthWatch {
  static constexpr int64_t kLength = 1009;

  static bool IsLength(int64_t size) { return size % kLength == 0; }

  bool mixes_positions = false;
};

inline constexpr int64_t kMaxTensorSize = int64_t{1} << 28;  // for each row of a batch

struct RunOptions {
  int64_t max_size = Shape::kMaxSize;  // of any tensor
  LengthWatch* watch = nullptr;
};

}  // namespace ablate::formula

#endif  // HARNESS_FORMULA_HOST_H_
