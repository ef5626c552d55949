#ifndef HARNESS_VARIANT_PATCH_H_
#define HARNESS_VARIANT_PATCH_H_

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "harness/config/node.h"
#include "harness/model/config.h"

namespace ablate {

// Changes to a model and its training, leaf by leaf, and the three ways to join them.
struct Patch {
  struct Leaf {
    Node value;
    std::string variant;  // that set it; empty if the suite did

    std::string Author() const { return variant.empty() ? "the suite" : "'" + variant + "'"; }
  };
  using Leaves = std::map<std::string, Leaf>;

  // A by_layer rule for one slot.
  struct Rule {
    Slot slot = Slot::kMixer;
    Leaf layers;
    std::optional<Side> side;
    Leaves component;
    int64_t period = 0;  // if not 0, `layers` are those of a stack this deep, and repeat
  };

  // One entry of `model.hooks`. Its leaves may include "layers".
  struct Hook {
    std::string name;
    Leaves component;
  };

  Leaves model;                                 // those of kModelFields, and "from"
  Leaves training;                              // those of kTrainingFields, and "init_seed"
  std::array<Leaves, kSlotNames.size()> slots;  // "kind", and the component's options
  Leaves optimizer, schedule;                   // likewise
  std::vector<Rule> rules;
  std::vector<Hook> hooks;
  std::vector<std::pair<Rule, Rule>> rivals;  // must not overlap, once the layers are counted
  Node settings = Node::Map();                // for the user's own trainer, with dotted keys
  Node ref;  // its commit, branch or tag; null for the working tree

  // Reads the `model`, `training`, `init_seed`, `settings` and `ref` of `holder`, and no other key.
  // Only a variant may give relative values, and only a suite (an empty `variant`) the
  // architecture.
  static absl::StatusOr<Patch> Parse(const Node& holder, std::string_view variant);

  // `top` wins. A slot that changes kind loses the options that only its old kind declares.
  void Overlay(const Patch& top);

  // As Overlay, for changes to one variant: rules replace its rules for their slot, taking what
  // they omit from the first, and options reach a component that it has only in rules.
  void Amend(Patch changes);

  // For `a+b`. Setting one leaf twice, but for one kind, is an error, which is placed at `where`.
  absl::Status Unite(const Patch& other, const Node& where);

  void CreditTo(std::string_view variant);
};

// Null if there is none.
const Patch::Leaf* FindLeaf(const Patch::Leaves& leaves, std::string_view key);

// The kind that a slot's leaves name, or empty.
std::string_view KindOf(const Patch::Leaves& component);

// 2 for "x2"; none for a value that is not relative.
std::optional<double> RelativeFactor(const Node& size);

// The values below `map`, each under the dotted path that leads to it.
Node FlattenKeys(const Node& map);

// What may stand under `model`.
std::vector<std::string> ModelKeys();

}  // namespace ablate

#endif  // HARNESS_VARIANT_PATCH_H_
