#include "harness/probe/kinds/window_symmetry.h"

#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <span>

namespace ablate {
namespace {

using Complex = std::complex<double>;

// [a, b, d]: how often token b stands d places after token a, around the window's circle.
std::vector<int32_t> CountPairs(std::span<const std::vector<int32_t>> windows, int64_t vocabulary) {
  const int64_t length = std::ssize(windows[0]);
  std::vector<int32_t> counts(vocabulary * vocabulary * length);
  for (const std::vector<int32_t>& window : windows) {
    for (int64_t t = 0; t < length; ++t) {
      for (int64_t u = 0; u < length && window[t] < vocabulary; ++u) {
        const int64_t distance = u >= t ? u - t : u - t + length;
        if (window[u] < vocabulary)
          ++counts[(window[t] * vocabulary + window[u]) * length + distance];
      }
    }
  }
  return counts;
}

// One entry of each C_k for k from 1 to length - 1, up to a common factor.
std::vector<Complex> Transform(std::span<const int32_t> counts, std::span<const Complex> roots) {
  std::vector<Complex> entries(counts.size() - 1);
  for (size_t d = 0; d < counts.size(); ++d) {
    for (size_t k = 1; k < counts.size() && counts[d] > 0; ++k) {
      entries[k - 1] += static_cast<double>(counts[d]) * roots[k * d % counts.size()];
    }
  }
  return entries;
}

// `products` [k, j] holds <C_k of one half, C_j of the other>.
Symmetry Summarize(const std::vector<double>& products, int64_t count) {
  const auto own = [&](int64_t k) { return products[k * count + k]; };
  double cosines = 0;
  double all = 0;
  double squares = 0;
  for (int64_t k = 0; k < count; ++k) {
    squares += own(k);
    for (int64_t j = 0; j < count; ++j) {
      all += products[k * count + j];
      if (j != k) cosines += products[k * count + j] / std::sqrt(own(k) * own(j));
    }
  }
  return {cosines / (count * (count - 1)), all / (count * squares)};
}

}  // namespace

WindowSymmetry MeasureSymmetry(const std::vector<std::vector<int32_t>>& windows,
                               int64_t vocabulary) {
  const int64_t length = std::ssize(windows[0]);
  const int64_t count = length - 1;
  const std::array<std::vector<int32_t>, 2> halves = {
      CountPairs(std::span(windows).first(windows.size() / 2), vocabulary),
      CountPairs(std::span(windows).subspan(windows.size() / 2), vocabulary)};
  std::vector<Complex> roots(length);
  for (int64_t i = 0; i < length; ++i)
    roots[i] = std::polar(1.0, 2 * std::numbers::pi * i / length);

  std::vector<double> diagonal(count * count);
  std::vector<double> rest(count * count);
  for (int64_t pair = 0; pair < vocabulary * vocabulary; ++pair) {
    const auto first = Transform(std::span(halves[0]).subspan(pair * length, length), roots);
    const auto second = Transform(std::span(halves[1]).subspan(pair * length, length), roots);
    std::vector<double>& products = pair % (vocabulary + 1) == 0 ? diagonal : rest;
    for (int64_t k = 0; k < count; ++k) {
      for (int64_t j = 0; j < count; ++j) {
        products[k * count + j] +=
            first[k].real() * second[j].real() + first[k].imag() * second[j].imag();
      }
    }
  }
  for (int64_t i = 0; i < count * count; ++i) diagonal[i] += rest[i];
  return {Summarize(diagonal, count), Summarize(rest, count)};
}

}  // namespace ablate
