#include "results/store/traces.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"

namespace ablate {

void Trace::Add(int64_t step, double value) {
  if (points.size() >= kMaxPoints) Thin();
  points.push_back({step, std::isfinite(value) ? RoundedTo(4, value) : NAN});
}

// Widths are powers of two, so that each later stretch is made of whole earlier ones.
void Trace::Thin(int64_t stretches) {
  if (std::ssize(points) <= 2 * stretches + 2) return;
  const int64_t first = points.front().step;
  int64_t width = 1;
  while ((points.back().step - first) / width >= stretches) width *= 2;
  const auto height = [](const Point& point) {
    return std::isnan(point.value) ? HUGE_VAL : point.value;
  };
  std::vector<Point> kept = {points.front()};
  for (auto begin = points.begin() + 1, last = points.end() - 1; begin != last;) {
    const auto end = std::find_if(begin, last, [&](const Point& point) {
      return (point.step - first) / width != (begin->step - first) / width;
    });
    const auto [low, high] = std::ranges::minmax_element(begin, end, {}, height);
    kept.push_back(*std::min(low, high));
    if (low != high) kept.push_back(*std::max(low, high));
    begin = end;
  }
  kept.push_back(points.back());
  points = std::move(kept);
}

std::map<std::string, const Trace*> ByLayer(const Traces& traces, std::string_view statistic) {
  const std::string prefix = absl::StrCat(statistic, "/");
  std::map<std::string, const Trace*> layers;
  for (auto trace = traces.lower_bound(prefix);
       trace != traces.end() && trace->first.starts_with(prefix); ++trace)
    layers[trace->first.substr(prefix.size())] = &trace->second;
  return layers;
}

double RoundedTo(int digits, double value) {
  if (!std::isnormal(value)) return value;
  const double exponent = digits - 1 - std::floor(std::log10(std::abs(value)));
  const double scale = std::pow(10, std::abs(exponent));
  if (!std::isfinite(scale)) return value;
  return exponent >= 0 ? std::round(value * scale) / scale : std::round(value / scale) * scale;
}

}  // namespace ablate
