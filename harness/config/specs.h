#ifndef HARNESS_CONFIG_SPECS_H_
#define HARNESS_CONFIG_SPECS_H_

#include <algorithm>
#include <string_view>

#include "harness/config/options.h"

namespace ablate {

// Short forms of OptionSpec, for keys that have no default and no description.

constexpr OptionSpec NumberSpec(std::string_view name, OptionType type, double least, double most) {
  return {.name = name, .type = type, .least = least, .most = most};
}
constexpr OptionSpec CountSpec(std::string_view name, double most) {
  return NumberSpec(name, OptionType::kInt, 1, most);
}
constexpr OptionSpec RealSpec(std::string_view name, double most) {
  return NumberSpec(name, OptionType::kReal, 0, most);
}
constexpr OptionSpec ChoiceSpec(std::string_view name, std::string_view choices) {
  return {.name = name, .type = OptionType::kText, .choices = choices};
}

// `key` must be one of `keys`.
template <typename Enum>
Enum EnumOfKey(const auto& keys, std::string_view key) {
  return static_cast<Enum>(std::ranges::find(keys, key) - keys.begin());
}

}  // namespace ablate

#endif  // HARNESS_CONFIG_SPECS_H_
