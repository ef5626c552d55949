#ifndef HARNESS_JUDGE_POLICY_H_
#define HARNESS_JUDGE_POLICY_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/judge/ledger.h"
#include "results/stats/inference.h"

namespace ablate {

// What to do next in a try: runs, or if there are none, its ruling.
struct NextStep {
  struct Runs {
    Try::Scores Try::* into = nullptr;  // the champion trains those that go into Try::champion
    std::vector<int64_t> seeds;
  };
  std::vector<Runs> runs;

  Ruling ruling = Ruling::kOpen;  // it stays open if the champion cannot be measured
  std::string reason;
  std::optional<TEstimate> difference;
};

// Decides the last of `tries` by the scores in them. It keeps no state and touches no file.
// `margin` is the loss that --if-no-worse allows, if the suite sets one. docs/judge.md has the
// rule.
NextStep JudgeTry(std::span<const Try> tries, std::optional<double> margin);

// The mean score of some code that has been the champion, from runs that had no part in its win.
std::optional<TEstimate> LevelOf(std::span<const Try> tries, const std::string& code);

}  // namespace ablate

#endif  // HARNESS_JUDGE_POLICY_H_
