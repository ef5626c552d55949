#include "results/analysis/outlook.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "results/stats/descriptive.h"

namespace ablate {
namespace {

// All in nats.
constexpr double kSmall = 0.015;
constexpr double kCostOfNoCopying = 0.17;
constexpr double kAllowedInDepth = 0.15;
constexpr double kMostFromDepth = 0.1;

// A variant and the baseline on one task of the panel.
struct Pair {
  const ReportRow* row = nullptr;
  const ReportRow* baseline = nullptr;
  bool withheld = false;

  bool scored() const { return row != nullptr && row->mean && baseline->mean && !withheld; }
  bool diverged() const {
    return row != nullptr && row->status == RowStatus::kDiverged && baseline->mean;
  }

  // By seed.
  std::vector<double> Differences() const {
    return Compare(std::array<WeightedScores, 2>{{{&row->scores, 1}, {&baseline->scores, -1}}})
        .Differences();
  }
  double Difference() const { return MeanOf(Differences()); }
  double Error() const {
    return Differences().size() > 1 ? EstimateMean(Differences()).standard_error : kSmall;
  }
  double OnRepeats() const {
    const auto metric = row->side_metrics.find("loss_on_repeats");
    return metric == row->side_metrics.end() ? 0 : metric->second.delta.value_or(0);
  }
};

using Panel = std::map<std::string, Pair>;  // by task

std::string Nats(double value) { return absl::StrFormat("%.3f", std::abs(value)); }

std::string Change(double difference, std::string_view where) {
  return absl::StrCat(difference < 0 ? "it lowers" : "it raises", " the loss on ", where, " by ",
                      Nats(difference));
}

std::string WhyUnscored(const Pair& pair, const std::string& task) {
  if (pair.row == nullptr) return absl::StrCat("the task ", task, " was not run");
  if (!pair.baseline->mean) return absl::StrCat("the baseline has no score on ", task);
  if (pair.withheld) return absl::StrCat("its verdict on ", task, " is withheld");
  return absl::StrCat("it is ", RowStatusName(pair.row->status), " on ", task,
                      pair.row->detail.empty() ? "" : ": ", pair.row->detail);
}

// Copying appears suddenly, so the best seed tells whether it can. Code must show the lack too.
double CostOfCopying(const Pair& recall, const Pair& code) {
  const auto best = [](const ReportRow& row) {
    double accuracy = 0;
    for (const auto& [seed, score] : row.scores) accuracy = std::max(accuracy, score);
    return accuracy;
  };
  const double shortfall = best(*recall.baseline) - best(*recall.row);
  return shortfall > 0.05 && code.OnRepeats() > code.Difference() ? kCostOfNoCopying * shortfall
                                                                  : 0;
}

// Why a gain may only be that of a larger model. Empty if it is not.
std::string DoubtOfSize(const Pair& prose, const Pair& matched, std::vector<std::string>& reasons) {
  const ReportRow& row = *prose.row;
  const ReportRow& baseline = *prose.baseline;
  const auto added = static_cast<double>(row.parameters - baseline.parameters);
  if (added <= kCostTolerance * static_cast<double>(baseline.parameters)) return "";
  const std::string more = absl::StrFormat("%.0f%% more parameters",
                                           100 * added / static_cast<double>(baseline.parameters));
  if (static_cast<double>(row.table_parameters - baseline.table_parameters) > added / 2)
    return absl::StrCat("its gain comes with ", more,
                        " in tables by token, of which a large model has enough");
  if (matched.scored() && matched.row->parameters < row.parameters &&
      matched.Difference() < -kSmall) {
    reasons.push_back(absl::StrCat("it has ", more, ", and still gains ",
                                   Nats(matched.Difference()), " when they are matched"));
    return "";
  }
  if (row.flops_per_step / baseline.flops_per_step - 1 >
      added / static_cast<double>(baseline.parameters) / 3)
    return "its gain goes when parameters are matched";
  reasons.push_back(
      absl::StrCat("its gain comes from ", more, ", which cost memory but few FLOPs"));
  return "";
}

Outlook Foresee(const std::string& variant, Panel panel) {
  Outlook outlook = {variant, "doubtful"};
  std::vector<std::string>& reasons = outlook.reasons;
  for (const char* task : {"prose", "code"}) {
    if (panel[task].diverged())
      return {variant, "loss", std::nullopt, {absl::StrCat("it diverges on ", task)}};
  }
  for (const char* task : {"prose", "code", "recall", "deep", "matched"}) {
    if (!panel[task].scored() && !panel[task].diverged())
      return {variant, "doubtful", std::nullopt, {WhyUnscored(panel[task], task)}};
  }
  const double prose = panel["prose"].Difference();
  const double code = panel["code"].Difference();
  const double copying = CostOfCopying(panel["recall"], panel["code"]);
  const double depth =
      panel["deep"].diverged()
          ? kMostFromDepth
          : std::clamp(panel["deep"].Difference() - std::max(prose, 0.0) - kAllowedInDepth, 0.0,
                       kMostFromDepth);
  if (copying > 0)
    reasons.emplace_back(copying > kCostOfNoCopying / 2 ? "it cannot copy from its context"
                                                        : "it copies from its context less well");
  if (depth > 0) reasons.emplace_back("it trains badly in a deep model");
  reasons.push_back(absl::StrCat(Change(prose, "prose"), ", and ", Change(code, "code").substr(3)));

  const double forecast = (prose + code) / 2 + copying + depth;
  const double error = std::hypot(panel["prose"].Error(), panel["code"].Error()) / 2;
  outlook.forecast = forecast;
  std::string doubt;
  if (std::abs(forecast) < kSmall) {
    outlook.call = "nothing";
    if (std::min(std::abs(prose), std::abs(code)) > 2 * kSmall || error > kSmall)
      doubt = "its effects cancel, or are lost in the noise";
  } else {
    outlook.call = forecast < 0 ? "gain" : "loss";
    if (forecast < 0) doubt = DoubtOfSize(panel["prose"], panel["matched"], reasons);
    if (!doubt.empty()) outlook.forecast = 0;
    if (doubt.empty() && std::abs(forecast) < 2 * error) doubt = "its seeds disagree too much";
  }
  if (doubt.empty()) return outlook;
  outlook.call = "doubtful";
  reasons.insert(reasons.begin(), doubt);
  return outlook;
}

}  // namespace

std::vector<Outlook> OutlookOf(const Report& report) {
  std::map<std::string, Panel> panels;  // by variant; of several sizes, the largest stands
  for (const ReportTable& table : report.tables) {
    const ReportRow* const baseline = table.Baseline();
    for (const ReportRow& row : table.rows) {
      if (baseline == nullptr || row.is_baseline) continue;
      // A task may have the variant built in.
      const bool is_built_in =
          row.status == RowStatus::kNotApplicable && row.detail.starts_with("it is the baseline");
      panels[row.variant][table.task.name] = {is_built_in ? baseline : &row, baseline,
                                              !table.NotesOn(row, Severity::kWithhold).empty()};
    }
  }
  std::vector<Outlook> outlooks;
  outlooks.reserve(panels.size());
  for (const auto& [variant, panel] : panels) outlooks.push_back(Foresee(variant, panel));
  std::ranges::stable_sort(outlooks, {},
                           [](const Outlook& one) { return one.forecast.value_or(HUGE_VAL); });
  return outlooks;
}

}  // namespace ablate
