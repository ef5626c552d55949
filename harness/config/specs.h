#ifndef HARNESS_CONFIG_SPECS_H_
#define HARNESS_CONFIG_SPECS_H_

#include <algorithm>
#include <span>
#include <string_view>

#include "harness/config/options.h"

namespace ablate {

// Short forms of OptionSpec, for keys that have no default.
constexpr OptionSpec NumberSpec(std::string_view name, OptionType type, double least, double most,
                                std::string_view doc = "") {
  return {.name = name, .type = type, .doc = doc, .least = least, .most = most};
}
constexpr OptionSpec CountSpec(std::string_view name, double most, std::string_view doc = "") {
  return NumberSpec(name, OptionType::kInt, 1, most, doc);
}
constexpr OptionSpec RealSpec(std::string_view name, double most, std::string_view doc = "") {
  return NumberSpec(name, OptionType::kReal, 0, most, doc);
}
constexpr OptionSpec ChoiceSpec(std::string_view name, std::string_view choices,
                                std::string_view doc = "") {
  return {.name = name, .type = OptionType::kText, .doc = doc, .choices = choices};
}
template <const auto& kKeys>
constexpr OptionSpec MapSpec(std::string_view name, std::string_view doc) {
  return {.name = name, .type = OptionType::kTree, .doc = doc, .keys = [] {
            return std::span<const OptionSpec>(kKeys);
          }};
}

// `key` must be one of `keys`.
template <typename Enum>
Enum EnumOfKey(const auto& keys, std::string_view key) {
  return static_cast<Enum>(std::ranges::find(keys, key) - keys.begin());
}

}  // namespace ablate

#endif  // HARNESS_CONFIG_SPECS_H_
