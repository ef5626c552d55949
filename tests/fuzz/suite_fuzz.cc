// Any bytes are refused as bad input or parsed, and what is parsed reads back in canonical form.

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/log/check.h"
#include "harness/variant/resolved_suite.h"
#include "harness/variant/variants.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto suite = ablate::ResolveSuite(
      ablate::ParseSuite({reinterpret_cast<const char*>(data), size}, "fuzz.yaml"));
  if (!suite.ok()) {
    CHECK(absl::IsInvalidArgument(suite.status())) << suite.status();
    return 0;
  }
  const ablate::RowConfig& setup = suite->configs.back().back().back();
  const std::string model = ToJson(setup.model).Compact();
  const std::string training = ToJson(setup.training).Compact();
  const auto again = ablate::ResolveRowConfig("vanilla", model, training);
  CHECK_OK(again.status());
  CHECK_EQ(ToJson(again->model).Compact(), model);
  CHECK_EQ(ToJson(again->training).Compact(), training);
  return 0;
}
