#ifndef HARNESS_FORMULA_PYTHON_H_
#define HARNESS_FORMULA_PYTHON_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/formula/call.h"
#include "harness/formula/syntax.h"
#include "harness/formula/value.h"

namespace ablate::formula {

// While a Graph is being recorded, each step of a formula goes into it as Python, much as it was
// written. Conversions are added where PyTorch would refuse what we accept.

Value RecordedLiteral(Value constant);

// A size or a constant that the formula reads by name.
Value RecordedNumber(std::string_view name, Value number);

Value RecordedCast(const Value& tensor, Type dtype);

// `given` are the arguments as written, and `places` their parameters.
void RecordCallOf(const Term& term, const Call& call, std::span<const Value> given,
                  std::span<const int> places, Value& result);

// `tensor` stands for a list that is used as an index.
void RecordPlaces(const Value& list, Value& tensor);

// `items` are what the names get of `value`.
void RecordStore(const std::vector<std::string>& names, const Value& value,
                 std::vector<Value>& items);

}  // namespace ablate::formula

#endif  // HARNESS_FORMULA_PYTHON_H_
