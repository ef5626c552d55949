#include "results/document/pictures.h"

#include <algorithm>
#include <array>
#include <set>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "results/document/panels.h"
#include "results/document/svg.h"
#include "results/document/wording.h"

namespace ablate {
namespace {

constexpr auto kPalette = std::to_array<std::string_view>(
    {"#3f7fe0", "#ee8a1e", "#2fa866", "#de4b55", "#9a6be0", "#19aec2", "#d967b4", "#a5a014"});
constexpr double kLegendRow = 18;
constexpr size_t kMinPoints = 6;  // a table shows fewer as well
constexpr size_t kMaxSlugLength = 60;

struct Layout {
  std::string_view kind;
  size_t most_columns;
  double height;
};
constexpr auto kLayouts =
    std::to_array<Layout>({{"lines", 3, 250}, {"scatter", 1, 520}, {kMatrixChart, 4, 250}});

// Colours go by name, so a variant keeps its own from picture to picture. They are used twice, the
// second time dashed; lines beyond those are faint and have no key.
svg::LineStyles StylesOf(const std::vector<const Chart*>& charts) {
  svg::LineStyles styles;
  for (const Chart* chart : charts) {
    for (const Json& row : *chart->data["rows"].array()) styles[*row["variant"].string()];
  }
  const bool crowded = styles.size() > 2 * kPalette.size() + 1;
  for (size_t i = 0; auto& [variant, style] : styles) {
    if (charts.front()->data["baseline"] == variant) continue;
    style = crowded ? R"(class="axis" opacity=".3")"
                    : absl::StrCat("style=\"color:", kPalette[i % kPalette.size()], "\"",
                                   i < kPalette.size() ? "" : R"( stroke-dasharray="5 3")");
    ++i;
  }
  return styles;
}

// Draws below `y`, and moves it on.
std::string Legend(const svg::LineStyles& styles, double& y) {
  std::string drawing;
  double x = svg::kWidth;
  for (const auto& [variant, style] : styles) {
    if (style.starts_with("class")) continue;
    const std::string name = svg::Shortened(variant, 40);
    const double width = 40 + 6.6 * static_cast<double>(DisplayWidth(name));
    if (x + width > svg::kWidth) {
      x = 12;
      y += kLegendRow;
    }
    absl::StrAppend(&drawing, "<g ", style, ">", svg::Line(x, y, x + 20, y, R"(stroke-width="2")"),
                    "</g>", svg::Text(x + 24, y, "", name), "\n");
    x += width;
  }
  y += kLegendRow / 2;
  return drawing;
}

// A name for a file that only this picture has.
std::string Slug(std::string_view title, std::set<std::string>& used) {
  std::string slug;
  for (const char c : title.substr(0, kMaxSlugLength)) {
    if (absl::ascii_isalnum(c)) {
      slug += absl::ascii_tolower(c);
    } else if (!slug.empty() && !slug.ends_with('-')) {
      slug += '-';
    }
  }
  if (slug.ends_with('-')) slug.pop_back();
  std::string name = slug;
  for (int number = 2; !used.insert(name).second; ++number) name = absl::StrCat(slug, "-", number);
  return name;
}

}  // namespace

std::string PictureOf(std::span<const Chart> charts, std::string_view kind) {
  std::vector<const Chart*> chosen;
  for (const Chart& chart : charts) {
    if (chart.kind != kind) continue;
    if (kind == "scatter" && chart.data["rows"].array()->size() < kMinPoints) continue;
    chosen.push_back(&chart);
  }
  if (chosen.empty()) return "";
  const Layout& layout = *std::ranges::find(kLayouts, kind, &Layout::kind);
  // Curves tend to come in pairs.
  const bool pairs = kind == "lines" && chosen.size() % 2 == 0;
  const size_t columns = kind == kMatrixChart ? layout.most_columns
                         : pairs              ? 2
                                              : std::min(layout.most_columns, chosen.size());
  const svg::LineStyles styles = kind == "lines" ? StylesOf(chosen) : svg::LineStyles();
  double top = 0;
  std::string drawing = Legend(styles, top);
  const double width = svg::kWidth / static_cast<double>(columns);
  for (size_t i = 0; i < chosen.size(); ++i) {
    if (i > 0 && i % columns == 0) top += layout.height;
    const svg::Box box = {width * static_cast<double>(i % columns), top, width, layout.height};
    drawing += kind == "lines"     ? svg::LinesPanel(*chosen[i], styles, box)
               : kind == "scatter" ? svg::ScatterPanel(*chosen[i], box)
                                   : svg::MatrixPanel(*chosen[i], box);
  }
  return svg::Picture(top + layout.height, drawing);
}

absl::Status WritePages(Document document, const std::string& folder, std::string_view stem) {
  const auto write = [&](std::string_view name, const std::string& content) {
    return WriteFileAtomically(absl::StrCat(folder, "/", name), content);
  };
  std::set<std::string> used;
  for (DocumentSection& section : document.sections) {
    for (const Layout& layout : kLayouts) {
      const std::string picture = PictureOf(section.charts, layout.kind);
      if (picture.empty()) continue;
      const std::string name = Slug(absl::StrCat(layout.kind, " ", section.title), used);
      section.pictures.push_back(absl::StrCat("pictures/", name, ".svg"));
      ABSL_RETURN_IF_ERROR(write(section.pictures.back(), picture));
    }
  }
  ABSL_RETURN_IF_ERROR(write(absl::StrCat(stem, ".md"), RenderMarkdown(document)));
  return write(absl::StrCat(stem, ".html"), RenderHtml(document));
}

}  // namespace ablate
