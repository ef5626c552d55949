#include "harness/variant/variants.h"

#include <utility>

#include "absl/status/status_macros.h"
#include "harness/config/yaml.h"
#include "harness/variant/catalogue.h"

namespace ablate {

absl::StatusOr<ModelConfig> ResolveVariant(std::string_view variant, std::string_view model) {
  ABSL_ASSIGN_OR_RETURN(RowConfig config, ResolveRowConfig(variant, model));
  return std::move(config.model);
}

absl::StatusOr<RowConfig> ResolveRowConfig(std::string_view variant, std::string_view model,
                                           std::string_view training) {
  ABSL_ASSIGN_OR_RETURN(const VariantCatalogue catalogue, VariantCatalogue::BuiltIn());
  const Node baseline = Node::Text(catalogue.default_name());
  ABSL_ASSIGN_OR_RETURN(PatchStack stack, catalogue.Stack(baseline, Node::Text(variant)));
  Node suite;
  for (const auto& [key, text] : {std::pair("model", model), std::pair("training", training)}) {
    ABSL_ASSIGN_OR_RETURN(Node value, ParseYaml(text, key));
    suite.Set(key, std::move(value));
  }
  ABSL_ASSIGN_OR_RETURN(stack.suite, Patch::Parse(suite, ""));
  return ResolvePatches(stack);
}

absl::StatusOr<std::vector<NamedVariant>> BuiltInVariants() {
  ABSL_ASSIGN_OR_RETURN(const VariantCatalogue catalogue, VariantCatalogue::BuiltIn());
  return catalogue.Variants();
}

absl::StatusOr<std::vector<std::string>> ExpandAll(const std::vector<std::string>& names) {
  std::vector<std::string> expanded;
  for (const std::string& name : names) {
    if (name != "all") {
      expanded.push_back(name);
      continue;
    }
    ABSL_ASSIGN_OR_RETURN(const std::vector<NamedVariant> all, BuiltInVariants());
    for (const NamedVariant& variant : all) expanded.push_back(variant.name);
  }
  return expanded;
}

}  // namespace ablate
