#include "harness/check/trained.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "harness/check/sample.h"
#include "harness/check/subject.h"

namespace ablate {
namespace check {
namespace {

constexpr double kLeakTolerance = 1e-4;  // of the largest state
constexpr int64_t kCuts = 8;

Fault FindLeakIn(Subject& subject, const Batch& batch) {
  const TaskShape& task = subject.task();
  const std::vector<Outputs> before = subject.Observe(batch, Mode::kEvaluation);
  const auto changes = [&](const Batch& other, int64_t row, int64_t positions,
                           std::string_view cause) -> Fault {
    const Outputs after = subject.Observe(other, Mode::kEvaluation)[row];
    if (!before[row].Finite() || !after.Finite()) return std::nullopt;
    const std::optional<int64_t> place = FirstDifference(
        before[row].Prefix(positions).states, after.Prefix(positions).states, kLeakTolerance);
    if (!place) return std::nullopt;
    return absl::StrCat("with its trained weights, output ", *place / after.width, " changes with ",
                        cause);
  };

  for (int64_t row = 0; row < batch.rows(); ++row) {
    const int64_t length = batch.input.lengths[row];
    Batch padded = batch;
    Batch beside = batch;
    for (const auto side : {&Batch::source, &Batch::input}) {
      const Sequences& own = batch.*side;
      if (own.rows() == 0) continue;
      Redraw(task, row, own.lengths[row], own.length, padded.*side);
      if (batch.rows() == 2) Redraw(task, 1 - row, 0, own.length, beside.*side);
    }
    if (Fault fault = changes(padded, row, length, "what the padding holds")) return fault;
    if (Fault fault = changes(beside, row, length, "another row of the batch")) return fault;
    if (subject.model().config().architecture == Architecture::kEncoder) continue;
    // The two rows share the cuts, which fall on odd and even places.
    std::set<int64_t> cuts;
    for (int64_t i = row; i < kCuts && length > 1; i += batch.rows())
      cuts.insert(length - 1 - (i * length / kCuts + i % 3) % (length - 1));
    for (const int64_t cut : cuts) {
      Batch later = batch;
      Redraw(task, row, cut, length, later.input);
      Retarget(task, row, cut, later);
      if (Fault fault = changes(later, row, cut, absl::StrCat("the tokens from ", cut, " on")))
        return fault;
    }
  }
  return std::nullopt;
}

}  // namespace
}  // namespace check

std::optional<std::string> FindTrainedLeak(const Model& trained, const Batch& real) {
  check::Subject subject(*Model::Build(trained.config(), trained.task()),
                         trained.parameters().values());
  if (check::Fault fault =
          check::FindLeakIn(subject, real.Rows(0, std::min<int64_t>(2, real.rows()))))
    return fault;
  return check::FindLeakIn(subject, subject.Sample(0, check::kShortLength));
}

}  // namespace ablate
