#ifndef HARNESS_CONFIG_NODE_H_
#define HARNESS_CONFIG_NODE_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace ablate {

// A value from a YAML file, with where it was written. Aliases and merges are already resolved.
struct Node {
  enum class Kind : uint8_t { kNull, kScalar, kList, kMap };

  Kind kind = Kind::kNull;
  std::string text;            // of a scalar
  std::vector<Node> children;  // of a list or a map, in the file's order
  std::string key;             // under which this value stands, if its parent is a map
  std::string file;
  int line = 0;  // from 1; 0 where there is no line, as on the command line

  // A map's value for `name`, or null.
  const Node* Find(std::string_view name) const;

  // InvalidArgument: "file:line: cause".
  absl::Status Error(std::string_view cause) const;

  absl::StatusOr<bool> AsBool() const;
  absl::StatusOr<int64_t> AsInt() const;  // accepts 1e3 and 10_000
  absl::StatusOr<double> AsReal() const;  // finite; accepts a fraction such as 2/3
  absl::StatusOr<std::string> AsText() const;
};

}  // namespace ablate

#endif  // HARNESS_CONFIG_NODE_H_
