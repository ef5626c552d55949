#include "harness/judge/policy.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <ranges>
#include <set>

#include "results/stats/descriptive.h"

namespace ablate {
namespace {

// Each try has seeds of its own: some to measure the champion, then pairs, then a winner's.
constexpr int64_t kSeedsOfATry = 20;
constexpr int64_t kFirstPair = 3;
constexpr int64_t kFirstFresh = 15;

constexpr std::array<int64_t, 7> kLooks = {1, 2, 3, 4, 6, 8, 10};  // in pairs
constexpr int64_t kMaxPairsForAGain = 6;
constexpr double kErrorAtALook = 0.01;
constexpr double kErrorOfPairsAlone = 0.002;
constexpr double kMargin = 1.5;         // standard deviations that --if-no-worse allows
constexpr double kEnoughDegrees = 30;   // older champions may have had another spread
constexpr double kPinnedSpread = 0.02;  // of the champion's
constexpr double kRounding = 2e-4;      // of a score, as between reruns on a GPU
constexpr double kBeyondLuck = 6;       // standard deviations

std::vector<double> Finite(const Try::Scores& scores) {
  std::vector<double> values;
  for (const auto& [seed, score] : scores) {
    if (std::isfinite(score)) values.push_back(score);
  }
  return values;
}

Try::Scores ScoresOf(std::span<const Try> tries, const std::string& code) {
  Try::Scores scores;
  for (const Try& one : tries) {
    if (one.against == code) scores.insert(one.champion.begin(), one.champion.end());
    if (one.code == code) scores.insert(one.fresh.begin(), one.fresh.end());
  }
  return scores;
}

std::vector<double> Differences(const Try& one) {
  Try::Scores differences;
  for (const auto& [seed, score] : one.challenger) {
    if (one.champion.contains(seed)) differences[seed] = score - one.champion.at(seed);
  }
  return Finite(differences);
}

// A pooled standard deviation.
struct Noise {
  double squares = 0;
  double degrees = 0;

  void Add(const std::vector<double>& values) {
    if (values.size() < 2 || degrees >= kEnoughDegrees) return;
    squares += std::pow(SampleSd(values), 2) * static_cast<double>(values.size() - 1);
    degrees += static_cast<double>(values.size() - 1);
  }
  double Sd() const { return degrees > 0 ? std::sqrt(squares / degrees) : 0; }
};

// Of one run of a champion.
Noise NoiseOfRuns(std::span<const Try> tries) {
  Noise noise;
  std::set<std::string> seen;
  for (const Try& one : tries | std::views::reverse) {
    const std::string& code = one.against.empty() ? one.code : one.against;
    if (noise.degrees < kEnoughDegrees && seen.insert(code).second)
      noise.Add(Finite(ScoresOf(tries, code)));
  }
  return noise;
}

class Trial {
 public:
  Trial(std::span<const Try> tries, std::optional<double> margin)
      : tries_(tries),
        now_(tries.back()),
        sign_(now_.higher_is_better ? 1 : -1),
        known_(ScoresOf(tries, now_.against)),
        noise_(NoiseOfRuns(tries)) {
    if (now_.if_no_worse) allowance_ = margin.value_or(kMargin * noise_.Sd());
  }

  NextStep Next() const {
    if (now_.against.empty()) return CrownTheFirst();
    if (Finite(known_).size() < 2) {
      if (const NextStep step = Want({&Try::champion}, 0, kFirstPair); !step.runs.empty())
        return step;
      return {.reason = "the champion now diverges"};
    }
    if (noise_.Sd() == 0) return {.reason = "the champion has one score whatever its seed"};
    if (now_.screen.empty()) return {{{&Try::screen, {TypicalSeed()}}}};

    const auto [seed, score] = *now_.screen.begin();
    const TEstimate first = {
        score - (known_.contains(seed) ? known_.at(seed) : MeanOf(Finite(known_))),
        std::numbers::sqrt2 * noise_.Sd(), noise_.degrees};
    if (now_.challenger.empty() && sign_ * first.value <= Bar(0))
      return {{}, Ruling::kDiscard, "", first};
    return TakePairs(first);
  }

 private:
  NextStep Want(std::initializer_list<Try::Scores Try::*> sides, int64_t first,
                int64_t count) const {
    NextStep step;
    for (const auto into : sides) {
      std::vector<int64_t> seeds;
      for (int64_t i = first; i < first + count; ++i) {
        if (const int64_t seed = SeedAt(i); !(now_.*into).contains(seed)) seeds.push_back(seed);
      }
      if (!seeds.empty()) step.runs.push_back({into, seeds});
    }
    return step;
  }

  int64_t SeedAt(int64_t index) const { return 1000 + kSeedsOfATry * now_.number + index; }

