#include "harness/graph/loops.h"

#include <cstdlib>
#include <optional>
#include <span>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "harness/graph/code.h"

namespace ablate::graph {
namespace {

constexpr size_t kMaxStatementsInALoop = 12;

int64_t WholeIn(const std::string& literal) {
  int64_t number = 0;
  return absl::SimpleAtoi(literal, &number) ? number : -1;
}

// Whether `later` is `first` with some constants `turn` greater: those that `counts` marks, which
// the second turn fills in.
bool Repeats(const std::string& first, const std::string& later, int64_t turn,
             std::vector<bool>& counts) {
  if (Skeleton(first) != Skeleton(later)) return false;
  const std::vector<MarkedConstant> before = ConstantsIn(first);
  const std::vector<MarkedConstant> after = ConstantsIn(later);
  for (size_t i = 0; i < before.size(); ++i) {
    const bool differs = before[i].literal != after[i].literal;
    if (turn == 1) counts.push_back(differs);
    const int64_t start = WholeIn(before[i].literal);
    if (differs != counts[i] ||
        (differs && (start < 0 || WholeIn(after[i].literal) != start + turn)))
      return false;
  }
  return true;
}

struct Loop {
  std::string code;
  size_t statements;
};

std::optional<Loop> LoopOver(std::span<const std::string> statements, size_t period) {
  const auto turn = [&](size_t number) {
    return absl::StrJoin(statements.subspan(number * period, period), "\n");
  };
  if (statements.size() < 2 * period || !absl::StrContains(turn(0), "self.layers["))
    return std::nullopt;
  std::vector<bool> counts;
  size_t turns = 1;
  while ((turns + 1) * period <= statements.size() &&
         Repeats(turn(0), turn(turns), static_cast<int64_t>(turns), counts))
    ++turns;
  if (turns == 1) return std::nullopt;
  std::optional<int64_t> first;
  const std::string body =
      ReplaceConstants(turn(0), [&](size_t place, const MarkedConstant& constant) {
        if (!counts[place]) return Marked(constant.name, constant.literal);
        if (!first) first = WholeIn(constant.literal);
        const int64_t ahead = WholeIn(constant.literal) - *first;
        return ahead == 0 ? std::string("i")
                          : absl::StrCat("(i ", ahead > 0 ? "+ " : "- ", std::abs(ahead), ")");
      });
  const int64_t start = first.value_or(0);
  return Loop{absl::StrCat("for i in range(", start == 0 ? "" : absl::StrCat(start, ", "),
                           start + static_cast<int64_t>(turns), "):\n",
                           absl::StripSuffix(Indented(body), "\n")),
              turns * period};
}

}  // namespace

std::vector<std::string> RollIntoLoops(const std::vector<std::string>& statements) {
  std::vector<std::string> rolled;
  for (size_t at = 0; at < statements.size();) {
    Loop longest = {statements[at], 1};
    for (size_t period = 1; period <= kMaxStatementsInALoop; ++period) {
      const std::optional<Loop> loop = LoopOver(std::span(statements).subspan(at), period);
      if (loop && loop->statements > longest.statements) longest = *loop;
    }
    rolled.push_back(longest.code);
    at += longest.statements;
  }
  return rolled;
}

}  // namespace ablate::graph
