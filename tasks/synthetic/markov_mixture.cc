// The next sign of a two-state Markov chain (after Lavie et al. 2024). Each string has its own two
// probabilities of switching, drawn from a narrow range. The metrics that end in `_anywhere` draw
// them from the whole unit square, where only a model that reads them from the string does well.

#include <array>
#include <memory>

#include "absl/status/status_macros.h"
#include "absl/strings/str_format.h"
#include "tasks/synthetic/sign_task.h"

namespace ablate {
namespace {

SignGenerator Chains(int64_t length, double least, double most) {
  return [=](Random& random) {
    std::array<double, 2> switching{};  // out of each state
    for (double& chance : switching) chance = least + (most - least) * random.Uniform();
    const auto next = [&](int32_t state) {
      return random.Uniform() < switching[state] ? 1 - state : state;
    };
    SignExample example = {.tokens = {static_cast<int32_t>(random.Below(2))}};
    while (std::ssize(example.tokens) < length)
      example.tokens.push_back(next(example.tokens.back()));
    const int32_t last = example.tokens.back();
    example.target = SignOf(next(last));
    example.expected = SignOf(last) * (1 - 2 * switching[last]);
    example.variance = 1 - example.expected * example.expected;
    return example;
  };
}

// The mean of what followed the last sign earlier in the string, with one more of each.
double SmoothedCounts(const SignExample& example) {
  double sum = 0;
  double count = 2;
  for (size_t a = 1; a < example.tokens.size(); ++a) {
    if (example.tokens[a - 1] != example.tokens.back()) continue;
    sum += SignOf(example.tokens[a]);
    ++count;
  }
  return sum / count;
}

class MarkovTask final : public SignTask {
 public:
  explicit MarkovTask(const Options& options)
      : SignTask(Chains(options.Int("length"), options.Real("least"), options.Real("most")),
                 options),
        anywhere_(Chains(options.Int("length"), 0, 1), options.Int("held_out"),
                  Random(0).Fork("anywhere")) {
    info_.floor = {test().Score([](const SignExample&) { return 0; }).squared_error,
                   "predicting 0"};
    const auto note = [this](std::string_view name, const auto& rule) {
      info_.notes.push_back(Note::Inform(
          "reference_score",
          absl::StrFormat("%s scores %.3f, and %.3f anywhere", name,
                          test().Score(rule).squared_error, anywhere_.Score(rule).squared_error)));
    };
    note("counting the string's own transitions", SmoothedCounts);
    note("knowing each chain, the best possible,",
         [](const SignExample& example) { return example.expected; });
  }

  Scores Evaluate(Split split, Predictor& model) const override {
    Scores scores = SignTask::Evaluate(split, model);
    if (split != Split::kTest) return scores;
    const SignScores anywhere = anywhere_.Score(model);
    scores.metrics["squared_error_anywhere"] = anywhere.squared_error;
    scores.metrics["learnability_anywhere"] = anywhere.learnability;
    return scores;
  }

 private:
  SignSample anywhere_;
};

absl::StatusOr<std::unique_ptr<Task>> LoadMarkovMixture(const Options& options,
                                                        const TaskSetting& setting) {
  ABSL_RETURN_IF_ERROR(RefuseTwoStacks(options, setting));
  if (options.Real("least") > options.Real("most")) {
    return options.Error("least", "least must not exceed most");
  }
  return std::make_unique<MarkovTask>(options);
}

const bool kRegistered = RegisterTaskKind({
    .name = "markov_mixture",
    .summary = "Predict the next sign of a Markov chain that is new in each string.",
    .options = SignOptions(
        {{"least", OptionType::kReal, "0.1", "The lowest probability of switching.", 0, 1},
         {"most", OptionType::kReal, "0.3", "The highest.", 0, 1}}),
    .load = LoadMarkovMixture,
});

}  // namespace
}  // namespace ablate
