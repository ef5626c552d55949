// The judge's real policy on made-up streams of edits. docs/judge.md has these figures.

#include <random>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "base/files.h"
#include "gtest/gtest.h"
#include "harness/judge/policy.h"

namespace ablate {
namespace {

constexpr int kStreams = 200;
constexpr int kTries = 100;
constexpr uint64_t kSeed = 1;

// Gains and noise are in standard deviations of one run of the first champion.
struct Stream {
  double gain = 0;         // of one try in ten
  double noisy_share = 0;  // of the tries, which are three times as noisy
  double shared_luck = 0;  // of a seed, for every edit alike
  bool if_no_worse = false;
};

struct Tally {
  double false_keeps = 0;  // in 100 empty edits
  double kept = 0;         // of the tries with the gain, in percent
  double runs = 0;         // for each try
};

Tally Simulate(const Stream& stream, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::normal_distribution<double> normal;
  std::uniform_real_distribution<double> uniform;
  double counts[2][2] = {};  // by whether it had the gain, and whether it was kept
  double runs = 0;
  for (int i = 0; i < kStreams; ++i) {
    std::vector<Try> tries;
    std::map<int64_t, double> luck;
    std::pair<double, double> champion = {0, 1};  // mean and spread
    for (int64_t number = 1; number <= kTries + 1; ++number) {
      const bool gains = number > 1 && uniform(random) < 0.1;
      const bool noisy = number > 1 && uniform(random) < stream.noisy_share;
      const std::pair<double, double> edit = {champion.first - (gains ? stream.gain : 0),
                                              noisy ? 3 : 1};
      const std::string against = number > 1 ? ChampionOf(tries)->code : "";
      Try& now = tries.emplace_back(Try{.number = number,
                                        .if_no_worse = stream.if_no_worse && gains,
                                        .code = std::to_string(number),
                                        .against = against});
      NextStep step;
      while (!(step = JudgeTry(tries, std::nullopt)).runs.empty()) {
        for (const auto& [into, seeds] : step.runs) {
          const auto [mean, spread] = into == &Try::champion ? champion : edit;
          for (const int64_t own : seeds) {
            (now.*into)[own] =
                mean + spread * normal(random) +
                stream.shared_luck * luck.try_emplace(own, normal(random)).first->second;
            ++runs;
          }
        }
      }
      now.ruling = step.ruling;
      if (step.ruling == Ruling::kKeep) champion = edit;
      if (number > 1) ++counts[gains ? 1 : 0][step.ruling == Ruling::kKeep ? 1 : 0];
    }
  }
  const auto percent = [](const double* of) { return 100 * of[1] / (of[0] + of[1]); };
  return {percent(counts[0]), percent(counts[1]), runs / kStreams / kTries};
}

void ExpectInTheManual(const std::string& text) {
  EXPECT_TRUE(absl::StrContains(ReadFile("docs/judge.md").value(), text)) << text;
}

TEST(Judge, KeepsGainsAndAlmostNothingElse) {
  const std::pair<const char*, Stream> kinds[] = {
      {"As noisy as the champion", {}},
      {"A quarter are three times as noisy", {.noisy_share = 0.25}},
      {"Each seed adds luck of five deviations to all", {.shared_luck = 5}}};
  for (auto [name, stream] : kinds) {
    std::vector<Tally> tallies;
    for (const double gain : {2, 3, 5}) {
      stream.gain = gain;
      tallies.push_back(Simulate(stream, kSeed));
      EXPECT_LE(tallies.back().false_keeps, 1) << name;
      EXPECT_LE(tallies.back().runs, stream.noisy_share + stream.shared_luck == 0 ? 2.5 : 3.5)
          << name;
    }
    EXPECT_GE(tallies[1].kept, stream.noisy_share + stream.shared_luck == 0 ? 80 : 0);
    ExpectInTheManual(absl::StrFormat("| %s | %.2f | %.0f%%, %.0f%%, %.0f%% | %.1f |", name,
                                      tallies[1].false_keeps, tallies[0].kept, tallies[1].kept,
                                      tallies[2].kept, tallies[1].runs));
  }
}

TEST(Judge, KeepsASimplificationUnlessItLoses) {
  std::vector<double> kept;
  for (const double loss : {0.0, 1.5, 3.0})
    kept.push_back(Simulate({.gain = -loss, .if_no_worse = true}, kSeed).kept);
  EXPECT_LE(kept[1], 5);
  ExpectInTheManual(absl::StrFormat(
      "keeps %.0f%% of equal edits, %.1f%% of those at the margin and %.1f%% of those at twice",
      kept[0], kept[1], kept[2]));
}

}  // namespace

}  // namespace ablate
