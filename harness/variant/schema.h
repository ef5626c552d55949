#ifndef HARNESS_VARIANT_SCHEMA_H_
#define HARNESS_VARIANT_SCHEMA_H_

#include "base/json.h"

namespace ablate {

// The JSON Schema (draft 7) of suite files, with the kinds and variants that this program has. It
// accepts every valid suite, and catches unknown keys and values of the wrong type or range.
Json SuiteSchema();

}  // namespace ablate

#endif  // HARNESS_VARIANT_SCHEMA_H_
