#include "harness/variant/resolve_numbers.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "harness/huggingface/model_imports.h"
#include "harness/kernels/platform.h"
#include "harness/training/optimizer.h"
#include "harness/variant/fields.h"
#include "harness/variant/horizons.h"
#include "harness/variant/parts.h"

namespace ablate {
namespace {

using Leaf = Patch::Leaf;
using Leaves = Patch::Leaves;

bool IsWrittenOut(const Leaf* leaf) {
  if (leaf == nullptr || RelativeFactor(leaf->value)) return false;
  return !leaf->value.key.starts_with("beta") || !absl::EqualsIgnoreCase(leaf->value.text, "auto");
}

// Copies the values that are written out, which were checked when they were read.
template <typename Config, size_t kCount>
void ReadFields(const Leaves& leaves, const std::array<ConfigField<Config>, kCount>& fields,
                Config& config) {
  for (const ConfigField<Config>& field : fields) {
    const Leaf* leaf = FindLeaf(leaves, field.spec.name);
    if (IsWrittenOut(leaf) && field.read != nullptr) field.read(leaf->value, field.spec, config);
  }
}

// Rounds each relative size. One that offsets a change of depth offsets the rounded depth.
absl::Status ScaleSizes(const Leaves& leaves, ModelConfig& model) {
  double depth_asked = 1;
  double depth_given = 1;
  for (const ConfigField<ModelConfig>& field : kModelFields) {
    const Leaf* leaf = FindLeaf(leaves, field.spec.name);
    const std::optional<double> asked = leaf ? RelativeFactor(leaf->value) : std::nullopt;
    if (!asked) continue;
    const double factor = std::abs(*asked * depth_asked - 1) < 0.02 ? 1 / depth_given : *asked;
    const auto old_size = static_cast<double>(model.*field.size);
    const double size = std::max(1.0, std::round(old_size * factor));
    if (size > field.spec.most) {
      return leaf->value.Error(absl::StrCat("'", leaf->variant, "' makes ", field.spec.name,
                                            " greater than ", Node::Real(field.spec.most).text));
    }
    model.*field.size = static_cast<int64_t>(size);
    if (field.size == &ModelConfig::layers) {
      depth_asked = *asked;
      depth_given = size / old_size;
    }
  }
  return absl::OkStatus();
}

// The sizes that are not stated keep the proportions of an imported model.
void KeepProportions(const ModelConfig& imported, ModelConfig& model) {
  const double shrink = static_cast<double>(model.width) / static_cast<double>(imported.width);
  if (model.ffn_width == 0) {
    model.ffn_width = std::max(1L, std::lround(shrink * static_cast<double>(imported.ffn_width)));
  }
  const int64_t inner = imported.heads * imported.head_width;
  if (model.head_width == 0 && inner != imported.width) {
    const double exact = shrink * static_cast<double>(inner) / static_cast<double>(model.heads);
    model.head_width =
        exact == std::round(exact) ? std::lround(exact) : 2 * std::max(1L, std::lround(exact / 2));
  }
}

// The numbers as the suite and the baseline state them, before any is scaled.
absl::StatusOr<ModelConfig> PlainSizes(const PatchStack& stack, const ImportedModel* imported) {
  ModelConfig model = {.layers = 2, .width = 64, .heads = 4};
  std::vector patches = {&stack.root, &stack.baseline_preset, &stack.suite, &stack.baseline_patch};
  if (imported != nullptr) {
    const ModelConfig& own = imported->sizes;
    model = {.layers = own.layers, .width = own.width, .heads = own.heads, .dropout = own.dropout};
    if (std::ranges::count(patches, stack.Importer()) == 0) patches.push_back(stack.Importer());
  }
  Node blamed;
  for (const Patch* patch : patches) {
    ReadFields(patch->model, kModelFields, model);
    for (const std::string_view key : {"width", "heads"}) {
      if (const Leaf* leaf = FindLeaf(patch->model, key)) blamed = leaf->value;
    }
  }
  if (imported != nullptr) KeepProportions(imported->sizes, model);
  if (model.ffn_width == 0) model.ffn_width = 4 * model.width;
  if (model.head_width != 0) return model;
  if (model.width % model.heads != 0) {
    return blamed.Error(absl::StrCat("width ", model.width, " is not divisible by ", model.heads,
                                     " heads; change one of them, or set head_width"));
  }
  model.head_width = model.width / model.heads;
  return model;
}

struct Scaled {
  std::vector<double> values;  // none if no patch has the key
  std::optional<double> factor;
  bool written = false;  // whether some patch writes them out
};

// The values of a training key that a variant may give as a factor: on the last values that are
// written out, or on `usual`.
Scaled ScaledValues(const PatchStack& stack, std::string_view key, double usual) {
  std::vector<double> values;
  std::optional<double> factor;
  for (const Patch* patch : stack.InOrder()) {
    const Leaf* leaf = FindLeaf(patch->training, key);
    if (leaf == nullptr) continue;
    factor = RelativeFactor(leaf->value);
    if (factor) continue;
    values.clear();
    for (const Node& item : leaf->value.Items()) {
      if (item.literal) values.push_back(*item.AsReal());  // and not `auto`
    }
  }
  const bool written = !values.empty();
  if (!factor) return {values, factor, written};
  if (values.empty()) values = {usual};
  for (double& value : values) {  // so that a fifth of 3e-3 is the 6e-4 that a user would write
    value = Node::Text(absl::StrFormat("%.12g", value * *factor)).AsReal().value_or(HUGE_VAL);
  }
  return {values, factor, written};
}

// `steps` beside or below tokens_per_parameter is a maximum. Above it, as in a variant, it wins.
void ResolveLength(const PatchStack& stack, RowConfig& config) {
  for (const Patch* patch : stack.InOrder()) {
    if (const Leaf* steps = FindLeaf(patch->training, "steps")) {
      config.max_steps = *steps->value.AsInt();
      config.tokens_per_parameter = 0;
    }
    if (const Leaf* tokens = FindLeaf(patch->training, "tokens_per_parameter")) {
      config.tokens_per_parameter = *tokens->value.AsReal();
    }
  }
}

absl::Status ResolvePart(std::string_view part, Leaves leaves, Choice& choice) {
  leaves.try_emplace("kind", Leaf{Node::Text(choice.kind)});
  ABSL_ASSIGN_OR_RETURN(choice, ResolveChoice(part, leaves));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ModelConfig> ResolveSizes(const PatchStack& stack, const ImportedModel* imported) {
  ABSL_ASSIGN_OR_RETURN(const ModelConfig plain, PlainSizes(stack, imported));
  ModelConfig model = plain;
  ABSL_RETURN_IF_ERROR(ScaleSizes(stack.baseline_preset.model, model));
  ABSL_RETURN_IF_ERROR(ScaleSizes(stack.baseline_patch.model, model));
  for (const ConfigField<ModelConfig>& field : kModelFields) {
    if (field.size != nullptr && FindLeaf(stack.preset.model, field.spec.name) != nullptr) {
      model.*field.size = plain.*field.size;
    }
  }
  for (const Patch* patch : {&stack.preset, &stack.patch}) {
    ReadFields(patch->model, kModelFields, model);
    ABSL_RETURN_IF_ERROR(ScaleSizes(patch->model, model));
  }
  if (!model.mup()) {  // which alone reads them
    model.base_width = ModelConfig().base_width;
    model.base_layers = ModelConfig().base_layers;
  }
  return model;
}

absl::Status ResolveTraining(const PatchStack& stack, const Patch& flat, RowConfig& config) {
  TrainingConfig& training = config.training;
  TrainingConfig usual;  // what the suite has where it is silent
  // A variant that names an optimizer scales the general defaults, not another optimizer's.
  const Leaf* optimizer = FindLeaf(flat.optimizer, "kind");
  if (optimizer != nullptr && optimizer->variant.empty())
    usual.optimizer.kind = optimizer->value.text;
  if (const auto defaults = OptimizerOf(usual).defaults) defaults(usual);
  ABSL_RETURN_IF_ERROR(ResolvePart("optimizer", flat.optimizer, training.optimizer));
  if (const auto defaults = OptimizerOf(training).defaults) defaults(training);
  ABSL_RETURN_IF_ERROR(ResolvePart("schedule", flat.schedule, training.schedule));
  ReadFields(flat.training, kTrainingFields, training);
  config.long_betas = LongBetas(training);
  std::erase_if(config.long_betas, [&](const std::string& key) {
    return IsWrittenOut(FindLeaf(flat.training, key)) || flat.optimizer.contains(key);
  });
  ResolveLength(stack, config);
  if (training.examples > 0) training.batch = std::min(training.batch, training.examples);
  if (const Leaf* leaf = FindLeaf(flat.training, "precision"); leaf && !leaf->variant.empty()) {
    return leaf->value.Error("a table has one precision, so a suite or a task sets it");
  }
  if (training.precision == Precision::kBf16 && !HasBf16Products()) {
    config.notes.push_back(Note::Inform("emulated_bf16", std::string(kEmulatedBf16Note)));
  }
  if (const Leaf* leaf = FindLeaf(flat.training, "init_seed")) {
    config.init_seed = *leaf->value.AsInt();
  }
  const std::vector<double> decays = ScaledValues(stack, "weight_decay", usual.weight_decay).values;
  if (!decays.empty()) training.weight_decay = decays.front();
  const Scaled scaled = ScaledValues(stack, "learning_rate", usual.learning_rate);
  if (!scaled.values.empty()) training.learning_rate = scaled.values.front();
  config.auto_rate = !scaled.written;
  config.rate_scale = config.auto_rate ? training.learning_rate / TrainingConfig().learning_rate
                                       : scaled.factor.value_or(1);
  std::set<double> rates(scaled.values.begin(), scaled.values.end());
  rates.insert(training.learning_rate);
  config.learning_rates.assign(rates.begin(), rates.end());
  return absl::OkStatus();
}

}  // namespace ablate
