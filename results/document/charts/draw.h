#ifndef RESULTS_DOCUMENT_CHARTS_DRAW_H_
#define RESULTS_DOCUMENT_CHARTS_DRAW_H_

#include <span>
#include <string>

#include "results/document/charts/chart.h"
#include "results/document/charts/svg.h"

namespace ablate::svg {

// An <svg> element for the page, without its title. It needs ChartStyle().
std::string ChartElement(const Chart& chart);

// The same drawings as a file that needs nothing else, each under its title.
std::string ChartFile(std::span<const Chart> charts);

// The colours and strokes of every chart, and what a dark screen changes.
std::string_view ChartStyle();
std::string_view DarkChartStyle();

// Whether it has the page's whole width to itself.
bool IsWide(const Chart& chart);

Drawing Draw(const chart::Plot& plot, double width);        // plot.cc
Drawing Draw(const chart::Forest& forest, double width);    // rows.cc
Drawing Draw(const chart::Grid& grid, double width);        // rows.cc
Drawing Draw(const chart::Heatmap& heatmap, double width);  // heatmap.cc

}  // namespace ablate::svg

#endif  // RESULTS_DOCUMENT_CHARTS_DRAW_H_
