#ifndef HARNESS_CONFIG_OPTIONS_H_
#define HARNESS_CONFIG_OPTIONS_H_

#include <any>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "harness/config/node.h"

namespace ablate {

enum class OptionType : uint8_t {
  kBool,
  kInt,
  kReal,
  kText,
  kIntList,  // for every list, a lone value is a list of one
  kRealList,
  kTextList,
  kTree,  // any YAML value, which its reader checks
};

// One option of a component or a task kind. A plain literal, so that tables of them are cheap:
//   {"experts", OptionType::kInt, "4", "Experts in each layer.", 2}
struct OptionSpec {
  std::string_view name;
  OptionType type;
  std::string_view fallback;  // the default as YAML; empty if there is none (see Options::Has)
  std::string_view doc;
  double least = -std::numeric_limits<double>::infinity();  // bounds on each number, inclusive
  double most = std::numeric_limits<double>::infinity();
  std::string_view choices = "";                    // of a text, as "a|b|c"; empty allows any
  std::span<const OptionSpec> (*keys)() = nullptr;  // of a tree, where it is a map

  std::vector<std::string> Choices() const;
};

// Checks one value against its spec, and gives it in its canonical spelling.
absl::StatusOr<Node> CheckOption(const Node& given, const OptionSpec& spec);

std::vector<std::string> OptionNames(std::span<const OptionSpec> specs);

// Values that have been checked against their specs, with the defaults filled in. Reading an
// option that is undeclared, absent or of another type is a programmer's error.
class Options {
 public:
  // `given` is a map or null. `owner` names the reader in errors, as in "mixer 'attention'".
  static absl::StatusOr<Options> Parse(const Node& given, std::span<const OptionSpec> specs,
                                       std::string_view owner);

  bool Has(std::string_view name) const;
  bool Bool(std::string_view name) const;
  int64_t Int(std::string_view name) const;
  double Real(std::string_view name) const;
  const std::string& Text(std::string_view name) const;
  std::vector<int64_t> Ints(std::string_view name) const;
  std::vector<double> Reals(std::string_view name) const;
  std::vector<std::string> Texts(std::string_view name) const;
  const Node& Tree(std::string_view name) const;

  // An error at the line of option `name`, or at its owner's line if it was not written.
  absl::Status Error(std::string_view name, std::string_view cause) const;

  // A map of every option that has a value, in the specs' order and in one canonical spelling.
  const Node& values() const { return values_; }

  // What run ids cover: the same, less the options that have their default.
  Node IdentifyingValues() const;

  // For options that are code: keeps its compiled form, and the values that stand for it in ids.
  void SetCompiled(std::any compiled, Node identifying);
  template <typename T>
  const T& Compiled() const {
    return std::any_cast<const T&>(compiled_);
  }

 private:
  const Node& Value(std::string_view name, OptionType type) const;

  Node values_ = Node::Map();
  std::vector<OptionType> types_;  // of each of its children
  std::vector<std::string> at_default_;
  std::any compiled_;
  std::optional<Node> identifying_;
};

}  // namespace ablate

#endif  // HARNESS_CONFIG_OPTIONS_H_
