#ifndef RESULTS_ANALYSIS_REPORT_H_
#define RESULTS_ANALYSIS_REPORT_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "results/analysis/table_judge.h"
#include "results/stats/verdict.h"
#include "results/store/plan.h"
#include "results/store/record.h"

namespace ablate {

// A cost further than this from the baseline's is flagged.
inline constexpr double kCostTolerance = 0.05;

enum class RowStatus : uint8_t { kOk, kDiverged, kFailed, kPending, kInvalid, kNotApplicable };

std::string_view RowStatusName(RowStatus status);

// A planned run with what its record says.
struct RunResult {
  std::string id;
  int64_t seed = 0;
  double learning_rate = 0;
  TunedValues tuned;
  RowStatus status = RowStatus::kPending;
  std::optional<double> score;  // the main metric, if the status is ok
  std::string detail;           // where it diverged or why it failed
  SplitScores scores;
  std::vector<CurvePoint> curve;
  Traces traces;
  int64_t steps = 0;
  int64_t peak_bytes = 0;
  double seconds = 0;
  bool scored_at_best = false;  // and not at its last step
};

// A validation curve that ends well short of its best, as means over the seeds that have one.
struct Overfit {
  int64_t step = 0;  // of the best
  double best = 0;
  double last = 0;
};

// What the tuning runs say, all on validation.
struct TuningSummary {
  std::vector<RunResult> runs;  // by rate
  bool rate_was_tuned = false;  // also for a confirmation, which has no such runs
  int64_t settings = 0;         // that were tried
  int64_t seeds = 0;            // of the chosen one
  bool at_edge = false;         // the chosen rate is the lowest or highest tried
  bool close_call = false;      // another setting may well be better
  // How much worse the worse neighbour of the chosen rate scores; infinite if it diverged.
  std::optional<double> sensitivity;
  // Variant minus baseline at the baseline's chosen setting; infinite if the variant diverged
  // there.
  std::optional<double> delta_at_shared_rate;
};

// A whole run's cost over the baseline's, set only where they differ by over kCostTolerance.
struct CostFlags {
  std::optional<double> parameters;
  std::optional<double> flops;
  std::optional<double> time;
};

// A metric beside the main one. Its interval is not corrected and it gets no verdict.
struct SideMetric {
  double mean = 0;
  std::optional<ConfidenceInterval> mean_interval;
  std::optional<double> delta;
  std::optional<ConfidenceInterval> interval;  // of `delta`
};

// How many times a variant's compute the baseline needs to match it. Its interval is not corrected.
struct Worth {
  double value = 1;
  ConfidenceInterval interval;
};

struct ReportRow {
  std::string variant;
  bool is_baseline = false;
  RowStatus status = RowStatus::kPending;
  std::string detail;  // why the status is not ok
  std::vector<Note> notes;
  bool untrained_positions = false;
  std::optional<Overfit> overfit;
  Json configuration;  // as one of its records has it

  bool in_family = true;  // unless the plan has it as n/a or invalid

  std::vector<RunResult> runs;  // in seed order; with rounds, as far as the last that is complete
  bool mid_round = false;       // runs of a further round are planned
  SeedScores scores;            // those that count
  std::map<std::string, SeedScores> borrowed;  // as in PlanRow
  int64_t attempt = 1;
  std::optional<double> mean;  // only if every seed has a score
  std::optional<double> sd;
  std::optional<double> rank;           // from 1; diverged rows share the last
  std::optional<Judgement> judgement;   // once both it and the baseline have finished
  std::optional<int64_t> seeds_needed;  // to settle an inconclusive t-test
  bool at_floor = false;
  std::optional<int64_t> solved;  // seeds
  bool promising = false;
  bool on_pareto_front = false;
  std::map<std::string, SideMetric> side_metrics;

  int64_t parameters = 0;
  int64_t table_parameters = 0;
  double flops_per_step = 0;
  int64_t steps = 0;
  double tokens_per_step = 0;  // 0 if unknown
  std::vector<double> step_ms_repetitions;
  std::optional<double> step_ms;
  CostFlags cost;

  std::optional<Worth> worth;            // in its table's worth_unit
  std::optional<Worth> worth_in_tokens;  // as if a token cost what the baseline's does
  std::optional<Worth> worth_in_time;
  std::string why_no_worth;

  std::optional<double> learning_rate;
  TunedValues tuned;
  TuningSummary tuning;

