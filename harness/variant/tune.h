#ifndef HARNESS_VARIANT_TUNE_H_
#define HARNESS_VARIANT_TUNE_H_

#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/config/node.h"
#include "harness/variant/resolve.h"
#include "harness/variant/resolved_suite.h"

namespace ablate {

inline constexpr int kMaxGridGrowth = 3;

// To three digits, so that the user can type it and get the same run.
double TypableRate(double rate);

// The next typable rate out from `edge`, in its ratio to `neighbour`. Absent if that is no further
// out.
std::optional<double> RateBeyond(double edge, double neighbour);

// A suite's `tune`. Its values stand above the suite's and a task's, and below a
// variant's.
class TuningGrid {
 public:
  static absl::StatusOr<TuningGrid> Read(const Node& tune, const RowLanguage& language);

  bool empty() const { return keys_.empty() && rates_.training.empty(); }
  size_t combinations() const { return combinations_; }  // the built-in learning rate aside

  // An error at the first key that changes the model's size, if any does.
  absl::Status RefuseSizes(std::string_view cause) const;

  // An error at the key `path`, if it is tuned.
  absl::Status Refuse(std::string_view path, std::string_view cause) const;

  // The configs of one table's rows, each with its alternatives. A row is not tuned on a key that
  // it sets itself or lacks, and says so; a key that every row lacks is an error.
  absl::StatusOr<std::vector<RowConfig>> Resolve(std::span<const PatchStack> rows) const;

 private:
  struct Key {
    Node written;  // its `key` is the path, and its items are the values
    std::vector<Patch> values;
    size_t listed = 0;  // by the user; the rest are rates beyond the grid
    bool is_rate = false;
  };

  absl::StatusOr<RowConfig> ResolveRow(PatchStack stack,
                                       std::vector<absl::Status>& why_unused) const;

  absl::StatusOr<RowConfig> ResolveWith(PatchStack stack, const Patch& tuned) const;

  const RowLanguage* language_ = nullptr;
  Patch rates_;
  bool tunes_rate_ = false;
  std::vector<Key> keys_;
  size_t combinations_ = 1;
};

}  // namespace ablate

#endif  // HARNESS_VARIANT_TUNE_H_
