#ifndef TESTS_VARIANTS_FORMULA_SUPPORT_H_
#define TESTS_VARIANTS_FORMULA_SUPPORT_H_

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "harness/formula/formula.h"
#include "harness/variant/resolved_suite.h"

namespace ablate::formula {

// Values by name, and no model.
class PlainHost final : public Host {
 public:
  absl::StatusOr<Formula> Compile(std::string_view text) const {
    Scope scope = {"a test"};
    for (const auto& [name, value] : values) scope.names.push_back(name);
    return Formula::Compile(Node::Text(text), scope);
  }

  Value Lookup(std::string_view name) override { return values.find(name)->second; }
  Tensor Norm(int, const Tensor&) override { return {}; }
  Tensor Activation(int, const Tensor&) override { return {}; }
  Tensor Branch(const Tensor&) override { return {}; }
  Tensor Dropout(int, const Tensor&, std::optional<double>) override { return {}; }
  Tensor Shift(const Tensor&, int64_t) override { return {}; }
  Tensor Convolve(const Tensor&, const Tensor&) override { return {}; }
  Tensor Attention(int, const Tensor&, const Tensor&, const Tensor&,
                   const AttentionCall&) override {
    return {};
  }

  std::map<std::string, Value, std::less<>> values;
};

// The model of the last row of a suite with these lines, which start at line 1 of "s.yaml".
inline absl::StatusOr<ModelConfig> ModelOfSuite(std::string_view lines) {
  const absl::StatusOr<ResolvedSuite> suite =
      ResolveSuite(ParseSuite(absl::StrCat(lines, "\ntasks: [recall]\n"), "s.yaml"));
  if (!suite.ok()) return suite.status();
  return suite->configs[0][0].back().model;
}

}  // namespace ablate::formula

#endif  // TESTS_VARIANTS_FORMULA_SUPPORT_H_
