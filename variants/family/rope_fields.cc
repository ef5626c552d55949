#include "variants/family/rope_fields.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"

namespace ablate {
namespace {

constexpr std::string_view kShareField = "partial_rotary_factor";

}  // namespace

Json ReadRope(ConfigFields& fields, const RopeTraits& traits, int64_t head_width) {
  fields.Ignore({"rope_parameters"});
  const std::string_view group = fields.Has("rope_scaling") ? "rope_scaling" : traits.parameters;
  const auto in = [&](std::string_view name) { return absl::StrCat(group, ".", name); };
  const auto required = [&](std::string_view name, double least) {
    if (!fields.Has(in(name))) fields.Refuse(group, absl::StrCat("it lacks ", name));
    return fields.Real(in(name), 1, least, 1e9);
  };
  const double base = fields.Real("rope_theta", traits.base, 1, 1e30);
  Json rope =
      Json::Object{{"kind", "rope"}, {"base", fields.Real(in("rope_theta"), base, 1, 1e30)}};
  const std::string share_field =
      fields.Has(in(kShareField)) ? in(kShareField) : std::string(kShareField);
  fields.Ignore({kShareField});
  if (const double share = fields.Real(share_field, traits.share, 0, 1); share != 1) {
    const auto turning = static_cast<int64_t>(head_width * share);
    if (traits.share == 1) {
      fields.Refuse(share_field, "this family turns whole heads", "position");
    } else if (turning == 0 || turning % 2 != 0) {
      fields.Refuse(share_field, "it must leave whole pairs of channels to turn", "position");
    } else {
      rope.Set("share", static_cast<double>(turning) / head_width);
    }
  }
  const std::string type_field = in(fields.Has(in("rope_type")) ? "rope_type" : "type");
  const std::string type = fields.Text(type_field, "default");
  if (type == "linear" || type == "llama3") {
    rope.Set("stretch", required("factor", 1));
  } else if (type != "default") {
    fields.Refuse(type_field, "our rope has the scalings linear and llama3", "position");
  }
  const int64_t longest = fields.Count("max_position_embeddings", 2048, 1, 1e12);
  if (type != "llama3") return rope;
  const auto length = static_cast<double>(fields.Count(
      "original_max_position_embeddings",
      fields.Count(in("original_max_position_embeddings"), longest, 1, 1e12), 1, 1e12));
  rope.Set("fast_period", length / required("high_freq_factor", 1e-9));
  rope.Set("slow_period", length / required("low_freq_factor", 1e-9));
  return rope;
}

int64_t TurningChannels(const Model& model) {
  const double share = ComponentOf(model, Slot::kPosition)["share"].number().value_or(1);
  return std::max<int64_t>(2, std::lround(model.config().head_width * share) / 2 * 2);
}

void WriteRope(const Model& model, Json& config) {
  const Json rope = ComponentOf(model, Slot::kPosition);
  config.Set("max_position_embeddings", model.task().max_length);
  config.Set("rope_theta", rope["base"]);
  const double stretch = rope["stretch"].number().value_or(1);
  if (const std::optional<double> slow = rope["slow_period"].number()) {
    const double length = std::ceil(*slow);
    config.Set(
        "rope_scaling",
        Json::Object{{"rope_type", "llama3"},
                     {"factor", stretch},
                     {"original_max_position_embeddings", std::llround(length)},
                     {"low_freq_factor", length / *slow},
                     {"high_freq_factor", length / rope["fast_period"].number().value_or(1)}});
    config.Set("max_position_embeddings",
               std::max<int64_t>(model.task().max_length, std::llround(length * stretch)));
  } else if (stretch != 1) {
    config.Set("rope_scaling", Json::Object{{"rope_type", "linear"}, {"factor", stretch}});
  }
}

}  // namespace ablate
