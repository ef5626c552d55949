#ifndef HARNESS_SEARCH_POLICY_H_
#define HARNESS_SEARCH_POLICY_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "harness/plan/study.h"
#include "harness/search/run_request.h"
#include "results/stats/verdict.h"

namespace ablate {

// The part of a study that one command is to do.
struct Scope {
  int64_t shard = 1;  // from 1
  int64_t shards = 1;
  std::vector<std::string>
      confirm;  // variants to train on fresh seeds, in place of the study's own
  int64_t confirmation_seeds = 0;
  bool keep_weights = false;
  // For the judge, who works on one machine: just this variant, on these seeds.
  std::string only;
  std::vector<int64_t> seeds;

  void VisitFields(auto& field) {
    field("shard", shard);
    field("shards", shards);
    field.Bytes("confirm", confirm);
    field("confirmation_seeds", confirmation_seeds);
    field("keep_weights", keep_weights);
  }
};

// Where a row stands.
struct RowState {
  std::vector<RunRequest> tuning;
  std::optional<Setting> chosen;
  bool tuning_failed = false;    // its own or its pre-training's, so it will have no runs
  std::vector<RunRequest> runs;  // so far, with or without records
  std::map<int64_t, double> scores;
  std::optional<Note> doubt;  // whether its trainer did as it was told
  // As PlanRow::borrowed, by lender.
  struct Borrowed {
    std::vector<RunRequest> runs;
    std::map<int64_t, double> scores;
  };
  std::map<std::string, Borrowed> borrowed;
  std::optional<Judgement> judgement;  // with rounds, at the latest

  // Runs in the scope.
  int64_t done = 0;
  int64_t remaining = 0;    // for certain
  int64_t likely_more = 0;  // a guess at those of later rounds
  int64_t failed = 0;
  double seconds = 0;        // that those which are done took
  bool has_trained = false;  // without failing
  bool invalid = false;      // by its own trainer's word

  const Candidate& Shown(const Row& row) const { return chosen ? *chosen->candidate : row.first(); }
};

struct Decision {
  std::vector<RunRequest> next;  // all that can start now, the most urgent first
  std::vector<RowState> rows;    // by Row::index

  // Records to be corrected: runs that gave up at a setting which cannot work, and so have
  // diverged, and runs that ended before others of their own row, and so are worth another try.
  std::vector<RunRequest> hopeless, cut_short;

  int64_t Total(int64_t RowState::* count) const;
};

// Decides which runs a study needs. It keeps no state and touches no file, so the decisions depend
// on the records alone, and not on their order or on how often the sweep was stopped.
class Policy {
 public:
  // A run's outcome, or nothing if it has yet to be done.
  using Records = absl::FunctionRef<std::optional<Outcome>(const RunRequest&)>;

  Policy(const Study& study, Scope scope);

  Decision Next(Records records) const;

  // Whether the scope holds any of the row's runs.
  bool Covers(const Row& row) const;

 private:
  class Pass;

  bool Covers(const Row& row, int64_t seed) const;
  bool IsOwnTurn(const Row& origin, int64_t seed) const;

  // Shards take turns at the smallest groups of runs that depend on no others, so they agree
  // without talking. A chain of pre-training is one group, or one for each seed.
  struct Groups {
    int64_t first = 0;
    bool by_seed = false;
    bool shared = false;  // a baseline that each shard with a row of its table needs
  };

  const Study& study_;
  Scope scope_;
  std::map<const Row*, Groups> groups_;  // by the chain's origin
};

}  // namespace ablate

#endif  // HARNESS_SEARCH_POLICY_H_
