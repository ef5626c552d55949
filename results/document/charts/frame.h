#ifndef RESULTS_DOCUMENT_CHARTS_FRAME_H_
#define RESULTS_DOCUMENT_CHARTS_FRAME_H_

#include <string>

#include "results/document/charts/chart.h"
#include "results/document/charts/scale.h"

namespace ablate::svg {

// A plot's area in pixels, and the scales that fit its marks into it.
struct Frame {
  Frame(const chart::Plot& plot, double width);

  // The grid, the ticks and the titles.
  std::string Axes(const chart::Plot& plot) const;

  double width;
  double height;  // with the axes
  chart::Range across;
  chart::Range down;
  Scale x;
  Scale y;
};

}  // namespace ablate::svg

#endif  // RESULTS_DOCUMENT_CHARTS_FRAME_H_
