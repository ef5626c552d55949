// A matrix as a heat map: blue above zero and orange below. Each shade is one path of runs along
// the rows, which takes a tenth of the bytes of a rectangle for each cell.

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "results/document/panels.h"
#include "results/document/svg.h"

namespace ablate::svg {
namespace {

constexpr int kShades = 10;

std::string Cells(const Json::Array& values, int64_t columns, double largest) {
  const auto shade = [&](int64_t at) {
    return largest > 0 ? std::lround(kShades * values[at].number().value_or(0) / largest) : 0;
  };
  std::map<int64_t, std::string> paths;
  for (int64_t at = 0, end = 0; at < std::ssize(values); at = end) {
    for (end = at + 1; end % columns != 0 && shade(end) == shade(at);) ++end;
    if (shade(at) != 0)
      absl::StrAppend(&paths[shade(at)], "M", at % columns, " ", at / columns, "h", end - at);
  }
  std::string drawing;
  for (const auto& [level, path] : paths) {
    absl::StrAppendFormat(&drawing, "<path stroke=\"%s\" opacity=\"%g\" d=\"%s\"/>\n",
                          level > 0 ? "#2f74dc" : "#e8730c", std::abs(level) / double{kShades},
                          path);
  }
  return drawing;
}

}  // namespace

std::string MatrixPanel(const Chart& chart, const Box& box) {
  const Json::Array& values = *chart.data["values"].array();
  const int64_t columns = chart.data["columns"].integer().value_or(1);
  const int64_t rows = std::ssize(values) / columns;
  double largest = 0;
  for (const Json& value : values)
    largest = std::max(largest, std::abs(value.number().value_or(0)));

  const Box map = {box.left + 24, box.top + 28, box.width - 32, box.height - 68};
  const auto axis = [&](std::string_view key, int64_t count) {
    return absl::StrCat(*chart.data[key].string(), " 0 to ", count - 1);
  };
  const double middle = map.left + map.width / 2;
  constexpr std::string_view kCaption = R"(class="axis" text-anchor="middle")";
  return absl::StrCat(
      Text(box.left + 12, box.top + 14, R"(font-weight="bold")",
           Shortened(chart.title, static_cast<size_t>(box.width / 7))),
      absl::StrFormat(
          R"(<rect class="band" x="%.1f" y="%.1f" width="%.1f" height="%.1f" style="fill:gray;opacity:.06"/>)",
          map.left, map.top, map.width, map.height),
      absl::StrFormat(
          R"svg(<g shape-rendering="crispEdges" transform="translate(%.1f %.1f) scale(%.4f %.4f) translate(0 .5)">)svg",
          map.left, map.top, map.width / columns, map.height / rows),
      Cells(values, columns, largest), "</g>",
      absl::StrFormat(R"svg(<g transform="translate(%.1f %.1f) rotate(90)">)svg", box.left + 14,
                      map.top + map.height / 2),
      Text(0, 0, kCaption, axis("y", rows)), "</g>",
      Text(middle, map.top + map.height + 10, kCaption, axis("x", columns)),
      Text(middle, map.top + map.height + 25, kCaption,
           absl::StrFormat("deepest shade: %.2g", largest)),
      "\n");
}

}  // namespace ablate::svg
