#include "results/document/svg.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "results/document/wording.h"

namespace ablate::svg {
namespace {

constexpr std::string_view kStyle = R"(<style>
svg { font: 12px system-ui, sans-serif; color: #1c2128; }
text, circle { fill: currentColor; }
line, polyline { stroke: currentColor; fill: none; }
.page { fill: #fff; } .band { fill: #2563c9; opacity: 0.12; } .grid { opacity: 0.15; }
.better { color: #0b7a54; } .worse { color: #c2410c; }
.equivalent { color: #2563c9; } .inconclusive, .axis { color: #5d6773; }
@media (prefers-color-scheme: dark) {
  svg { color: #e4e8ed; } .page { fill: #14181d; } .band { fill: #77a9f7; }
  .better { color: #43c696; } .worse { color: #f7905a; }
  .equivalent { color: #77a9f7; } .inconclusive, .axis { color: #98a2ae; }
}
</style>
)";

}  // namespace

std::string Picture(double height, std::string_view body) {
  return absl::StrCat(
      absl::StrFormat(
          R"(<svg xmlns="http://www.w3.org/2000/svg" width="%g" height="%g" viewBox="0 0 %g %g">)",
          kWidth, height, kWidth, height),
      "\n", kStyle, R"(<rect class="page" width="100%" height="100%"/>)", "\n", body, "</svg>\n");
}

std::string Text(double x, double y, std::string_view attributes, std::string_view text) {
  return absl::StrFormat(R"(<text x="%.1f" y="%.1f" %s>%s</text>)", x, y + 4, attributes,
                         EscapeXml(text));
}

std::string Line(double x1, double y1, double x2, double y2, std::string_view attributes) {
  return absl::StrFormat(R"(<line x1="%.1f" y1="%.1f" x2="%.1f" y2="%.1f" %s/>)", x1, y1, x2, y2,
                         attributes);
}

std::string Shortened(std::string_view text, size_t most) {
  std::vector<std::string_view> points = CodePoints(text);
  if (points.size() <= most) return std::string(text);
  points.resize(most - 1);
  return absl::StrJoin(points, "") + "…";
}

}  // namespace ablate::svg
