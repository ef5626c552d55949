#include "harness/graph/sizes.h"

#include <algorithm>
#include <cstdlib>
#include <functional>

#include "absl/strings/str_cat.h"

namespace ablate::graph {
namespace {

constexpr int64_t kLargestDivisor = 16;

std::string Plus(const std::string& code, int64_t number) {
  return number == 0 ? code : absl::StrCat(code, number > 0 ? " + " : " - ", std::abs(number));
}

Size Combined(const Size& a, const Size& b, const auto& combine) {
  Size result(a.size());
  std::ranges::transform(a, b, result.begin(), combine);
  return result;
}

// k · term + c. Only 1 may multiply a term that is a sum.
std::optional<std::string> Linear(const Size& wanted, const KnownSize& term, bool is_sum) {
  const auto [low, high] = std::ranges::minmax_element(term.size);
  if (*low == *high) return std::nullopt;
  const int64_t k =
      (wanted[high - term.size.begin()] - wanted[low - term.size.begin()]) / (*high - *low);
  const Size rest = Combined(wanted, term.size, [k](int64_t y, int64_t x) { return y - k * x; });
  if (!IsFixed(rest) || (is_sum && k != 1)) return std::nullopt;
  const std::string multiple =
      std::abs(k) == 1 ? term.code : absl::StrCat(std::abs(k), " * ", term.code);
  return k > 0 ? Plus(multiple, rest[0]) : absl::StrCat(rest[0], " - ", multiple);
}

std::optional<std::string> Quotient(const Size& wanted, const KnownSize& term) {
  for (int64_t k = 2; k <= kLargestDivisor; ++k) {
    for (const int64_t c : {int64_t{0}, k - 1}) {
      if (std::ranges::equal(wanted, term.size, {}, {}, [&](int64_t x) { return (x + c) / k; })) {
        return c == 0 ? absl::StrCat(term.code, " // ", k)
                      : absl::StrCat("(", Plus(term.code, c), ") // ", k);
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> FindSize(const Size& wanted, std::span<const KnownSize> known) {
  const auto found = std::ranges::find(known, wanted, &KnownSize::size);
  return found == known.end() ? std::nullopt : std::optional(found->code);
}

std::optional<std::string> DeriveSize(const Size& wanted, std::span<const KnownSize> known) {
  for (const KnownSize& a : known) {
    if (auto code = Linear(wanted, a, false)) return code;
  }
  for (size_t i = 0; i < known.size(); ++i) {
    const KnownSize& a = known[i];
    for (const KnownSize& b : known.subspan(i)) {
      if (auto code = Linear(
              wanted, {Combined(a.size, b.size, std::plus()), a.code + " + " + b.code}, true))
        return code;
      if (auto code =
              Linear(wanted, {Combined(a.size, b.size, std::multiplies()), a.code + " * " + b.code},
                     false))
        return code;
    }
  }
  for (const KnownSize& a : known) {
    if (auto code = Quotient(wanted, a)) return code;
  }
  return std::nullopt;
}

}  // namespace ablate::graph
