#ifndef HARNESS_MODEL_REGISTRY_H_
#define HARNESS_MODEL_REGISTRY_H_

#include <memory>
#include <source_location>
#include <string_view>
#include <utility>
#include <vector>

#include "base/registry.h"
#include "harness/config/options.h"
#include "harness/model/config.h"

namespace ablate {

class Site;

// What fills a slot. Components are immutable once built: several threads run one at a time.
class Component {
 public:
  virtual ~Component() = default;

  // Whether it gives the same result when fed a few positions at a time (see DecodingState). If
  // any component of a model does not, decoding recomputes the whole prefix for each token.
  virtual bool DecodesStepwise() const { return false; }
};

struct ComponentKind {
  std::string_view name;
  std::string_view summary;
  std::vector<OptionSpec> options;

  // In place of Options::Parse, for a kind whose options are code. Such a kind may take keys beyond
  // `options`, and a layer of the suite that names it starts it afresh.
  absl::StatusOr<Options> (*compile)(const Node& given, const ComponentKind& kind) = nullptr;

  // Set on registration.
  Slot slot = Slot::kEmbedding;
  std::unique_ptr<Component> (*make)(const Site&, const Options&) = nullptr;
  std::string_view source_file;
  bool on_blocks = false;  // of a hook: whether it is a BlockHook

  std::pair<Slot, std::string_view> key() const { return {slot, name}; }
};

using Components = Registry<ComponentKind, &ComponentKind::key>;

// Null if there is none.
inline const ComponentKind* FindComponentKind(Slot slot, std::string_view name) {
  return Components::Find(std::pair(slot, name));
}

// Registers T, a subclass of one of the interfaces in slots.h with a constructor that takes
// (const Site&, const Options&). Call at namespace scope:
//   const bool kRegistered = Register<Gated>({.name = "gated", .summary = "..."});
template <typename T>
bool Register(ComponentKind kind, std::source_location where = std::source_location::current()) {
  kind.slot = T::kSlot;
  kind.on_blocks = requires { T::kOnBlocks; };
  kind.make = [](const Site& site, const Options& options) -> std::unique_ptr<Component> {
    return std::make_unique<T>(site, options);
  };
  return Components::Add(std::move(kind), where);
}

}  // namespace ablate

#endif  // HARNESS_MODEL_REGISTRY_H_
