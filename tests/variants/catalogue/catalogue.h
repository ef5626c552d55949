#ifndef TESTS_VARIANTS_CATALOGUE_CATALOGUE_H_
#define TESTS_VARIANTS_CATALOGUE_CATALOGUE_H_

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "harness/check/check.h"
#include "harness/variant/variants.h"

namespace ablate {

// Every registered variant, so that a new one is tested with no test written.
inline std::vector<std::string> AllVariants() {
  std::vector<std::string> names;
  const std::vector<NamedVariant> variants = BuiltInVariants().value();
  names.reserve(variants.size());
  for (const NamedVariant& variant : variants) names.push_back(variant.name);
  return names;
}

}  // namespace ablate

#endif  // TESTS_VARIANTS_CATALOGUE_CATALOGUE_H_
