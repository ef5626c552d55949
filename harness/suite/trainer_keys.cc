#include "harness/suite/trainer_keys.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "harness/suite/keys.h"

namespace ablate {
namespace {

absl::StatusOr<TrainerChoice> TakeTrainer(const std::vector<std::string>& sets, const Node& suite,
                                          Node& size) {
  Node given = Node::Map();
  for (const OptionSpec& key : kTrainerKeys) {
    const auto sets_it = [&](const std::string& set) {
      return set.starts_with(absl::StrCat(key.name, "="));
    };
    const Node* value = std::ranges::any_of(sets, sets_it) ? nullptr : size.Find(key.name);
    if (value == nullptr) value = suite.Find(key.name);
    if (value != nullptr) given.Set(key.name, *value);
    std::erase_if(size.children, [&](const Node& child) { return child.key == key.name; });
  }
  ABSL_ASSIGN_OR_RETURN(const Options keys, Options::Parse(given, kTrainerKeys, "suite"));
  TrainerChoice choice;
  if (keys.Has("trainer")) choice.name = keys.Text("trainer");
  if (keys.Has("device")) choice.device = keys.Text("device");
  if (keys.Has("processes")) choice.processes = keys.Int("processes");
  choice.compile = keys.Has("compile") ? keys.Bool("compile") : choice.device == "cuda";
  return choice;
}

}  // namespace

absl::StatusOr<std::map<std::string, TrainerChoice>> TakeTrainers(
    const std::vector<std::string>& sets, Node& suite) {
  std::map<std::string, TrainerChoice> trainers;
  const auto sizes = std::ranges::find(suite.children, "sizes", &Node::key);
  std::vector<Node> unnamed(1);
  for (Node& size : sizes != suite.children.end() && sizes->IsMap() && !sizes->children.empty()
                        ? sizes->children
                        : unnamed) {
    ABSL_ASSIGN_OR_RETURN(trainers[size.key], TakeTrainer(sets, suite, size));
  }
  const auto is_ours = [](const auto& size) { return size.second.name == TrainerChoice().name; };
  const auto asks_more = [](const auto& size) {
    return size.second.device != "cpu" || size.second.processes > 1 || size.second.compile;
  };
  if (suite.Find("trainer") == nullptr && std::ranges::all_of(trainers, is_ours) &&
      std::ranges::any_of(trainers, asks_more)) {
    return suite.Error(
        "device, processes and compile are for PyTorch; add --trainer torch, or `trainer: torch`");
  }
  return trainers;
}

}  // namespace ablate
