#include "results/analysis/causes.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "results/analysis/trace_features.h"
#include "results/stats/descriptive.h"

namespace ablate {
namespace {

using Runs = std::vector<const RunResult*>;

// How many times the baseline's value is plain, and how many is gross.
constexpr double kPlainly = 3;
constexpr double kGrossly = 20;
constexpr double kGrowth = 10;  // before a divergence

constexpr double kSaturatedEntropy = 0.5;
constexpr double kShareOfBaselineEntropy = 0.7;
constexpr double kUniformEntropy = 0.98;
constexpr double kIdleShare = 0.25;
constexpr double kBusiestShare = 0.8;
constexpr double kNormSpike = 5;    // times the values around it
constexpr double kLossSpike = 1.5;  // likewise

// The extreme layer of the runs' middle one, so that most seeds are at least as extreme; and the
// baseline's most extreme on any seed.
struct LayerContrast {
  LayerContrast(const Runs& runs, const Runs& baseline, std::string_view statistic, double sign) {
    const auto sorted = [&](const Runs& some) {
      std::vector<LayerValue> values;
      for (const RunResult* run : some) {
        if (auto extreme = ExtremeLayer(run->traces, statistic, sign)) values.push_back(*extreme);
      }
      std::ranges::sort(values, {}, [sign](const LayerValue& one) { return sign * one.value; });
      return values;
    };
    if (const auto values = sorted(runs); !values.empty()) ours = values[(values.size() - 1) / 2];
    if (const auto values = sorted(baseline); !values.empty()) theirs = values.back().value;
  }

