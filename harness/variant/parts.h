#ifndef HARNESS_VARIANT_PARTS_H_
#define HARNESS_VARIANT_PARTS_H_

#include <map>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "harness/config/options.h"
#include "harness/model/config.h"
#include "harness/variant/patch.h"

// A part is a key that takes a registered kind with options: a model's slot, the optimizer or the
// schedule.
namespace ablate {

// The kinds that can fill a part, with their options.
std::map<std::string_view, std::span<const OptionSpec>> KindsOf(std::string_view part);

// Whether `leaves` name a kind whose options are code, which inherits none from the patches below.
bool StartsAfresh(std::string_view part, const Patch::Leaves& leaves);

// Checks the options in `leaves`, which name a registered kind, and fills in the defaults.
absl::StatusOr<Choice> ResolveChoice(std::string_view part, const Patch::Leaves& leaves);

}  // namespace ablate

#endif  // HARNESS_VARIANT_PARTS_H_
