#ifndef HARNESS_FORMULA_TYPES_H_
#define HARNESS_FORMULA_TYPES_H_

#include "harness/formula/call.h"
#include "harness/formula/value.h"

namespace ablate::formula {

// PyTorch's types, as far as they bear on a result. Where it gives an error, as for the mean of
// truth values, we give what floats give.

// Throws where PyTorch would give other numbers than floats do, as for the sum of two truths.
void RefuseTypedDifferences(const Call& call);

// Gives the call's result, or its items, their types.
void AssignType(const Call& call, Value& result);

// A number or a tensor, as `.to(dtype)` converts it.
Value Cast(const Value& value, Type dtype);

// Whether max(a, b) or min(a, b) compares its two arguments, and b is no axis.
bool ComparesTwo(const Call& call);

}  // namespace ablate::formula

#endif  // HARNESS_FORMULA_TYPES_H_
