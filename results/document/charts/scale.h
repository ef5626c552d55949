#ifndef RESULTS_DOCUMENT_CHARTS_SCALE_H_
#define RESULTS_DOCUMENT_CHARTS_SCALE_H_

#include <string>
#include <vector>

#include "results/document/charts/chart.h"

namespace ablate::svg {

// Maps values to pixels, with a little room around `values`.
class Scale {
 public:
  static Scale Linear(chart::Range values, chart::Range pixels);
  static Scale Logarithmic(chart::Range values, chart::Range pixels);
  // Linear within `unit` of zero and logarithmic beyond, so one disaster does not flatten the rest.
  static Scale Compressed(chart::Range values, double unit, chart::Range pixels);

  bool Holds(double value) const;
  double operator()(double value) const;  // values outside stop at the edge
  double Unclamped(double value) const;

  // Round values at least `spacing` pixels apart, the most wanted first.
  std::vector<double> Ticks(double spacing) const;

 private:
  enum class Kind : uint8_t { kLinear, kLogarithmic, kCompressed };

  Scale(Kind kind, double unit, chart::Range values, chart::Range pixels);
  double Warp(double value) const;
  double Share(double value) const;
  std::vector<double> EvenTicks(double count) const;
  std::vector<double> DecadeTicks() const;

  Kind kind_;
  double unit_;
  chart::Range values_;
  chart::Range pixels_;
  chart::Range warped_;
};

// To five digits, and large ones with a prefix: "0.25", "1200", "20G".
std::string ValueText(double value);

}  // namespace ablate::svg

#endif  // RESULTS_DOCUMENT_CHARTS_SCALE_H_
