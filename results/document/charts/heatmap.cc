// A matrix as a heat map: blue above zero and orange below. Each shade is one path of runs along
// the rows, which takes a tenth of the bytes of a rectangle for each cell.

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "results/document/charts/draw.h"

namespace ablate::svg {
namespace {

constexpr int kShades = 10;
constexpr double kHeight = 222;

std::string Cells(const chart::Heatmap& map, double largest) {
  const auto shade = [&](int64_t at) {
    const float value = map.values[at];
    return largest > 0 && std::isfinite(value) ? std::lround(kShades * value / largest) : 0;
  };
  std::map<int64_t, std::string> paths;
  for (int64_t at = 0, end = 0; at < std::ssize(map.values); at = end) {
    for (end = at + 1; end % map.columns != 0 && shade(end) == shade(at);) ++end;
    if (shade(at) == 0) continue;
    absl::StrAppend(&paths[shade(at)], "M", at % map.columns, " ", at / map.columns, "h", end - at);
  }
  std::string drawing;
  for (const auto& [level, path] : paths) {
    drawing += Path(path, absl::StrCat(Class(level > 0 ? "c0" : "c1"), " opacity=\"",
                                       std::abs(level) / double{kShades}, "\""));
  }
  return drawing;
}

}  // namespace

Drawing Draw(const chart::Heatmap& heatmap, double width) {
  const int64_t rows = std::ssize(heatmap.values) / heatmap.columns;
  double largest = 0;
  for (const float value : heatmap.values) {
    if (std::isfinite(value)) largest = std::max<double>(largest, std::abs(value));
  }
  const chart::Range across = {18, width};
  const double bottom = kHeight - 38;
  const double middle = (across.low + across.high) / 2;
  const std::string cells = absl::StrFormat(
      R"svg( shape-rendering="crispEdges" transform="translate(%g 0) scale(%.4f %.4f) translate(0 .5)")svg",
      across.low, (across.high - across.low) / static_cast<double>(heatmap.columns),
      bottom / static_cast<double>(rows));
  const std::string caption = Class("muted middle");
  return {width, kHeight, across,
          absl::StrCat(
              Rect(across, {0, bottom}, Class("band muted")), Group(cells, Cells(heatmap, largest)),
              Group(absl::StrFormat(R"svg( transform="translate(8 %g) rotate(90)")svg", bottom / 2),
                    Text(0, 0, caption, absl::StrCat(heatmap.y, " 0 to ", rows - 1))),
              Text(middle, bottom + 11, caption,
                   absl::StrCat(heatmap.x, " 0 to ", heatmap.columns - 1)),
              Text(middle, bottom + 27, caption, absl::StrFormat("deepest shade: %.2g", largest)))};
}

}  // namespace ablate::svg
