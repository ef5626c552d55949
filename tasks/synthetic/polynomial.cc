// A polynomial of independent signs, with variance 1. The four targets make a ladder of symmetry
// under permutations, at degrees 1 and 2 (after Lavie et al. 2024):
//
//   sum          Σ x_a                 symmetric
//   alternating  Σ (-1)^a x_a
//   pairs        Σ_{a<b} x_a x_b       symmetric
//   neighbours   Σ x_a x_{a+1}

#include <cmath>
#include <memory>
#include <string>

#include "absl/status/status_macros.h"
#include "absl/strings/str_format.h"
#include "tasks/synthetic/sign_task.h"

namespace ablate {
namespace {

double ValueOf(std::string_view target, const std::vector<int32_t>& tokens) {
  const auto length = static_cast<double>(tokens.size());
  double sum = 0;
  double alternating = 0;
  double neighbours = 0;
  for (size_t a = 0; a < tokens.size(); ++a) {
    sum += SignOf(tokens[a]);
    alternating += a % 2 == 0 ? SignOf(tokens[a]) : -SignOf(tokens[a]);
    if (a > 0) neighbours += SignOf(tokens[a - 1]) * SignOf(tokens[a]);
  }
  if (target == "sum") return sum / std::sqrt(length);
  if (target == "alternating") return alternating / std::sqrt(length);
  if (target == "neighbours") return neighbours / std::sqrt(length - 1);
  return (sum * sum - length) / std::sqrt(2 * length * (length - 1));
}

// Of the target's variance, what its mean over all permutations keeps.
double SymmetricShare(std::string_view target, int64_t length) {
  if (target == "alternating") return length % 2 / std::pow(length, 2);
  return target == "neighbours" ? 2.0 / static_cast<double>(length) : 1;
}

class PolynomialTask final : public SignTask {
 public:
  PolynomialTask(const std::string& target, const Options& options)
      : SignTask(
            [target, length = options.Int("length")](Random& random) {
              std::vector<int32_t> tokens(length);
              for (int32_t& token : tokens) token = static_cast<int32_t>(random.Below(2));
              const double value = ValueOf(target, tokens);
              return SignExample{.tokens = tokens, .target = value, .expected = value};
            },
            options) {
    info_.floor = {test().Score([](const SignExample&) { return 0; }).squared_error,
                   "predicting 0"};
    if (const double share = SymmetricShare(target, options.Int("length")); share < 1) {
      info_.notes.push_back(Note::Inform(
          "reference_score",
          absl::StrFormat(
              "the best function that ignores order has learnability %.3g, and error %.3g", share,
              1 - share)));
    }
  }
};

absl::StatusOr<std::unique_ptr<Task>> LoadPolynomial(const Options& options,
                                                     const TaskSetting& setting) {
  ABSL_RETURN_IF_ERROR(RefuseTwoStacks(options, setting));
  return std::make_unique<PolynomialTask>(options.Text("target"), options);
}

const bool kRegistered = RegisterTaskKind({
    .name = "polynomial",
    .summary = "Compute a more or less symmetric polynomial of random signs.",
    .options = SignOptions({{.name = "target",
                             .type = OptionType::kText,
                             .fallback = "sum",
                             .doc = "The sum of the signs, their alternating sum, or the sum of "
                                    "the products of all pairs or of neighbours.",
                             .choices = "sum|alternating|pairs|neighbours"}}),
    .load = LoadPolynomial,
});

}  // namespace
}  // namespace ablate
