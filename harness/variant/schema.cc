#include "harness/variant/schema.h"

#include <cmath>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/registry.h"
#include "harness/probe/registry.h"
#include "harness/suite/keys.h"
#include "harness/task/registry.h"
#include "harness/variant/fields.h"
#include "harness/variant/parts.h"
#include "harness/variant/variants.h"
#include "results/stats/design.h"

namespace ablate {
namespace {

using Object = Json::Object;
using Array = Json::Array;

Json Ref(std::string_view name) { return Object{{"$ref", absl::StrCat("#/definitions/", name)}}; }
Json AnyOf(Array schemas) { return Object{{"anyOf", std::move(schemas)}}; }
Json OneOrList(const Json& item) {
  return AnyOf({item, Object{{"type", "array"}, {"items", item}}});
}
Json MapOf(const Json& value) {
  return Object{{"type", Array{"object", "null"}}, {"additionalProperties", value}};
}
Json Closed(const Json& properties) {
  Json schema = MapOf(false);
  schema.Set("properties", properties);
  return schema;
}

// `also` is a pattern of other words that may stand for a number.
Json ScalarSchema(const OptionSpec& spec, std::string_view also) {
  if (spec.type == OptionType::kBool) {
    return Object{{"type", Array{"boolean", "string"}},
                  {"pattern", "^([Yy]es|[Nn]o|[Oo]n|[Oo]ff|[Tt]rue|[Ff]alse)$"}};
  }
  if (spec.type == OptionType::kText || spec.type == OptionType::kTextList) {
    if (spec.choices.empty()) return Object{{"type", Array{"string", "number", "boolean"}}};
    return Object{{"enum", Json::ArrayOf(spec.Choices())}};
  }
  // Other readers of YAML take 1e3, 10_000 and 2/3 for text.
  const bool whole = spec.type == OptionType::kInt || spec.type == OptionType::kIntList;
  Json schema = Object{{"type", Array{whole ? "integer" : "number", "string"}},
                       {"pattern", absl::StrCat("^([-+.0-9][-+.0-9eE_/]*", also, ")$")}};
  if (std::isfinite(spec.least)) schema.Set("minimum", spec.least);
  if (std::isfinite(spec.most)) schema.Set("maximum", spec.most);
  return schema;
}

Json Properties(std::span<const OptionSpec> specs, const Json& shapes = {});

Json ValueSchema(const OptionSpec& spec, std::string_view also = "") {
  if (spec.keys != nullptr) {
    Json schema = Closed(Properties(spec.keys()));
    schema.Set("type", Array{"object", "string", "array", "null"});
    return schema;
  }
  if (spec.type == OptionType::kTree) return Object();
  const bool is_list = spec.type == OptionType::kIntList || spec.type == OptionType::kRealList ||
                       spec.type == OptionType::kTextList;
  return is_list ? OneOrList(ScalarSchema(spec, also)) : ScalarSchema(spec, also);
}

// `shapes` has the schemas of those keys whose specs do not say it all.
Json Properties(std::span<const OptionSpec> specs, const Json& shapes) {
  Json properties = Object();
  for (const OptionSpec& spec : specs) {
    Json schema = shapes[spec.name].is_null() ? ValueSchema(spec)
                                              : Object{{"allOf", Array{shapes[spec.name]}}};
    if (!spec.doc.empty()) schema.Set("description", spec.doc);
    properties.Set(spec.name, std::move(schema));
  }
  return properties;
}

// A kind's name, or a map whose `kind` decides its other keys. `by_kind` has a schema for each.
Json KindSchema(const Object& by_kind, Array names = {}) {
  Array cases;
  for (const auto& [kind, schema] : by_kind) {
    names.emplace_back(kind);
    const Json is_it = Object{{"type", "object"},
                              {"required", Array{"kind"}},
                              {"properties", Object{{"kind", Object{{"const", kind}}}}}};
    cases.emplace_back(Object{{"if", is_it}, {"then", schema}});
  }
  const Json name = Object{{"enum", names}};
  return Object{
      {"anyOf", Array{name, Object{{"type", "object"}, {"properties", Object{{"kind", name}}}}}},
      {"allOf", cases}};
}

Json PartSchema(std::string_view part) {
  Object by_kind;
  for (const auto& [kind, options] : KindsOf(part)) {
    Json properties = Properties(options);
    properties.Set("kind", Object());
    if (part == "hook") properties.Set("layers", Object());
    // A formula's constants are options too.
    const bool open = StartsAfresh(part, {{"kind", {Node::Text(kind)}}});
    by_kind.emplace_back(kind, open ? Object{{"properties", properties}} : Closed(properties));
  }
  return KindSchema(by_kind, part == "hook" ? Array{"none"} : Array());
}

Json FieldProperties(const auto& fields) {
  Json properties = Object();
  for (const auto& field : fields) {
    OptionSpec spec = field.spec;
    if (spec.name == "precision") spec.choices = "fp32|bf16|auto";
    const bool is_rate = spec.name == "learning_rate";
    const bool scales = is_rate || field.size != nullptr || spec.name == "weight_decay";
    Json schema =
        ValueSchema(spec, absl::StrCat(is_rate || spec.name.starts_with("beta") ? "|auto" : "",
                                       scales ? "|x[-+.0-9eE/]+" : ""));
    schema.Set("description", spec.doc);
    properties.Set(spec.name, std::move(schema));
  }
  return properties;
}

Json ModelProperties() {
  Json model = FieldProperties(kModelFields);
  Json rule = Object{{"layers", Object()}, {"side", Object{{"enum", Json::ArrayOf(kSideKeys)}}}};
  for (size_t index = 0; index < kSlotNames.size(); ++index) {
    const std::string_view name = kSlotNames[index];
    const auto slot = static_cast<Slot>(index);
    model.Set(name, Ref(name));
    if (slot >= Slot::kNorm && slot <= Slot::kBlock) rule.Set(name, Ref(name));
  }
  model.Set("by_layer", OneOrList(Closed(rule)));
  model.Set("hooks", MapOf(Ref("hook")));
  model.Set("from", Object{{"type", "string"}, {"description", "A Hugging Face config.json."}});
  return model;
}

// What the keys that recur at several levels hold.
Json SharedShapes() {
  return Object{{"model", Ref("model")},
                {"training", Ref("training")},
                {"settings", MapOf(true)},
                {"probes", Ref("probes")}};
}

Json TaskSchema() {
  Object by_kind;
  for (const TaskKind& kind : Registry<TaskKind>::All()) {
    std::vector<OptionSpec> keys(std::begin(kTaskKeys), std::end(kTaskKeys));
    keys.insert(keys.end(), kind.options.begin(), kind.options.end());
    by_kind.emplace_back(kind.name, Closed(Properties(keys, SharedShapes())));
  }
  Json schema = KindSchema(by_kind);
  schema.Set("required", Array{"kind"});
  return schema;
}

Json ProbesSchema() {
  Json probes = Object();
  Array names;
  for (const ProbeKind& kind : Registry<ProbeKind>::All()) {
    probes.Set(kind.name, Closed(Properties(kind.options)));
    names.emplace_back(kind.name);
  }
  return AnyOf({Closed(probes), OneOrList(Object{{"enum", names}})});
}

// Any name is allowed, since it may be a combination or the suite's own.
Json VariantSchema() {
  Array names;
  for (const NamedVariant& variant : BuiltInVariants().value_or(std::vector<NamedVariant>()))
    names.emplace_back(variant.name);
  Json properties = Properties(kVariantKeys, SharedShapes());
  properties.Set("name", Object{{"type", Array{"string", "number"}}});
  Json definition = Closed(properties);
  definition.Set("required", Array{"name"});
  return AnyOf({Object{{"type", Array{"string", "number"}}, {"examples", names}}, definition});
}

Json Definitions() {
  Json training = FieldProperties(kTrainingFields);
  Json definitions = Object{{"variant", VariantSchema()},
                            {"task", TaskSchema()},
                            {"probes", ProbesSchema()},
                            {"hook", PartSchema("hook")}};
  for (const std::string_view slot : kSlotNames) definitions.Set(slot, PartSchema(slot));
  for (const std::string_view part : {"optimizer", "schedule"}) {
    definitions.Set(part, PartSchema(part));
    training.Set(part, Ref(part));
  }
  definitions.Set("model", Closed(ModelProperties()));
  definitions.Set("training", Closed(training));
  return definitions;
}

Json SizeSchema() {
  Json properties = ModelProperties();
  for (const Json& more : {Properties(kTrainerKeys), Json(Object{{"training", Ref("training")},
                                                                 {"settings", MapOf(true)}})}) {
    for (const auto& [key, schema] : *more.object()) properties.Set(key, schema);
  }
  return Closed(properties);
}

}  // namespace

Json SuiteSchema() {
  Json designs = Object();
  for (const std::string_view kind : kDesignKindNames) designs.Set(kind, OneOrList(Ref("variant")));
  Json shapes = SharedShapes();
  shapes.Set("baseline", Ref("variant"));
  shapes.Set("variants", OneOrList(Ref("variant")));
  shapes.Set("variant_options", MapOf(Closed(Properties(kVariantKeys, SharedShapes()))));
  shapes.Set("design", Closed(designs));
  shapes.Set("seeds", ScalarSchema(CountSpec("seeds", 1'000'000), "|auto"));
  shapes.Set("tune", MapOf(true));
  shapes.Set("sizes", MapOf(SizeSchema()));
  shapes.Set("tasks", OneOrList(Ref("task")));
  return Object{{"$schema", "http://json-schema.org/draft-07/schema#"},
                {"title", "A suite of ablate"},
                {"type", "object"},
                {"properties", Properties(kSuiteKeys, shapes)},
                {"patternProperties", Object{{"^x-", true}}},
                {"additionalProperties", false},
                {"definitions", Definitions()}};
}

}  // namespace ablate
