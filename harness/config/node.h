#ifndef HARNESS_CONFIG_NODE_H_
#define HARNESS_CONFIG_NODE_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace ablate {

class Json;

// A value from a YAML file, with where it was written. Aliases and merges are already resolved.
struct Node {
  enum class Kind : uint8_t { kNull, kScalar, kList, kMap };

  Kind kind = Kind::kNull;
  std::string text;            // of a scalar
  std::vector<Node> children;  // of a list or a map, in the file's order
  std::string key;             // under which this value stands, if its parent is a map
  std::string file;
  int line = 0;          // from 1; 0 where there is no line, as on the command line
  bool literal = false;  // whether `text` is a checked number or boolean, which JSON leaves bare
  bool quoted = false;   // whether a scalar was written in quotes or as a block
  std::shared_ptr<const std::string> source;  // the whole text from which a scalar was read
  size_t source_offset = 0;                   // where in that it starts

  static Node Text(std::string_view text);
  static Node Bool(bool value);
  static Node Int(int64_t value);
  static Node Real(double value);  // in the fewest digits that read back exactly
  static Node List(std::vector<Node> items = {});
  static Node Map();

  bool IsNull() const { return kind == Kind::kNull; }
  bool IsScalar() const { return kind == Kind::kScalar; }
  bool IsList() const { return kind == Kind::kList; }
  bool IsMap() const { return kind == Kind::kMap; }

  // Adds or replaces a map's value, and returns it.
  Node& Set(std::string_view name, Node value);

  // A list's items. Null has none, and any other value is a list of one.
  std::span<const Node> Items() const;

  // A map's value for `name`, or null.
  const Node* Find(std::string_view name) const;

  // InvalidArgument: "file:line: cause".
  absl::Status Error(std::string_view cause) const;

  // The same for byte `offset` of a scalar's text: "file:line:column: cause", then that line of the
  // file with a caret below it.
  absl::Status ErrorAt(size_t offset, std::string_view cause) const;

  // Refuses anything but null or a map with keys among `valid`. `noun` is as in "suite key".
  absl::Status CheckKeys(std::span<const std::string> valid, std::string_view noun) const;

  absl::StatusOr<bool> AsBool() const;
  absl::StatusOr<int64_t> AsInt() const;  // accepts 1e3 and 10_000
  absl::StatusOr<double> AsReal() const;  // finite; accepts a fraction such as 2/3
  absl::StatusOr<std::string> AsText() const;
};

// Scalars become strings unless they are `literal`.
Json ToJson(const Node& node);

}  // namespace ablate

#endif  // HARNESS_CONFIG_NODE_H_
