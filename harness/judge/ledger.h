#ifndef HARNESS_JUDGE_LEDGER_H_
#define HARNESS_JUDGE_LEDGER_H_

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/json.h"
#include "results/store/task_context.h"

namespace ablate {

// A try is open until it is decided, or until other code takes its place and leaves it stopped.
enum class Ruling : uint8_t { kOpen, kKeep, kDiscard, kCrash, kInvalid, kStopped };
inline constexpr std::array<std::string_view, 6> kRulingNames = {"open",  "keep",    "discard",
                                                                 "crash", "invalid", "stopped"};

// One challenger, and all that was found out about it.
struct Try {
  using Scores = std::map<int64_t, double>;  // by seed; NaN if the run diverged

  int64_t number = 1;
  std::string date;
  std::string message;
  std::string commit;
  std::optional<bool> clean;
  bool if_no_worse = false;

  // What it takes to run it again, as the champion.
  Json suite;
  std::string variant;
  std::string tree, suite_tree;  // in the results folder's repository
  std::optional<double> learning_rate;
  TunedValues tuned;
  std::map<std::string, std::string> protected_files;  // their hashes

  // Hashes of all that decides the scores: its own, and the champion's at the time.
  std::string code, against;
  std::string metric;
  bool higher_is_better = false;
  Scores screen;      // its one run on a seed that the champion had
  Scores challenger;  // on fresh seeds, paired with the champion's
  Scores champion;
  Scores fresh;  // after it won, and so without the luck that did
  int64_t steps = 0;
  int64_t peak_bytes = 0;

  Ruling ruling = Ruling::kOpen;
  std::string reason;
  int64_t runs = 0;
  std::optional<double> difference;  // from the champion
  std::vector<double> interval;      // its 95% interval
  bool told = false;                 // whether the caller has had the answer

  void VisitFields(auto& field) {
    field("number", number);
    field("date", date);
    field("message", message);
    field("commit", commit);
    field("clean", clean);
    field("if_no_worse", if_no_worse);
    field("decision", ruling, kRulingNames);
    field("reason", reason);
    field("runs", runs);
    field("difference", difference);
    field("ci", interval);
    field("told", told);
    field("metric", metric);
    field("higher_is_better", higher_is_better);
    field("screen", screen);
    field("challenger", challenger);
    field("champion", champion);
    field("fresh", fresh);
    field("steps", steps);
    field("peak_bytes", peak_bytes);
    field("code", code);
    field("against", against);
    field("suite", suite);
    field("variant", variant);
    field("tree", tree);
    field("suite_tree", suite_tree);
    field("learning_rate", learning_rate);
    field("tuned", tuned);
    field("protected_files", protected_files);
  }
};

// The last that was kept, or null.
const Try* ChampionOf(std::span<const Try> tries);

// A results folder's ledger has a file for each try, which is replaced whole as the try goes on.
absl::StatusOr<std::vector<Try>> LoadLedger(const std::string& folder);
absl::Status SaveTry(const std::string& folder, const Try& one);
std::string DiffPath(const std::string& folder, const Try& one);

}  // namespace ablate

#endif  // HARNESS_JUDGE_LEDGER_H_
