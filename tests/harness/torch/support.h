#ifndef TESTS_HARNESS_TORCH_SUPPORT_H_
#define TESTS_HARNESS_TORCH_SUPPORT_H_

#include <cstdlib>
#include <string>

#include "absl/base/no_destructor.h"
#include "harness/trainer/torch/torch_backend.h"

namespace ablate {

// One for all tests, since PyTorch takes seconds to start.
inline TorchHost& SharedHost() {
  static absl::NoDestructor<TorchHost> host;
  return *host;
}

inline std::string TestDevice() {
  const char* const named = std::getenv("ABLATE_TEST_DEVICE");
  return named == nullptr ? "cpu" : named;
}

}  // namespace ablate

#endif  // TESTS_HARNESS_TORCH_SUPPORT_H_