  NextStep CrownTheFirst() const {
    if (const NextStep step = Want({&Try::fresh}, kFirstFresh, now_.fresh.empty() ? 1 : 3);
        !step.runs.empty())
      return step;
    if (noise_.Sd() > 0) return {.ruling = Ruling::kKeep};
    return {{},
            Ruling::kInvalid,
            "it has one score whatever its seed; make it use ABLATE_SEED, or give a Python "
            "script's task `reseed: true`"};
  }

  // Nearest the champion's mean, so that its luck matters little whether or not an edit shares it.
  int64_t TypicalSeed() const {
    const double mean = MeanOf(Finite(known_));
    return std::ranges::min_element(known_, {},
                                    [&](const auto& run) {
                                      return std::isfinite(run.second) ? std::abs(run.second - mean)
                                                                       : HUGE_VAL;
                                    })
        ->first;
  }

  // The part of a run's noise that the other side does not share. Zero until pairs have shown it.
  double OwnNoise() const {
    Noise pairs;
    for (const Try& one : tries_ | std::views::reverse) pairs.Add(Differences(one));
    return pairs.degrees < 3 ? 0 : std::min(noise_.Sd(), pairs.Sd() / std::numbers::sqrt2);
  }

  // The gain below which it is given up, after so many pairs. Giving up costs no false keep.
  double Bar(int64_t pairs) const {
    if (now_.if_no_worse) return -allowance_ + noise_.Sd() * (pairs < 2 ? -1 : pairs < 4 ? 0 : 0.5);
    return OwnNoise() * (pairs == 0 ? 1 : pairs == 1 ? 0 : 0.2 * static_cast<double>(pairs + 1));
  }

  // A loss that nears zero has little spread too, and so has a perfect score.
  bool IsPinned(const std::vector<double>& scores) const {
    const double mean = MeanOf(scores);
    return mean != 1 && mean != 100 &&
           SampleSd(scores) < std::min(kPinnedSpread * noise_.Sd(), kRounding * std::abs(mean));
  }

  double ChanceOfNoGain(const TEstimate& difference) const {
    return TEstimate{sign_ * difference.value, difference.standard_error, difference.degrees}
        .PAbove(-allowance_);
  }

  NextStep TakePairs(TEstimate difference) const {
    for (const int64_t pairs : kLooks) {
      if (pairs > kMaxPairsForAGain && !now_.if_no_worse) break;
      if (const NextStep step = Want({&Try::challenger, &Try::champion}, kFirstPair, pairs);
          !step.runs.empty())
        return step;
      if (pairs < std::ssize(now_.challenger)) continue;  // it went on from this look
      const std::vector<double> differences = Differences(now_);
      if (differences.empty()) continue;
      std::vector<double> own = Finite(now_.challenger);
      own.push_back(now_.screen.begin()->second);
      const auto count = static_cast<double>(differences.size());
      difference = {
          MeanOf(differences),
          std::hypot(noise_.Sd(), std::max(noise_.Sd(), SampleSd(own))) / std::sqrt(count),
          noise_.degrees};
      if (sign_ * difference.value <= Bar(pairs)) break;
      if (count < 2) continue;
      bool is_sure = ChanceOfNoGain(difference) < kErrorAtALook;
      if (const TEstimate paired = EstimateMean(differences);
          !is_sure && count > 2 && paired.standard_error < difference.standard_error / 3 &&
          ChanceOfNoGain(paired) < kErrorOfPairsAlone) {
        is_sure = true;
        difference = paired;
      }
      if (!is_sure) continue;
      if (IsPinned(own) && sign_ * difference.value < kBeyondLuck * noise_.Sd())
        return {{},
                Ruling::kInvalid,
                "it has one score whatever its seed, so it may only have kept a lucky one",
                difference};
      if (const NextStep step = Want({&Try::fresh}, kFirstFresh, 2); !step.runs.empty())
        return step;
      return {{}, Ruling::kKeep, "", difference};
    }
    return {{}, Ruling::kDiscard, "", difference};
  }

  std::span<const Try> tries_;
  const Try& now_;
  double sign_;
  Try::Scores known_;  // the champion's
  Noise noise_;
  double allowance_ = 0;
};

}  // namespace

NextStep JudgeTry(std::span<const Try> tries, std::optional<double> margin) {
  return Trial(tries, margin).Next();
}

std::optional<TEstimate> LevelOf(std::span<const Try> tries, const std::string& code) {
  const std::vector<double> scores = Finite(ScoresOf(tries, code));
  const Noise noise = NoiseOfRuns(tries);
  if (scores.empty() || noise.degrees == 0) return std::nullopt;
  return TEstimate{MeanOf(scores), noise.Sd() / std::sqrt(scores.size()), noise.degrees};
}

}  // namespace ablate
