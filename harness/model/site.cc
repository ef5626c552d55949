#include "harness/model/site.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "harness/model/mup.h"

namespace ablate {

Site::Site(Blueprint& blueprint)
    : dims{blueprint.config.width, blueprint.config.heads, blueprint.config.head_width,
           blueprint.config.ffn_width},
      blueprint_(&blueprint),
      side_(config().architecture == Architecture::kEncoder ? Side::kEncoder : Side::kDecoder) {}

Site Site::operator/(std::string_view name) const {
  Site site = *this;
  absl::StrAppend(&site.path_, path_.empty() || name.empty() ? "" : ".", name);
  return site;
}

Site Site::InStack(Side side) const {
  Site site = Site(*blueprint_) / (side == Side::kEncoder ? "encoder" : "decoder");
  site.side_ = side;
  return site;
}

Site Site::InLayer(int64_t layer) const {
  Site site = *this / absl::StrCat(layer);
  site.layer_ = layer;
  return site;
}

Site Site::WithDims(const Dims& other) const {
  Site site = *this;
  site.dims = other;
  return site;
}

Site Site::WithWidth(int64_t width) const {
  return WithDims({width, dims.heads, dims.head_width, dims.ffn_width});
}

int64_t Site::PositionTableRows() const {
  blueprint_->has_position_tables = true;
  return task().max_length;
}

Parameter Site::Declare(std::string_view name, const Shape& shape, Init init) const {
  const std::string path = (*this / name).path_;
  const std::vector<ParameterStore::Entry>& entries = blueprint_->parameters.entries();
  if (std::ranges::find(entries, path, &ParameterStore::Entry::name) != entries.end()) {
    Reject(absl::StrCat("two components each have a parameter named ", path));
    return {};
  }
  return blueprint_->parameters.Declare(path, shape, std::move(init));
}

Init Site::MatrixInit(Role role, int64_t fan_in) const {
  return blueprint_->initializer->ForMatrix(*this, role, fan_in)
      .As(role == Role::kTable ? ParameterRole::kEmbedding : ParameterRole::kHidden);
}

Init Site::OutputInit(Role role, int64_t fan_in) const {
  return blueprint_->initializer->ForOutput(*this, role, fan_in).As(ParameterRole::kOutput);
}

double Site::TableScale() const { return std::sqrt(dims.width / config().WidthRatio()); }

double Site::ScoreScale(int64_t key_width) const {
  return config().mup() ? 4.0 / key_width : 1 / std::sqrt(key_width);
}

void Site::LacksMupForm(std::string_view component) const {
  if (config().mup()) NotApplicable(absl::StrCat(component, " has no muP form"));
}

void Site::LacksMupFormInDepth(std::string_view component) const {
  if (config().DepthRatio() == 1) return;
  NotApplicable(absl::StrCat(component, " has no muP form in depth; set base_layers to layers"));
}

void Site::NotApplicable(std::string_view reason) const {
  blueprint_->status.Update(absl::FailedPreconditionError(reason));
}

void Site::Reject(std::string_view reason) const {
  blueprint_->status.Update(absl::InvalidArgumentError(reason));
}

const Choice& Site::Chosen(Slot slot) const {
  for (const LayerChoice& rule : std::views::reverse(config().by_layer)) {
    if (rule.slot == slot && rule.side.value_or(side_) == side_ &&
        std::ranges::count(rule.layers, layer_) > 0) {
      return rule.choice;
    }
  }
  return config().components[static_cast<size_t>(slot)];
}

std::unique_ptr<Component> Site::Build(Slot slot, const Choice& choice) const {
  const ComponentKind* kind = FindComponentKind(slot, choice.kind);
  CHECK(kind != nullptr) << "no component '" << choice.kind << "' for " << path_;
  if (std::ranges::count(blueprint_->kinds_used, kind) == 0) blueprint_->kinds_used.push_back(kind);
  blueprint_->choices_used.insert(&choice);
  std::unique_ptr<Component> component = kind->make(*this, choice.options);
  // An encoder runs once, on the whole source.
  if (causal() && !component->DecodesStepwise()) blueprint_->decodes_stepwise = false;
  if (slot != Slot::kResidual || config().DepthRatio() == 1) return component;
  return ScaleResidual(std::move(component), 1 / config().DepthRatio());
}

}  // namespace ablate
