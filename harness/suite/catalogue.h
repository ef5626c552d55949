#ifndef HARNESS_SUITE_CATALOGUE_H_
#define HARNESS_SUITE_CATALOGUE_H_

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/embedded.h"
#include "harness/config/node.h"
#include "harness/suite/patch.h"
#include "harness/suite/resolve.h"
#include "harness/suite/variants.h"

namespace ablate {

// The compiled-in files FOLDER/*.yaml, wherever FOLDER lies in their workspace.
std::vector<EmbeddedFile> EmbeddedYamlIn(std::string_view folder);

// The variants that a suite can name. A `combination` is a scalar such as "rope+swiglu".
class VariantCatalogue {
 public:
  static absl::StatusOr<VariantCatalogue> BuiltIn();
  // Ours mean nothing to the user's own trainer, so it holds only "baseline", which changes
  // nothing.
  static VariantCatalogue ForExternalTrainer();

  // The default preset first.
  const std::vector<NamedVariant>& variants() const { return variants_; }

  absl::Status Define(std::string_view name, const Node& definition);

  // Takes one entry of `variant_options`, whose key is the variant's name.
  absl::Status Amend(const Node& changes);

  absl::StatusOr<std::vector<const NamedVariant*>> Parts(const Node& combination) const;

  // All but the stack's `suite`.
  absl::StatusOr<PatchStack> Stack(const Node& baseline, const Node& combination) const;

 private:
  struct Expansion {
    Patch preset;
    Patch patch;
    std::vector<std::string> presets;  // their names
  };

  absl::StatusOr<const NamedVariant*> Find(std::string_view name, const Node& where) const;
  absl::StatusOr<const Expansion*> Expand(const NamedVariant& variant, int depth) const;
  absl::StatusOr<Expansion> Combine(std::span<const NamedVariant* const> parts, const Node& where,
                                    int depth = 0) const;

  Node caveats_;
  bool external_ = false;
  std::vector<NamedVariant> variants_;
  std::map<std::string, size_t, std::less<>> places_;  // in variants_
  std::map<std::string, Patch> amendments_;
  mutable std::map<std::string, Expansion> expansions_;  // a cache, so define and amend first
};

}  // namespace ablate

#endif  // HARNESS_SUITE_CATALOGUE_H_
