#include "harness/formula/function.h"

#include <algorithm>
#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/log/check.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace ablate::formula {
namespace {

Value Literal(std::string_view text) {
  if (const Value* constant = FindConstant(text)) return *constant;
  if (text.starts_with('\'')) return text.substr(1, text.size() - 2);
  double number = 0;
  if (int64_t whole = 0; absl::SimpleAtoi(text, &whole)) return Value::Whole(whole);
  CHECK(absl::SimpleAtod(text, &number)) << "a default of " << text;
  return number;
}

FunctionInfo Analyse(const Builtin& builtin, std::string_view group) {
  const std::string_view signature = builtin.signature;
  const size_t open = signature.rfind('(');
  FunctionInfo info = {builtin, group, absl::StrSplit(signature.substr(0, open), '|')};
  const std::string_view list = signature.substr(open + 1, signature.size() - open - 2);
  for (std::string_view parameter : absl::StrSplit(list, ", ")) {
    info.variadic = absl::ConsumePrefix(&parameter, "*");
    const auto [name, fallback] =
        std::pair<std::string_view, std::string_view>(absl::StrSplit(parameter, '='));
    info.parameters.push_back({name});
    if (!fallback.empty()) info.parameters.back().fallback = Literal(fallback);
  }
  return info;
}

std::vector<FunctionInfo> AllFunctions() {
  std::vector<FunctionInfo> all;
  for (const auto& [group, builtins] : {std::pair("The model", ModelFunctions()),
                                        {"Arithmetic", ArithmeticFunctions()},
                                        {"Activations", ActivationFunctions()},
                                        {"Along an axis", ReductionFunctions()},
                                        {"Products", ProductFunctions()},
                                        {"Layout", LayoutFunctions()},
                                        {"Parts", IndexingFunctions()},
                                        {"New tensors", CreationFunctions()}}) {
    for (const Builtin& builtin : builtins) all.push_back(Analyse(builtin, group));
  }
  return all;
}

}  // namespace

const std::vector<FunctionInfo>& Functions() {
  static const absl::NoDestructor<std::vector<FunctionInfo>> kFunctions(AllFunctions());
  return *kFunctions;
}

const FunctionInfo* FindFunction(std::string_view name) {
  const auto found = std::ranges::find_if(Functions(), [&](const FunctionInfo& function) {
    return std::ranges::count(function.names, name) > 0;
  });
  return found == Functions().end() ? nullptr : &*found;
}

}  // namespace ablate::formula
