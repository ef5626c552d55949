#include <string>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/names.h"
#include "harness/variant/fields.h"
#include "harness/variant/parts.h"
#include "harness/variant/patch.h"

namespace ablate {
namespace {

template <typename Fields>
std::vector<std::string> FieldNames(const Fields& fields) {
  std::vector<std::string> names;
  names.reserve(fields.size());
  for (const auto& field : fields) names.emplace_back(field.spec.name);
  return names;
}

// Reads leaves for one variant.
class PatchReader {
 public:
  explicit PatchReader(std::string_view variant) : variant_(variant) {}

  Patch Take() { return std::move(patch_); }

  absl::Status ReadModel(const Node& model) {
    ABSL_RETURN_IF_ERROR(model.CheckKeys(ModelKeys(), "model key"));
    if (const Node* architecture = model.Find("architecture"); architecture && !variant_.empty()) {
      return architecture->Error("a variant cannot set the architecture; a suite or a task does");
    }
    for (const ConfigField<ModelConfig>& field : kModelFields) {
      ABSL_RETURN_IF_ERROR(field.size != nullptr ? ReadScalable(model, field.spec, patch_.model)
                                                 : ReadField(model, field.spec, patch_.model));
    }
    ABSL_RETURN_IF_ERROR(ReadField(model, {"from", OptionType::kText}, patch_.model));
    for (size_t slot = 0; slot < kSlotNames.size(); ++slot) {
      if (const Node* component = model.Find(kSlotNames[slot])) {
        ABSL_RETURN_IF_ERROR(ReadComponent(component->key, *component, patch_.slots[slot]));
      }
    }
    if (const Node* hooks = model.Find("hooks")) {
      ABSL_RETURN_IF_ERROR(ReadHooks(*hooks));
    }
    if (const Node* rules = model.Find("by_layer")) {
      for (const Node& rule : rules->Items()) ABSL_RETURN_IF_ERROR(ReadRule(rule));
    }
    return absl::OkStatus();
  }

  absl::Status ReadTraining(const Node& training) {
    std::vector<std::string> keys = FieldNames(kTrainingFields);
    keys.insert(keys.end(), {"optimizer", "schedule"});
    ABSL_RETURN_IF_ERROR(training.CheckKeys(keys, "training key"));
    for (const ConfigField<TrainingConfig>& field : kTrainingFields) {
      const bool scalable = field.spec.name == "learning_rate" || field.spec.name == "weight_decay";
      ABSL_RETURN_IF_ERROR(scalable ? ReadScalable(training, field.spec, patch_.training)
                                    : ReadField(training, field.spec, patch_.training));
    }
    if (const Node* optimizer = training.Find("optimizer")) {
      ABSL_RETURN_IF_ERROR(ReadComponent("optimizer", *optimizer, patch_.optimizer));
    }
    if (const Node* schedule = training.Find("schedule")) {
      ABSL_RETURN_IF_ERROR(ReadComponent("schedule", *schedule, patch_.schedule));
    }
    return absl::OkStatus();
  }

  absl::Status ReadInitSeed(const Node& holder) {
    return ReadField(holder, NumberSpec("init_seed", OptionType::kInt, 0, 1e15), patch_.training);
  }

  absl::Status ReadRef(const Node& ref) {
    if (!ref.IsScalar() || ref.text.empty())
      return ref.Error("ref must name a commit, a branch or a tag");
    patch_.ref = ref;
    return absl::OkStatus();
  }

  absl::Status ReadSettings(const Node& settings) {
    if (!settings.IsMap() && !settings.IsNull())
      return settings.Error("settings must map names to values");
    patch_.settings = FlattenKeys(settings);
    return absl::OkStatus();
  }

 private:
  absl::Status ReadField(const Node& map, const OptionSpec& spec, Patch::Leaves& leaves) const {
    const Node* given = map.Find(spec.name);
    if (given == nullptr) return absl::OkStatus();
    if ((spec.name == "learning_rate" || spec.name.starts_with("beta")) &&
        absl::EqualsIgnoreCase(given->text, "auto")) {
      leaves[given->key] = {*given, variant_};
      return absl::OkStatus();
    }
    ABSL_ASSIGN_OR_RETURN(Node value, CheckOption(*given, spec));
    if (value.Items().empty()) return given->Error(absl::StrCat(spec.name, " needs a value"));
    leaves[given->key] = {std::move(value), variant_};
    return absl::OkStatus();
  }

  // A variant may write it as a factor.
  absl::Status ReadScalable(const Node& map, const OptionSpec& spec, Patch::Leaves& leaves) const {
    const Node* given = map.Find(spec.name);
    if (given == nullptr || !RelativeFactor(*given)) return ReadField(map, spec, leaves);
    if (variant_.empty()) {
      return given->Error(absl::StrCat("only a variant can give a ",
                                       spec.type == OptionType::kInt ? "size" : "value",
                                       " relative to the baseline's"));
    }
    leaves[given->key] = {*given, variant_};
    return absl::OkStatus();
  }