  // NaN where there is none, which fails every comparison.
  LayerValue ours = {"", NAN};
  double theirs = NAN;
};

std::optional<Note> OnAttention(const Runs& runs, const Runs& baseline) {
  const LayerContrast entropy(runs, baseline, kEntropyTrace, -1);
  const LayerContrast score(runs, baseline, kScoreTrace, 1);
  if (entropy.ours.value < std::min(kSaturatedEntropy, kShareOfBaselineEntropy * entropy.theirs) &&
      score.ours.value > kPlainly * score.theirs) {
    return Note::Inform(
        "saturated_attention",
        absl::StrFormat("its attention is saturated: in %s the entropy is only %.0f%% of the most "
                        "possible, against "
                        "the baseline's %.0f%% or more, and scores reach %.3g, against %.3g",
                        entropy.ours.layer, 100 * entropy.ours.value, 100 * entropy.theirs,
                        score.ours.value, score.theirs));
  }
  const double theirs = LayerContrast(baseline, {}, kEntropyTrace, -1).ours.value;
  if (!(entropy.ours.value > kUniformEntropy && 1 - theirs > kGrowth * (1 - kUniformEntropy)))
    return std::nullopt;
  return Note::Inform("uniform_attention",
                      absl::StrFormat("its attention stays uniform in every layer, while the "
                                      "baseline's entropy falls to %.0f%% of the most possible",
                                      100 * theirs));
}

std::optional<Note> OnRouting(const Runs& runs, const Runs& baseline) {
  const LayerContrast idle(runs, baseline, kIdleExpertsTrace, 1);
  const LayerContrast busiest(runs, baseline, kBusiestExpertTrace, 1);
  const bool has_idle = idle.ours.value >= kIdleShare && !(idle.ours.value < 2 * idle.theirs);
  const bool has_busy = busiest.ours.value >= kBusiestShare && !(busiest.theirs >= kBusiestShare);
  if (!has_idle && !has_busy) return std::nullopt;
  return Note::Inform(
      "idle_experts",
      absl::StrCat("its routing has collapsed: ",
                   has_idle ? absl::StrFormat("%.0f%% of the experts in %s are idle, and ",
                                              100 * idle.ours.value, idle.ours.layer)
                            : "",
                   absl::StrFormat("one expert in %s gets %.0f%% of the choices",
                                   busiest.ours.layer, 100 * busiest.ours.value)));
}

std::optional<Note> OnActivations(const Runs& runs, const Runs& baseline) {
  const LayerContrast size(runs, baseline, kActivationTrace, 1);
  if (!(size.ours.value > kGrossly * size.theirs)) return std::nullopt;
  return Note::Inform(
      "large_activations",
      absl::StrFormat(
          "its activations in %s have a size of %.3g, against the baseline's %.3g at most",
          size.ours.layer, size.ours.value, size.theirs));
}

// The largest spike of each run in that trace.
std::vector<std::pair<Spike, const RunResult*>> SpikesIn(const std::string& name,
                                                         const Runs& runs) {
  std::vector<std::pair<Spike, const RunResult*>> spikes;
  for (const RunResult* run : runs) {
    if (const auto trace = run->traces.find(name); trace != run->traces.end())
      spikes.emplace_back(LargestSpike(trace->second).value_or(Spike()), run);
  }
  std::ranges::sort(spikes, {}, [](const auto& one) { return -one.first.excess(); });
  return spikes;
}

// In a loss or a norm: plainly beyond the baseline's largest on most seeds, or grossly on one.
std::optional<Note> OnSpikes(const Runs& runs, const Runs& baseline) {
  for (const auto& [word, least] : {std::pair("norm", kNormSpike), {"loss", kLossSpike}}) {
    for (const auto& [name, unused] : runs.front()->traces) {
      if (!absl::StrContainsIgnoreCase(name, word)) continue;
      const auto ours = SpikesIn(name, runs);
      const auto theirs = SpikesIn(name, baseline);
      if (theirs.empty()) continue;
      const auto seeds_beyond = [&](double factor) {
        return std::ranges::count_if(ours, [&](const auto& one) {
          const Spike& spike = one.first;
          return spike.usual > 0 && spike.value >= least * spike.usual &&
                 spike.excess() > factor * theirs.front().first.excess();
        });
      };
      if (2 * seeds_beyond(kPlainly) <= std::ssize(ours) && seeds_beyond(kGrossly) == 0) continue;
      const auto& [spike, run] = ours.front();
      return Note::Inform("spike",
                          absl::StrFormat("its %s spikes on %d of %d seeds, to %.3g at step %d of "
                                          "seed %d from about %.3g; the baseline has no such spike",
                                          TraceInWords(name), seeds_beyond(kPlainly), ours.size(),
                                          spike.value, spike.step, run->seed, spike.usual));
    }
  }
  return std::nullopt;
}

// How many times the baseline's its largest updates are, as the median over layers. Without traces
// of those, the ratio of the rates.
double PaceOf(const RunResult& run, const RunResult& baseline) {
  std::vector<double> ratios;
  const auto theirs = ByLayer(baseline.traces, kUpdateTrace);
  for (const auto& [layer, ours] : ByLayer(run.traces, kUpdateTrace)) {
    if (!theirs.contains(layer)) continue;
    Trace meanwhile = *theirs.at(layer);  // a run that diverged may have ended in its warm-up
    std::erase_if(meanwhile.points,
                  [&](const Trace::Point& point) { return point.step > ours->points.back().step; });
    if (GreatestValue(meanwhile) > 0)
      ratios.push_back(GreatestValue(*ours) / GreatestValue(meanwhile));
  }
  if (!ratios.empty()) return MedianOf(ratios);
  return baseline.learning_rate > 0 ? run.learning_rate / baseline.learning_rate : 0;
}

// A rate that was tuned is not to blame, unless lower ones went untried.
std::optional<Note> OnRate(const ReportTable& table, const ReportRow& row, const Runs& runs,
                           const Runs& baseline) {
  const bool harmed =
      row.status == RowStatus::kDiverged ||
      (row.judgement && table.Gain(row.judgement->delta.value_or(0)) < -table.rule.margin);
  const bool lower_was_tried = std::ranges::any_of(row.tuning.runs, [&](const RunResult& tried) {
    return tried.learning_rate < runs.front()->learning_rate;
  });
  // Adam's steps shrink as the noise that a high rate brings grows.
  const double pace = PaceOf(*runs.front(), *baseline.front());
  const bool rate_is_high =
      runs.front()->learning_rate > 0.99 * kPlainly * baseline.front()->learning_rate;
  if (!harmed || lower_was_tried || (row.tuning.rate_was_tuned && row.tuning.runs.empty()) ||
      pace < (rate_is_high ? kPlainly / 2 : kPlainly))
    return std::nullopt;
  return Note::Inform(
      "rate_too_high",
      absl::StrFormat(
          "its learning rate looks too high: its steps are %.3g times the size of the baseline's",
          pace));
}

// The first trace to pass ten times both its own first value and all that the baseline reaches.
Note OnDivergence(const RunResult& run, const Runs& baseline) {
  std::optional<std::tuple<int64_t, double, std::string, double>>
      first;  // step, -growth, name, value
  for (const auto& [name, trace] : run.traces) {
    const bool is_size = name.starts_with(kActivationTrace) || name.starts_with(kScoreTrace) ||
                         absl::StrContainsIgnoreCase(name, "norm") ||
                         absl::StrContainsIgnoreCase(name, "loss");
    double usual = std::abs(trace.points.front().value);
    for (const RunResult* other : baseline) {
      if (other->score && other->traces.contains(name))
        usual = std::max(usual, GreatestValue(other->traces.at(name)));
    }
    const auto grown = std::ranges::find_if(
        trace.points, [&](const Trace::Point& point) { return point.value > kGrowth * usual; });
    if (!is_size || !(usual > 0) || grown == trace.points.end()) continue;
    const auto found = std::tuple(grown->step, -grown->value / usual, name, grown->value);
    first = std::min(found, first.value_or(found));
  }
  const std::string opening =
      absl::StrFormat("before seed %d diverged at step %d, ", run.seed, run.steps);
  if (!first)
    return Note::Inform("grew_first", opening + "nothing that is traced had grown tenfold");
  const auto& [step, growth, name, value] = *first;
  return Note::Inform("grew_first", absl::StrFormat("%sits %s grew first, to %.3g by step %d",
                                                    opening, TraceInWords(name), value, step));
}

}  // namespace

void NoteCauses(const ReportTable& table, const ReportRow& baseline, ReportRow& row) {
  const Runs runs = TracedRuns(row);
  const Runs theirs = TracedRuns(baseline);
  if (runs.empty() || !row.finished()) return;
  const bool compares = !row.is_baseline && !theirs.empty() && baseline.finished();
  // Large steps saturate attention and collapse routing too, so they go first and alone.
  const std::optional<Note> rate = compares ? OnRate(table, row, runs, theirs) : std::nullopt;
  if (rate) row.notes.push_back(*rate);
  if (const auto diverged = std::ranges::find(runs, RowStatus::kDiverged, &RunResult::status);
      diverged != runs.end()) {
    row.notes.push_back(OnDivergence(**diverged, theirs));
    return;
  }
  if (!compares || rate) return;
  const size_t notes = row.notes.size();
  for (const auto rule : {OnAttention, OnRouting, OnActivations}) {
    if (std::optional<Note> note = rule(runs, theirs)) row.notes.push_back(*std::move(note));
  }
  if (row.notes.size() > notes) return;
  if (std::optional<Note> note = OnSpikes(runs, theirs)) row.notes.push_back(*std::move(note));
}

}  // namespace ablate
