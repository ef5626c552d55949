// Any bytes are refused as bad input or parsed, and what is parsed reads back in canonical form.

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/log/check.h"
#include "harness/suite/suite.h"
#include "harness/suite/variants.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto suite = ablate::ParseSuite({reinterpret_cast<const char*>(data), size}, "fuzz.yaml");
  if (!suite.ok()) {
    CHECK(absl::IsInvalidArgument(suite.status())) << suite.status();
    return 0;
  }
  const ablate::Setup& setup = suite->tasks.back().setups.back().back();
  const std::string model = ToJson(setup.model).Compact();
  const std::string training = ToJson(setup.training).Compact();
  const auto again = ablate::ResolveSetup("vanilla", model, training);
  CHECK_OK(again.status());
  CHECK_EQ(ToJson(again->model).Compact(), model);
  CHECK_EQ(ToJson(again->training).Compact(), training);
  return 0;
}
