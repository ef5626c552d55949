#include "harness/huggingface/form.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/log/check.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "harness/huggingface/model_imports.h"
#include "harness/variant/catalogue.h"
#include "harness/variant/resolve.h"

namespace ablate {
namespace {

using Misfits = std::set<std::string>;

// Numbers may have been through a division and back.
bool Agree(const Json& a, const Json& b) {
  if (!a.number() || !b.number()) return a == b;
  return std::abs(*a.number() - *b.number()) <= 1e-12 * std::abs(*a.number());
}

std::string Spelt(const Json& value) {
  return value.is_null() ? "none" : value.string() != nullptr ? *value.string() : value.Compact();
}

void CompareComponents(std::string_view name, const Json& ours, const Json& theirs,
                       Misfits& misfits) {
  const auto differ = [&](std::string_view part, std::string_view key) {
    if (Agree(ours[key], theirs[key])) return false;
    misfits.insert(absl::StrCat(part, " is ", Spelt(ours[key]), ", not ", Spelt(theirs[key])));
    return true;
  };
  if (differ(name, "kind")) return;
  for (const Json* either : {&ours, &theirs}) {
    for (const auto& [key, value] : *either->object()) {
      differ(absl::StrCat(name, ".", key), key);
    }
  }
}

void CompareSlots(const ModelFamily& family, const Model& model, const Model& twin,
                  Misfits& misfits) {
  const ModelConfig& config = model.config();
  const bool paired = config.architecture == Architecture::kEncoderDecoder;
  for (size_t index = 0; index < kSlotNames.size(); ++index) {
    const auto slot = static_cast<Slot>(index);
    if (slot == Slot::kInit || (slot == Slot::kCrossAttention && !paired)) continue;
    // Outside the layers, at -1, only the norm is used of the slots that can vary among them.
    const bool in_layers_only = slot > Slot::kNorm && slot <= Slot::kBlock;
    for (int64_t layer = in_layers_only ? 0 : -1; layer < config.layers; ++layer) {
      for (const Side side : {Side::kDecoder, paired ? Side::kEncoder : Side::kDecoder}) {
        Json ours = ComponentOf(model, slot, layer, side);
        Json theirs = ComponentOf(twin, slot, layer, side);
        family.normalize(slot, model, ours);
        family.normalize(slot, twin, theirs);
        CompareComponents(SlotName(slot), ours, theirs, misfits);
      }
    }
  }
}

void CompareHooks(const ModelConfig& model, const ModelConfig& twin, Misfits& misfits) {
  const auto described = [](const HookChoice& hook) {
    Json component = ToJson(hook.choice.options.values());
    component.Set("kind", hook.choice.kind);
    return component;
  };
  for (const HookChoice& hook : model.hooks) {
    const auto same = std::ranges::find(twin.hooks, hook.name, &HookChoice::name);
    if (same == twin.hooks.end()) {
      misfits.insert("it has the hook " + hook.name);
      continue;
    }
    CompareComponents("hooks." + hook.name, described(hook), described(*same), misfits);
    if (hook.layers != same->layers) misfits.insert("some layers lack the hook " + hook.name);
  }
  for (const HookChoice& hook : twin.hooks) {
    if (std::ranges::count(model.hooks, hook.name, &HookChoice::name) > 0) continue;
    misfits.insert("it lacks the hook " + hook.name);
  }
}

// What `model` has and `twin` has not.
Misfits Compare(const ModelFamily& family, const Model& model, const Model& twin) {
  Misfits misfits;
  CompareSlots(family, model, twin, misfits);
  const ModelConfig& config = model.config();
  if (family.heads_divide_width && config.width % config.heads != 0) {
    misfits.insert("transformers needs its heads to divide its width");
  }
  if (config.mup()) misfits.insert("parametrization is mup");
  if (!config.final_norm) misfits.insert("final_norm is false");
  CompareHooks(config, twin.config(), misfits);
  if (config.head_width != twin.config().head_width) {
    misfits.insert("head_width is not width / heads");
  }
  for (const ParameterStore::Entry& entry : model.parameters().entries()) {
    if (!misfits.empty()) break;
    const ParameterStore::Entry* same = FindParameter(twin, entry.name);
    if (same == nullptr || same->shape != entry.shape) {
      misfits.insert(absl::StrCat(entry.name, " has no counterpart of its shape"));
    }
  }
  return misfits;
}

Json ConfigOf(const ModelFamily& family, const Model& model) {
  Json config = Json::Object{{"architectures", Json::Array{family.model_class}},
                             {"model_type", family.model_type},
                             {"torch_dtype", "float32"},
                             {"vocab_size", model.task().vocabulary}};
  const Json own = family.write(model);
  for (const auto& [key, value] : *own.object()) config.Set(key, value);
  return config;
}

absl::Status RequireLanguageModel(const Model& model) {
  const char* const lack =
      model.task().vocabulary == 0                     ? "its inputs are vectors"
      : model.task().prediction != Prediction::kTokens ? "its head predicts classes or values"
      : model.config().architecture == Architecture::kEncoder ? "its architecture is encoder"
                                                              : nullptr;
  if (lack == nullptr) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      lack, ", and only decoders and encoder-decoders from tokens to tokens can be exported"));
}

