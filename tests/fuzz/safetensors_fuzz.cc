// Any bytes are refused or parsed, and what is parsed survives being written and read again.

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/log/check.h"
#include "harness/run/safetensors.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto content = ablate::ParseSafetensors({reinterpret_cast<const char*>(data), size});
  if (!content.ok()) return 0;
  const std::string file = ablate::EncodeSafetensors(*content);
  const auto again = ablate::ParseSafetensors(file);
  CHECK_OK(again.status());
  CHECK(*again == *content);
  return 0;
}
