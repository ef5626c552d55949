#include "harness/variant/patch.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "harness/variant/parts.h"

namespace ablate {
namespace {

using Leaves = Patch::Leaves;

bool Declares(std::string_view part, std::string_view kind, std::string_view option) {
  return std::ranges::count(KindsOf(part)[kind], option, &OptionSpec::name) > 0;
}

void OverlayLeaves(const Leaves& top, Leaves& base) {
  for (const auto& [key, leaf] : top) base[key] = leaf;
}

void OverlayPart(std::string_view part, const Leaves& top, Leaves& base) {
  if (const std::string_view kind = KindOf(top); !kind.empty()) {
    std::erase_if(base, [&, old_kind = KindOf(base)](const auto& entry) {
      return entry.first != "kind" && Declares(part, old_kind, entry.first) &&
             (!Declares(part, kind, entry.first) || StartsAfresh(part, top));
    });
  }
  OverlayLeaves(top, base);
}

// A hook takes its place in the order where it is first given a kind.
void OverlayHook(const Patch::Hook& top, std::vector<Patch::Hook>& hooks) {
  const auto old = std::ranges::find(hooks, top.name, &Patch::Hook::name);
  if (old == hooks.end()) return hooks.push_back(top);
  const bool had_kind = !KindOf(old->component).empty();
  OverlayPart("hook", top.component, old->component);
  if (!had_kind) std::rotate(old, old + 1, hooks.end());
}

absl::Status RefuseSharedLeaf(const Leaves& a, const Leaves& b, std::string_view group,
                              const Node& where) {
  for (const auto& [key, leaf] : a) {
    const auto twin = b.find(key);
    if (twin == b.end()) continue;
    const std::string path = key == "kind" ? std::string(group) : absl::StrCat(group, ".", key);
    return where.Error(absl::StrCat("'", leaf.variant, "' and '", twin->second.variant,
                                    "' cannot be combined: both set ", path));
  }
  return absl::OkStatus();
}

// Fills what `rule` omits from the rule that it replaces.
void Inherit(const Patch::Rule& old, Patch::Rule& rule) {
  if (rule.layers.value.IsNull()) rule.layers = old.layers;
  if (!rule.side) rule.side = old.side;
  Leaves component = old.component;
  OverlayPart(SlotName(rule.slot), rule.component, component);
  rule.component = std::move(component);
}

}  // namespace

const Patch::Leaf* FindLeaf(const Patch::Leaves& leaves, std::string_view key) {
  const auto found = leaves.find(std::string(key));
  return found == leaves.end() ? nullptr : &found->second;
}

std::string_view KindOf(const Patch::Leaves& component) {
  const auto kind = component.find("kind");
  return kind == component.end() ? std::string_view() : kind->second.value.text;
}

void Patch::Overlay(const Patch& top) {
  for (const Hook& hook : top.hooks) OverlayHook(hook, hooks);
  OverlayLeaves(top.model, model);
  OverlayLeaves(top.training, training);
  for (size_t slot = 0; slot < slots.size(); ++slot) {
    OverlayPart(kSlotNames[slot], top.slots[slot], slots[slot]);
  }
  OverlayPart("optimizer", top.optimizer, optimizer);
  OverlayPart("schedule", top.schedule, schedule);
  for (const Node& setting : top.settings.children) settings.Set(setting.key, setting);
  if (!top.ref.IsNull()) ref = top.ref;
  rules.insert(rules.end(), top.rules.begin(), top.rules.end());
  rivals.insert(rivals.end(), top.rivals.begin(), top.rivals.end());
}

void Patch::Amend(Patch changes) {
  const auto replaced = [&changes](const Rule& rule) {
    return std::ranges::count(changes.rules, rule.slot, &Rule::slot) > 0;
  };
  for (Rule& rule : changes.rules) {
    const auto old = std::ranges::find(rules, rule.slot, &Rule::slot);
    if (old != rules.end()) Inherit(*old, rule);
  }
  std::erase_if(rules, replaced);
  std::erase_if(rivals, [&replaced](const auto& pair) { return replaced(pair.first); });

  for (size_t slot = 0; slot < slots.size(); ++slot) {
    if (!slots[slot].empty()) continue;
    Leaves& options = changes.slots[slot];
    bool taken = false;
    for (Rule& rule : rules) {
      if (rule.slot != static_cast<Slot>(slot)) continue;
      if (!KindOf(options).empty() && KindOf(options) != KindOf(rule.component)) continue;
      OverlayLeaves(options, rule.component);
      taken = true;
    }
    if (taken) options.clear();
  }
  Overlay(changes);
}

absl::Status Patch::Unite(const Patch& other, const Node& where) {
  for (size_t slot = 0; slot < slots.size(); ++slot) {
    // Two variants may agree on a component, and each set other options of it.
    Leaves own = slots[slot];
    if (KindOf(own) == KindOf(other.slots[slot]) && !StartsAfresh(kSlotNames[slot], own)) {
      own.erase("kind");
    }
    ABSL_RETURN_IF_ERROR(RefuseSharedLeaf(own, other.slots[slot], kSlotNames[slot], where));
  }
  ABSL_RETURN_IF_ERROR(RefuseSharedLeaf(model, other.model, "model", where));
  ABSL_RETURN_IF_ERROR(RefuseSharedLeaf(optimizer, other.optimizer, "training.optimizer", where));
  ABSL_RETURN_IF_ERROR(RefuseSharedLeaf(schedule, other.schedule, "training.schedule", where));
  ABSL_RETURN_IF_ERROR(RefuseSharedLeaf(training, other.training, "training", where));
  if (!ref.IsNull() && !other.ref.IsNull())
    return where.Error(
        absl::StrCat("'", where.text,
                     "' cannot be combined: two of its parts have a ref; merge them in a branch"));
  for (const Node& setting : other.settings.children) {
    if (settings.Find(setting.key) == nullptr) continue;
    return where.Error(
        absl::StrCat("'", where.text, "' cannot be combined: two of its parts set ", setting.key));
  }
  for (const Hook& hook : hooks) {
    const auto twin = std::ranges::find(other.hooks, hook.name, &Hook::name);
    if (twin == other.hooks.end()) continue;
    ABSL_RETURN_IF_ERROR(
        RefuseSharedLeaf(hook.component, twin->component, "hooks." + hook.name, where));
  }
  for (const Rule& ours : rules) {
    for (const Rule& theirs : other.rules) {
      const bool same_side = !ours.side || !theirs.side || ours.side == theirs.side;
      if (ours.slot == theirs.slot && same_side) rivals.emplace_back(ours, theirs);
    }
  }
  Overlay(other);  // drops no option: the two do not differ in a slot's kind
  return absl::OkStatus();
}

void Patch::CreditTo(std::string_view variant) {
  const auto credit = [variant](Leaves& leaves) {
    for (auto& [key, leaf] : leaves) leaf.variant = variant;
  };
  credit(model);
  credit(training);
  credit(optimizer);
  credit(schedule);
  for (Leaves& component : slots) credit(component);
  for (Hook& hook : hooks) credit(hook.component);
  for (Rule& rule : rules) {
    rule.layers.variant = variant;
    credit(rule.component);
  }
}

}  // namespace ablate