absl::StatusOr<PatchStack> DefaultStack() {
  ABSL_ASSIGN_OR_RETURN(const VariantCatalogue catalogue, VariantCatalogue::BuiltIn());
  const Node root = Node::Text(catalogue.default_name());
  return catalogue.Stack(root, root);
}

// Where transformers' channel `index` stands in ours.
int64_t Interleaved(int64_t index, const TensorLink& link) {
  if (link.rotary_width == 0) return index;
  const int64_t channel = index % link.rotary_width;
  const int64_t half = (link.turning > 0 ? link.turning : link.rotary_width) / 2;
  return channel < 2 * half ? index - channel + channel % half * 2 + channel / half : index;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Model>> BuildFromConfig(std::string_view config,
                                                       const TaskShape& shape) {
  constexpr std::string_view kFile = "config.json";
  static const absl::NoDestructor kDefaultStack(DefaultStack());
  ABSL_ASSIGN_OR_RETURN(PatchStack stack, *kDefaultStack);
  ModelImports imports("", {{std::string(kFile), std::string(config)}});
  stack.imports = &imports;
  stack.suite.model["from"] = {
      {.kind = Node::Kind::kScalar, .text = std::string(kFile), .line = 1}};
  ABSL_ASSIGN_OR_RETURN(const RowConfig setup, ResolvePatches(stack));
  return Model::Build(setup.model, shape);
}

absl::StatusOr<Form> FindForm(const Model& model, const ModelFamily* preferred) {
  ABSL_RETURN_IF_ERROR(RequireLanguageModel(model));
  std::vector<const ModelFamily*> families;
  for (const ModelFamily& family : ModelFamilies::All()) {
    families.insert(&family == preferred ? families.begin() : families.end(), &family);
  }
  const ModelFamily* nearest = nullptr;
  Misfits fewest;
  for (const ModelFamily* family : families) {
    Json config = ConfigOf(*family, model);
    absl::StatusOr<std::unique_ptr<Model>> twin = BuildFromConfig(config.Compact(), model.task());
    if (!twin.ok() || (*twin)->config().architecture != model.config().architecture) continue;
    Misfits misfits = Compare(*family, model, **twin);
    if (misfits.empty()) return Form{family, std::move(config), *std::move(twin)};
    if (nearest == nullptr || misfits.size() < fewest.size()) {
      nearest = family;
      fewest = std::move(misfits);
    }
  }
  if (nearest == nullptr) return absl::FailedPreconditionError("no family takes its sizes");
  return absl::FailedPreconditionError(absl::StrCat("the nearest family is ", nearest->model_type,
                                                    ", but ", absl::StrJoin(fewest, "; ")));
}

PlacedTensor Place(const TensorLink& link, const Model& model) {
  std::vector<const ParameterStore::Entry*> parts;
  for (const std::string& name : link.ours) {
    CHECK(parts.emplace_back(FindParameter(model, name)) != nullptr) << name;
    CHECK_EQ(parts.back()->shape.rows(), parts.front()->shape.rows()) << name;
  }
  const Shape& shape = parts.front()->shape;
  const int64_t rows = link.expert < 0 ? shape.rows() : shape[1];
  const int64_t first_row = std::max<int64_t>(0, link.expert) * rows;
  std::vector<std::pair<int64_t, int64_t>> sources;  // each column's first place, and its stride
  for (int64_t group = 0; group < link.groups; ++group) {
    for (const ParameterStore::Entry* part : parts) {
      const int64_t stride = part->shape[-1];
      for (int64_t i = group * stride / link.groups; i < (group + 1) * stride / link.groups; ++i) {
        const int64_t column = part == parts.front() ? Interleaved(i, link) : i;
        sources.emplace_back(part->offset + first_row * stride + column, stride);
      }
    }
  }
  const int64_t columns = std::ssize(sources);
  PlacedTensor placed = {.shape = {rows, columns}, .places = std::vector<int64_t>(rows * columns)};
  if (link.transposed) placed.shape = {columns, rows};
  if (shape.rank() == 1) placed.shape = {columns};
  if (!link.shape.empty()) placed.shape = link.shape;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column) {
      placed.places[link.transposed ? column * rows + row : row * columns + column] =
          sources[column].first + row * sources[column].second;
    }
  }
  return placed;
}

}  // namespace ablate
