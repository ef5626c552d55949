#ifndef TASKS_SYNTHETIC_SIGN_TASK_H_
#define TASKS_SYNTHETIC_SIGN_TASK_H_

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "base/random.h"
#include "harness/task/registry.h"

// Tasks that map a string of signs, as the tokens 0 and 1, to one real number. Strings are drawn
// independently, as learning theory assumes, so a short test string may also occur in training.
namespace ablate {

struct SignExample {
  std::vector<int32_t> tokens;
  double target = 0;
  double expected = 0;  // the target's mean, given all that the generator knows
  double variance = 0;  // about that mean
};

using SignGenerator = std::function<SignExample(Random&)>;

constexpr double SignOf(int32_t token) { return 2 * token - 1; }

struct SignScores {
  double squared_error = 0;  // expected over the targets' noise
  double learnability = 0;   // E[f g] / E[g²], with g the expected target
};

// A fixed sample of a generator.
class SignSample {
 public:
  SignSample(const SignGenerator& draw, int64_t count, Random random);

  const std::vector<SignExample>& examples() const { return examples_; }
  Batch Rows(int64_t first, int64_t most) const;

  SignScores Score(Predictor& model) const;
  SignScores Score(const std::function<double(const SignExample&)>& rule) const;

 private:
  SignScores Score(std::span<const double> predictions) const;

  std::vector<SignExample> examples_;
};

// Its metrics are those of SignScores. A subclass sets the floor.
class SignTask : public Task {
 public:
  const TaskInfo& info() const final { return info_; }
  Batch TrainingBatch(Random random, int64_t step, int64_t rows) const final;
  std::vector<Batch> CurveBatches() const final;
  Scores Evaluate(Split split, Predictor& model) const override;

 protected:
  SignTask(SignGenerator draw, const Options& options);

  const SignSample& test() const { return test_; }

  TaskInfo info_;

 private:
  SignGenerator draw_;
  SignSample validation_, test_;
};

// `own`, and the options that SignTask reads.
std::vector<OptionSpec> SignOptions(std::vector<OptionSpec> own);

absl::Status RefuseTwoStacks(const Options& options, const TaskSetting& setting);

}  // namespace ablate

#endif  // TASKS_SYNTHETIC_SIGN_TASK_H_