  // Options are checked later, when the slot's last kind is known.
  absl::Status ReadComponent(std::string_view part, const Node& component,
                             Patch::Leaves& leaves) const {
    if (!component.IsMap()) return ReadKind(part, component, leaves);
    const Node* kind = component.Find("kind");
    for (const Node& option : component.children) {
      if (kind == nullptr && option.key == "constants" && option.IsMap()) {
        // They change a formula that stands elsewhere, whose constants are options too.
        for (const Node& constant : option.children) leaves[constant.key] = {constant, variant_};
      } else {
        leaves[option.key] = {option, variant_};
      }
    }
    return kind == nullptr ? absl::OkStatus() : ReadKind(part, *kind, leaves);
  }

  absl::Status ReadHooks(const Node& hooks) {
    if (!hooks.IsMap() && !hooks.IsNull()) {
      return hooks.Error("hooks must map names to hooks, as in {my_gate: {kind: formula, ...}}");
    }
    for (const Node& hook : hooks.children) {
      if (hook.key == "kind")
        return hook.Error("a hook needs a name, as in hooks: {my_gate: {kind: ...}}");
      patch_.hooks.push_back({hook.key});
      ABSL_RETURN_IF_ERROR(ReadComponent("hook", hook, patch_.hooks.back().component));
    }
    return absl::OkStatus();
  }

  absl::Status ReadKind(std::string_view part, const Node& kind, Patch::Leaves& leaves) const {
    ABSL_ASSIGN_OR_RETURN(const std::string name, kind.AsText());
    leaves["kind"] = {kind, variant_};
    const auto kinds = KindsOf(part);
    if (kinds.contains(name) || (part == "hook" && name == "none")) return absl::OkStatus();
    std::vector<std::string> names;
    names.reserve(kinds.size());
    for (const auto& [other, options] : kinds) names.emplace_back(other);
    return kind.Error(UnknownName(part, name, names));
  }

  absl::Status ReadRule(const Node& given) {
    std::vector<std::string> keys = {"layers", "side"};
    keys.insert(keys.end(), &kSlotNames[static_cast<size_t>(Slot::kNorm)],
                &kSlotNames[static_cast<size_t>(Slot::kBlock) + 1]);
    ABSL_RETURN_IF_ERROR(given.CheckKeys(keys, "by_layer key"));

    Patch::Rule rule = {.layers = {{.file = given.file, .line = given.line}, variant_}};
    if (const Node* layers = given.Find("layers")) rule.layers.value = *layers;
    if (const Node* side = given.Find("side")) {
      ABSL_RETURN_IF_ERROR(CheckOption(*side, ChoiceSpec("side", "encoder|decoder")).status());
      rule.side = EnumOfKey<Side>(kSideKeys, side->text);
    }
    const size_t before = patch_.rules.size();
    for (const Node& component : given.children) {
      if (component.key == "layers" || component.key == "side") continue;
      rule.slot = EnumOfKey<Slot>(kSlotNames, component.key);
      ABSL_RETURN_IF_ERROR(
          ReadComponent(component.key, component, patch_.rules.emplace_back(rule).component));
    }
    if (patch_.rules.size() > before) return absl::OkStatus();
    return given.Error("a by_layer rule needs a slot to fill, such as mixer or feed_forward");
  }

  std::string variant_;
  Patch patch_;
};

}  // namespace

absl::StatusOr<Patch> Patch::Parse(const Node& holder, std::string_view variant) {
  PatchReader reader(variant);
  if (const Node* model = holder.Find("model")) {
    ABSL_RETURN_IF_ERROR(reader.ReadModel(*model));
  }
  if (const Node* training = holder.Find("training")) {
    ABSL_RETURN_IF_ERROR(reader.ReadTraining(*training));
  }
  if (const Node* settings = holder.Find("settings")) {
    ABSL_RETURN_IF_ERROR(reader.ReadSettings(*settings));
  }
  if (const Node* ref = holder.Find("ref")) {
    ABSL_RETURN_IF_ERROR(reader.ReadRef(*ref));
  }
  ABSL_RETURN_IF_ERROR(reader.ReadInitSeed(holder));
  return reader.Take();
}

std::optional<double> RelativeFactor(const Node& size) {
  if (!size.text.starts_with('x')) return std::nullopt;
  const absl::StatusOr<double> factor = Node::Text(size.text.substr(1)).AsReal();
  if (!factor.ok() || *factor <= 0) return std::nullopt;
  return *factor;
}

Node FlattenKeys(const Node& map) {
  Node flat = Node::Map();
  for (const Node& child : map.children) {
    if (!child.IsMap() || child.children.empty()) {
      flat.children.push_back(child);
      continue;
    }
    Node below = FlattenKeys(child);
    for (Node& inner : below.children) {
      inner.key = absl::StrCat(child.key, ".", inner.key);
      flat.children.push_back(std::move(inner));
    }
  }
  return flat;
}

std::vector<std::string> ModelKeys() {
  std::vector<std::string> keys = FieldNames(kModelFields);
  keys.insert(keys.end(), kSlotNames.begin(), kSlotNames.end());
  keys.insert(keys.end(), {"by_layer", "hooks", "from"});
  return keys;
}

}  // namespace ablate