  bool finished() const { return status == RowStatus::kOk || status == RowStatus::kDiverged; }
  const RunResult* RunOfSeed(int64_t seed) const;  // or null
  double MeanSeconds() const;
  std::map<int64_t, std::vector<double>> ScoresByLength() const;  // the seeds' at each
};

// Whether the parts of `a+b` add up. It is "better" if the whole beats the sum of its parts.
struct Additivity {
  std::string variant;
  double sum_of_parts = 0;
  double together = 0;
  Judgement interaction;
};

// A part's contribution or an interaction, as StudyDesign::Effects defines them.
struct DesignEffect {
  std::string name;
  bool is_interaction = false;
  Judgement judgement;
};

// How far two rankings of the variants agree.
struct TaskCorrelation {
  std::string first;
  std::string second;
  int64_t variants = 0;
  double rho = 0;
  ConfidenceInterval interval;
};

// One task at one size: the family within which verdicts are corrected.
struct ReportTable {
  PlanTask task;
  std::string size;
  VerdictRule rule;  // its rounds are the plan's; analysis fills in the rest
  StudyDesign design;
  int64_t family_size = 0;
  int64_t seeds = 0;            // the most that a row has
  std::vector<ReportRow> rows;  // in the plan's order
  std::vector<Additivity> additivity;
  std::vector<DesignEffect> effects;
  std::optional<TaskCorrelation> agreement;  // with the task's published scores
  std::vector<Note> notes;  // on how it was trained; those on its data are the task's

  std::string worth_unit;   // "FLOPs", "steps" or "seconds"; empty if there is no curve
  std::string worth_curve;  // what the curve runs through, or was meant to: "sizes"

  std::string AtThisSize(const std::string& name) const;  // "recall" or "recall (small)"
  std::string Title() const { return AtThisSize(task.name); }
  const ReportRow* Baseline() const;  // or null
  // The notes of that severity which bear on the row's verdict: its own, and those on the task, the
  // table and the baseline. Each comes with the name of the row that has it, if one has.
  std::vector<std::pair<std::string, const Note*>> NotesOn(const ReportRow& row,
                                                           Severity severity) const;
  // Best first, then the rows without a score.
  std::vector<const ReportRow*> Ranked() const;

  // Whether every row with a score, the baseline included, is at the floor.
  bool NothingLearned() const;
  // A difference with its sign set so that more is better.
  double Gain(double difference) const { return rule.higher_is_better ? difference : -difference; }
};

struct VariantSummary {
  std::string variant;
  int64_t tables = 0;  // in which it has a rank
  std::map<Verdict, int64_t> verdicts;
  double mean_rank = 0;
  std::optional<double> relative_time;  // the geometric mean of step time over the baseline's
  bool on_pareto_front = false;         // of mean rank against relative time
};

// `change` is the difference from the baseline at the largest size minus that at the smallest.
struct SizeTrend {
  std::string task;
  std::string variant;
  std::map<std::string, double> deltas;  // by size
  Judgement change;
  bool reverses = false;  // it is better at one end and worse at the other

  std::string_view Name() const;  // "grows", "fades", "holds", "reverses" or "inconclusive"
};

// The power of a series' key by which a variant's need for examples grows: the mean over seeds of
// the slope in logarithms.
struct Scaling {
  std::string series;  // with its size, if any
  std::string key;
  std::string variant;
  std::string metric;
  std::vector<double> fitted;  // the key's values at which every seed has the metric
  std::optional<double> exponent;
  std::optional<ConfidenceInterval> interval;
};

// What a variant is likely to do in a model of 100 million parameters or more.
struct Outlook {
  std::string variant;
  std::string call;                // "gain", "loss", "nothing" or "doubtful"
  std::optional<double> forecast;  // its difference in loss there
  std::vector<std::string> reasons;
};

// Everything that a report says, in no format yet.
struct Report {
  std::string suite;
  std::string command;
  std::string baseline;
  std::string budget;
  bool match_parameters = false;
  std::vector<std::string> sizes;
  std::string resolved_suite;
  std::map<std::string, PlanVariant> variants;

  std::optional<TrackRecord> track_record;  // if it gives outlooks
  std::vector<Outlook> outlook;             // by forecast

  std::vector<ReportTable> tables;
  std::vector<ReportTable> confirmations;  // on fresh seeds, each a family of its own
  std::vector<VariantSummary> summary;     // by mean rank; empty for a single table
  std::vector<TaskCorrelation> correlations;
  std::vector<SizeTrend> size_trends;
  std::vector<Scaling> scalings;
  std::vector<std::string> promising;  // variants worth confirming, the most promising first
  std::string confirm_command;         // that would settle them

  std::set<std::string> machines;  // that trained
  std::string timing_machine;      // the one type that every step time comes from
  int64_t timing_threads = 0;
  std::map<std::string, std::set<std::string>> versions;
  std::vector<std::string> warnings;
};

// Fills in every statistic of a report whose rows hold their runs.
void Analyse(Report& report);

// Follows the latest plan of each folder, merged, and reads each record from the first folder that
// has it. A damaged record is a warning and leaves its run pending. `with_earlier_rows` adds
// those that later commands left out, and warns of any that cannot be added.
absl::StatusOr<Report> LoadReport(std::span<const std::string> folders,
                                  bool with_earlier_rows = false);

}  // namespace ablate

#endif  // RESULTS_ANALYSIS_REPORT_H_
