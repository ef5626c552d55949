#include "results/document/charts/scale.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/str_format.h"

namespace ablate::svg {

Scale Scale::Linear(chart::Range values, chart::Range pixels) {
  return {Kind::kLinear, 1, values, pixels};
}

Scale Scale::Logarithmic(chart::Range values, chart::Range pixels) {
  return {Kind::kLogarithmic, values.low, values, pixels};
}

Scale Scale::Compressed(chart::Range values, double unit, chart::Range pixels) {
  return {Kind::kCompressed, unit, values, pixels};
}

Scale::Scale(Kind kind, double unit, chart::Range values, chart::Range pixels)
    : kind_(kind), unit_(unit), values_(values), pixels_(pixels) {
  const double low = Warp(values.low);
  const double high = Warp(values.high);
  const double room = high - low > 1e-9 * std::abs(high) ? 0.05 * (high - low)
                      : high != 0                        ? 0.05 * std::abs(high)
                                                         : 1;
  warped_ = {low - room, high + room};
}

double Scale::Warp(double value) const {
  if (kind_ == Kind::kLogarithmic) return std::log10(std::max(value, 1e-300));
  return kind_ == Kind::kCompressed ? std::asinh(value / unit_) : value;
}

double Scale::Share(double value) const {
  const double share = (Warp(value) - warped_.low) / (warped_.high - warped_.low);
  return std::isnan(share) ? 0 : share;
}

bool Scale::Holds(double value) const { return Share(value) >= 0 && Share(value) <= 1; }

double Scale::operator()(double value) const {
  return std::lerp(pixels_.low, pixels_.high, std::clamp(Share(value), 0.0, 1.0));
}

double Scale::Unclamped(double value) const {
  return std::lerp(pixels_.low, pixels_.high, std::clamp(Share(value), -30.0, 30.0));
}

std::vector<double> Scale::EvenTicks(double count) const {
  const double least = (warped_.high - warped_.low) / count;
  const double decade = std::pow(10, std::floor(std::log10(least)));
  const double step = decade * (least > 5 * decade ? 10 : least > 2 * decade ? 5 : 2);
  std::vector<double> ticks;
  if (!std::isfinite(step)) return ticks;
  for (int i = 0; i <= count; ++i)
    ticks.push_back((std::ceil(warped_.low / step) + i) * step + 0.0);
  std::ranges::stable_partition(ticks, [](double tick) { return tick == 0; });
  return ticks;
}

std::vector<double> Scale::DecadeTicks() const {
  std::vector<double> ticks;
  if (kind_ == Kind::kCompressed) ticks.push_back(0);
  const double reach = std::min(1e300, 2 * std::max(-values_.low, values_.high));
  for (const double factor : {1, 3, 2, 5}) {
    for (auto power = static_cast<int>(std::floor(std::log10(unit_))); std::pow(10, power) < reach;
         ++power) {
      ticks.push_back(factor * std::pow(10, power));
      if (kind_ == Kind::kCompressed) ticks.push_back(-ticks.back());
    }
  }
  return ticks;
}

std::vector<double> Scale::Ticks(double spacing) const {
  const double count = std::abs(pixels_.high - pixels_.low) / spacing;
  std::vector<double> ticks;
  for (const double tick : kind_ == Kind::kLinear ? EvenTicks(count) : DecadeTicks()) {
    const auto crowds = [&](double other) {
      return std::abs((*this)(tick) - (*this)(other)) < 0.99 * spacing;
    };
    if (Holds(tick) && std::ranges::none_of(ticks, crowds)) ticks.push_back(tick);
  }
  return ticks;
}

std::string ValueText(double value) {
  constexpr std::array<std::string_view, 7> kPrefixes = {"", "k", "M", "G", "T", "P", "E"};
  size_t prefix = 0;
  if (std::abs(value) >= 1e5 && std::abs(value) < 1e21) {
    for (; std::abs(value) >= 1000; ++prefix) value /= 1000;
  }
  return absl::StrFormat("%.5g%s", value, kPrefixes[prefix]);
}

}  // namespace ablate::svg
