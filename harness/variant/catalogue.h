#ifndef HARNESS_VARIANT_CATALOGUE_H_
#define HARNESS_VARIANT_CATALOGUE_H_

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "harness/config/node.h"
#include "harness/variant/patch.h"
#include "harness/variant/resolve.h"
#include "harness/variant/variants.h"

namespace ablate {

// The variants that a suite can name. A `combination` is a scalar such as "rope+swiglu".
class VariantCatalogue {
 public:
  static absl::StatusOr<VariantCatalogue> BuiltIn();
  // Holds only a default variant of that name, which changes nothing.
  static VariantCatalogue Empty(std::string_view name);

  // The default one first. A user's variant stands in the place of a built-in one of its name.
  std::vector<NamedVariant> Variants() const;
  const std::string& default_name() const { return variants_.front().name; }

  absl::Status Define(std::string_view name, const Node& definition, bool built_in = false);

  // Takes one entry of `variant_options`, whose key is the variant's name.
  absl::Status Amend(const Node& changes);

  absl::StatusOr<std::vector<const NamedVariant*>> Parts(
      const Node& combination, const NamedVariant* extender = nullptr) const;

  // All but the stack's `suite`.
  absl::StatusOr<PatchStack> Stack(const Node& baseline, const Node& combination) const;

 private:
  struct Expansion {
    Patch preset;
    Patch patch;
    std::vector<std::string> presets;  // their names
  };

  absl::StatusOr<const NamedVariant*> Find(std::string_view name, const Node& where,
                                           const NamedVariant* extender = nullptr) const;
  absl::StatusOr<const Expansion*> Expand(const NamedVariant& variant, int depth) const;
  absl::StatusOr<Expansion> Combine(std::span<const NamedVariant* const> parts, const Node& where,
                                    int depth = 0) const;

  Node caveats_;

  std::vector<NamedVariant> variants_;
  std::map<std::string, size_t, std::less<>> built_in_, users_;  // places in variants_
  std::map<ptrdiff_t, Patch> amendments_;                        // by place
  mutable std::map<const NamedVariant*, Expansion> expansions_;  // a cache: define and amend first
};

}  // namespace ablate

#endif  // HARNESS_VARIANT_CATALOGUE_H_
