#include <utility>
#include <vector>

#include "harness/model/registry.h"
#include "harness/task/registry.h"

namespace ablate {
namespace {

bool RegisterFakes() {
  const auto add = [](Slot slot, std::string_view name, std::vector<OptionSpec> options = {}) {
    Components::Add(
        {.name = name, .summary = "A fake.", .options = std::move(options), .slot = slot},
        std::source_location::current());
  };
  const OptionSpec bias = {"bias", OptionType::kBool, "true", "Adds a bias."};
  for (size_t slot = 0; slot < kSlotNames.size(); ++slot) {
    add(static_cast<Slot>(slot), "plain", {bias});
  }
  add(Slot::kPosition, "rope");
  add(Slot::kPosition, "alibi");
  add(Slot::kNorm, "rms");
  add(Slot::kMixer, "attention",
      {bias, {"kv_heads", OptionType::kInt, "0"}, {"qk_norm", OptionType::kBool, "false"}});
  add(Slot::kMixer, "conv", {bias, {"taps", OptionType::kInt, "9", "Taps | width.", 1}});
  add(Slot::kFeedForward, "gated", {bias});
  add(Slot::kFeedForward, "switch", {bias, {"experts", OptionType::kInt, "2"}});

  const OptionSpec length = {"length", OptionType::kInt, "16"};
  RegisterTaskKind({.name = "recall", .summary = "A fake.", .options = {length}});
  return RegisterTaskKind(
      {.name = "text", .summary = "A fake.", .options = {length, {"data", OptionType::kTree}}});
}

const bool kRegistered = RegisterFakes();

}  // namespace
}  // namespace ablate
