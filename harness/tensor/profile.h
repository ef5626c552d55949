#ifndef HARNESS_TENSOR_PROFILE_H_
#define HARNESS_TENSOR_PROFILE_H_

#include <map>
#include <string_view>
#include <utility>

namespace ablate {

// Where a pass's time went, forward and backward together.
struct Profile {
  struct Cost {
    double seconds = 0;
    double flops = 0;  // forward only
  };
  using Key = std::pair<std::string_view, std::string_view>;  // component, op

  std::map<Key, Cost> costs;
};

}  // namespace ablate

#endif  // HARNESS_TENSOR_PROFILE_H_
