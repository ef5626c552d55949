#include "harness/formula/value.h"

#include <algorithm>
#include <limits>
#include <map>
#include <numbers>
#include <sstream>

#include "absl/base/no_destructor.h"

namespace ablate::formula {
namespace {

const std::map<std::string_view, Value>& Constants() {
  static const absl::NoDestructor<std::map<std::string_view, Value>> kConstants(
      {{"None", {}},
       {"...", Ellipsis()},
       {"True", 1.0},
       {"False", 0.0},
       {"pi", std::numbers::pi},
       {"inf", std::numeric_limits<double>::infinity()},
       {"float32", {}},
       {"training", {}}});  // only so that dropout(x, p, self.training) reads
  return *kConstants;
}

}  // namespace

bool Value::DependsOnLength() const {
  if (const auto* tuple = As<Tuple>())
    return std::ranges::any_of(tuple->items, &Value::DependsOnLength);
  if (const auto* range = As<Range>())
    return std::ranges::any_of(range->bounds, &Value::DependsOnLength);
  return from_length;
}

std::string Value::Describe() const {
  std::ostringstream text;
  if (IsNumber()) text << "the number " << As<Lazy>()->number().value_or(0);
  if (IsTensor()) text << "a tensor " << As<Lazy>()->shape();
  if (const auto* words = As<std::string_view>()) text << "'" << *words << "'";
  if (const auto* tuple = As<Tuple>()) text << "a tuple of " << tuple->items.size();
  if (As<Range>() != nullptr) text << "a slice";
  if (As<Ellipsis>() != nullptr) text << "'...'";
  if (As<None>() != nullptr) text << "None";
  return text.str();
}

const Value* FindConstant(std::string_view name) {
  const auto found = Constants().find(name);
  return found == Constants().end() ? nullptr : &found->second;
}

std::vector<std::string> ConstantNames() {
  std::vector<std::string> names;
  names.reserve(Constants().size());
  for (const auto& [name, value] : Constants()) names.emplace_back(name);
  return names;
}

}  // namespace ablate::formula
