#include "harness/suite/tune.h"

#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/json.h"
#include "harness/suite/assignments.h"
#include "harness/suite/fields.h"

namespace ablate {
namespace {

constexpr size_t kMaxCombinations = 256;

absl::StatusOr<Patch> PatchSetting(std::string_view path, const Node& value) {
  Node holder = Node::Map();
  ABSL_RETURN_IF_ERROR(AssignPath(path, value, holder));
  return Patch::Parse(holder, "");
}

std::string Spelling(const Node& value) {
  return value.IsScalar() ? value.text : ToJson(value).Compact();
}

absl::StatusOr<Setup> ResolveWith(PatchStack stack, const Patch& tuned) {
  stack.suite.Overlay(tuned);
  return ResolvePatches(stack);
}

}  // namespace

absl::StatusOr<TuningGrid> TuningGrid::Read(const Node& tune, bool external) {
  if (!tune.IsMap() && !tune.IsNull()) {
    return tune.Error("tune must map keys to lists, as in {training.weight_decay: [0, 0.1]}");
  }
  TuningGrid grid;
  Node flat = FlattenKeys(tune);
  for (Node& written : flat.children) {
    std::string& path = written.key;
    if (external && !path.starts_with("settings.")) path.insert(0, "settings.");
    if (!external && !path.starts_with("training.") && !path.starts_with("model.")) {
      return written.Error(absl::StrCat(
          "a key under tune starts with training. or model., as in training.weight_decay, not '",
          path, "'"));
    }
    if (path == "model.architecture") return written.Error("the architecture cannot be tuned");
    if (path == "training.precision") return written.Error("the precision cannot be tuned");
    if (written.Items().empty())
      return written.Error(absl::StrCat(path, " needs a list of values"));
    if (path == "training.learning_rate") {
      ABSL_ASSIGN_OR_RETURN(grid.rates_, PatchSetting(path, written));
      grid.tunes_rate_ = written.Items().size() > 1;
      continue;
    }
    grid.combinations_ *= written.Items().size();
    if (grid.combinations_ > kMaxCombinations) {
      return written.Error(absl::StrCat("tune may give at most ", kMaxCombinations,
                                        " combinations, learning rates aside"));
    }
    Key& key = grid.keys_.emplace_back(Key{written});
    for (const Node& value : written.Items()) {
      ABSL_ASSIGN_OR_RETURN(key.values.emplace_back(), PatchSetting(path, value));
    }
  }
  return grid;
}

absl::Status TuningGrid::RefuseSizes(std::string_view cause) const {
  for (const Key& key : keys_) {
    for (const ConfigField<ModelConfig>& field : kModelFields) {
      if (field.integer != nullptr && key.written.key == absl::StrCat("model.", field.spec.name))
        return key.written.Error(cause);
    }
    if (key.written.key == "model.from") return key.written.Error(cause);
  }
  return absl::OkStatus();
}

absl::Status TuningGrid::Refuse(std::string_view path, std::string_view cause) const {
  const auto key = std::ranges::find(keys_, path, [](const Key& one) { return one.written.key; });
  return key == keys_.end() ? absl::OkStatus()
                            : key->written.Error(absl::StrCat(path, " cannot be tuned: ", cause));
}

absl::StatusOr<Setup> TuningGrid::ResolveRow(PatchStack stack,
                                             std::vector<absl::Status>& why_unused) const {
  stack.suite.Overlay(rates_);
  std::vector<std::pair<Patch, TunedValues>> combinations(1);
  std::vector<std::string> notes;
  for (size_t index = 0; index < keys_.size(); ++index) {
    const auto& [written, values] = keys_[index];
    const absl::StatusOr<Setup> first = ResolveWith(stack, values.front());
    bool has_key = first.ok();
    bool varies = values.size() == 1;
    for (const Patch& value : std::span(values).subspan(1)) {
      const absl::StatusOr<Setup> other = ResolveWith(stack, value);
      has_key |= other.ok();
      varies |= !first.ok() || !other.ok() || !TrainsTheSame(*first, *other);
    }
    if (!why_unused[index].ok()) why_unused[index] = has_key ? absl::OkStatus() : first.status();
    if (!has_key || !varies) {
      notes.push_back(absl::StrCat("not tuned on ", written.key,
                                   has_key ? ", which is fixed for it" : ", which it lacks"));
      continue;
    }
    for (const auto& earlier : std::exchange(combinations, {})) {
      for (size_t i = 0; i < values.size(); ++i) {
        auto& [patch, tuned] = combinations.emplace_back(earlier);
        patch.Overlay(values[i]);
        tuned[written.key] = Spelling(written.Items()[i]);
      }
    }
  }
  std::vector<Setup> setups;
  for (const auto& [patch, tuned] : combinations) {
    ABSL_ASSIGN_OR_RETURN(Setup setup, ResolveWith(stack, patch));
    setup.tuned = tuned;
    const auto same = [&](const Setup& other) { return other.tuned == tuned; };
    if (std::ranges::none_of(setups, same)) setups.push_back(std::move(setup));
  }
  Setup first = std::move(setups.front());
  first.alternatives.assign(setups.begin() + 1, setups.end());
  if (tunes_rate_ && first.learning_rates.size() == 1) {
    notes.emplace_back("not tuned on training.learning_rate, which is fixed for it");
  }
  first.notes.insert(first.notes.end(), notes.begin(), notes.end());
  return first;
}

absl::StatusOr<std::vector<Setup>> TuningGrid::Resolve(std::span<const PatchStack> rows) const {
  std::vector<Setup> setups;
  std::vector<absl::Status> why_unused(keys_.size(), absl::UnknownError(""));
  for (const PatchStack& stack : rows) {
    ABSL_ASSIGN_OR_RETURN(setups.emplace_back(), ResolveRow(stack, why_unused));
  }
  for (const absl::Status& status : why_unused) ABSL_RETURN_IF_ERROR(status);
  return setups;
}

}  // namespace ablate
