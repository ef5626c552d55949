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
       {"True", Value::Truth(true)},
       {"False", Value::Truth(false)},
       {"pi", std::numbers::pi},
       {"inf", std::numeric_limits<double>::infinity()},
       {"float32", Type::kReal},
       {"torch.e", std::numbers::e},
       {"torch.float", Type::kReal},
       {"torch.double", Type::kReal},
       {"torch.float64", Type::kReal},
       {"torch.long", Type::kWhole},
       {"torch.int", Type::kWhole},
       {"torch.int32", Type::kWhole},
       {"torch.int64", Type::kWhole},
       {"torch.bool", Type::kTruth},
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
  if (const auto* dtype = As<Type>()) {
    text << (*dtype == Type::kReal    ? "torch.float32"
             : *dtype == Type::kTruth ? "torch.bool"
                                      : "torch.long");
  }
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
