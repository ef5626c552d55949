#ifndef HARNESS_RUN_SAFETENSORS_H_
#define HARNESS_RUN_SAFETENSORS_H_

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace ablate {

// A row-major fp32 tensor that lives elsewhere.
struct TensorBytes {
  std::vector<int64_t> shape;
  std::string_view bytes;  // little-endian, with any alignment

  static TensorBytes Of(std::vector<int64_t> shape, std::span<const float> values);
  void CopyTo(std::span<float> values) const;  // which must be of its size

  bool operator==(const TensorBytes&) const = default;
};

// The content of a file in Hugging Face's safetensors format. Names and metadata are UTF-8.
struct Safetensors {
  std::map<std::string, TensorBytes> tensors;
  std::map<std::string, std::string> metadata;

  bool operator==(const Safetensors&) const = default;
};

std::string EncodeSafetensors(const Safetensors& content);

// The result points into `file`. DataLoss if it is malformed or holds any type but F32.
absl::StatusOr<Safetensors> ParseSafetensors(std::string_view file);

}  // namespace ablate

#endif  // HARNESS_RUN_SAFETENSORS_H_
