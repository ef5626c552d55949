#include "harness/model/registry.h"

#include <algorithm>

#include "absl/base/no_destructor.h"
#include "absl/log/check.h"

namespace ablate {
namespace {

std::vector<ComponentKind>& Registered() {
  static absl::NoDestructor<std::vector<ComponentKind>> kinds;
  return *kinds;
}

std::pair<Slot, std::string_view> Key(const ComponentKind& kind) { return {kind.slot, kind.name}; }

}  // namespace

const std::vector<ComponentKind>& ComponentKinds() { return Registered(); }

const ComponentKind* FindComponentKind(Slot slot, std::string_view name) {
  const auto found = std::ranges::find(Registered(), std::pair(slot, name), Key);
  return found == Registered().end() ? nullptr : &*found;
}

bool HookChoice::on_blocks() const {
  return FindComponentKind(Slot::kHook, choice.kind)->on_blocks;
}

bool AddComponentKind(ComponentKind kind) {
  if (const auto twin = std::ranges::find(Registered(), Key(kind), Key);
      twin != Registered().end()) {
    CHECK(twin->added_later != kind.added_later)
        << "two components of one slot are named " << kind.name;
    if (twin->added_later) *twin = std::move(kind);
    return true;
  }
  const auto place = std::ranges::upper_bound(Registered(), Key(kind), {}, Key);
  Registered().insert(place, std::move(kind));
  return true;
}

}  // namespace ablate
