// Draws the charts that have a row for each subject under a header: the forest and the grid.

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "results/document/charts/draw.h"
#include "results/document/charts/scale.h"
#include "results/document/charts/short_names.h"

namespace ablate::svg {
namespace {

using chart::Range;

// Of a chart's width, as in page/refit.js.
constexpr double kMaxNameShare = 0.33;
constexpr double kMaxVerdictShare = 0.42;
constexpr size_t kMaxLevelTitles = 7;  // with more columns than this, their titles slant

// Rows with their names on the left. The page hides some, and moves the rest together.
class RowStack {
 public:
  template <typename Row>
  RowStack(const std::vector<Row>& rows, double width)
      : names_(rows, &Row::subject), width_(width), pitch_(rows.size() > 30 ? 20 : 28) {
    for (const auto& row : rows) left_ = std::max(left_, TextWidth(row.subject) + 22);
    left_ = std::min(left_, kMaxNameShare * width);
  }

  double left() const { return left_; }
  double pitch() const { return pitch_; }

  // `marks` lie between y = 0 and the pitch.
  void Add(const std::string& subject, std::string_view attributes, const std::string& marks) {
    rows_ += Group(absl::StrCat(Class("row"), Attribute("data-subject", subject), attributes,
                                Translation(0, height_)),
                   absl::StrCat(Rect({0, width_}, {0, pitch_}, Class("target")),
                                FittedText(left_ - 8, pitch_ / 2, Class("name end"),
                                           names_.Of(subject), {0, left_ - 8}),
                                marks));
    height_ += pitch_;
  }

  // `backdrop` lies between y = 0 and 1, and is stretched behind all rows.
  Drawing Finish(double right, double top, const std::string& header,
                 const std::string& backdrop) const {
    const std::string stretch = absl::StrCat(" transform=\"scale(1 ", height_, ")\"");
    return {width_,
            top + height_ + 6,
            {left_, right},
            Group(absl::StrCat(Class("rows"), Translation(0, top), " data-pitch=\"", pitch_, "\""),
                  Group(Class("backdrop") + stretch, backdrop) + rows_) +
                Group(Class("header"), Rect({0, width_}, {0, top}, Class("paper")) + header)};
  }

 private:
  ShortNames names_;
  double width_;
  double pitch_;
  double left_ = 60;
  double height_ = 0;
  std::string rows_;
};

Range ReachOf(const chart::Forest& forest) {
  Range reach = {-forest.margin, forest.margin};
  for (const chart::Forest::Row& row : forest.rows) {
    const double value = row.value.value_or(0);
    const Range span = row.interval.value_or(Range{value, value});
    if (!std::isfinite(span.high - span.low)) continue;
    reach = {std::min(reach.low, span.low), std::max(reach.high, span.high)};
  }
  return reach;
}

std::string Estimate(const chart::Forest::Row& row, const Scale& x, double y) {
  std::string samples;
  for (const double sample : row.samples) {
    if (x.Holds(sample)) absl::StrAppend(&samples, Step('M', x(sample), y - 5), "v10");
  }
  std::string marks = Path(samples, Class("interval"));
  if (row.interval) marks += Line(x(row.interval->low), y, x(row.interval->high), y, Class("line"));
  if (row.value) marks += Circle(x(*row.value), y, 4);
  return marks;
}

std::string ColumnTitle(const chart::Grid::Column& column, const ShortNames& titles, Range room,
                        double top, bool slanted) {
  const double middle = (room.low + room.high) / 2;
  if (slanted) {
    return absl::StrFormat(
        R"svg(<svg x="%.1f" y="%g" overflow="visible">%s</svg>)svg", middle, top - 6,
        Text(0, 0, R"svg( transform="rotate(-55)")svg", titles.Within(column.title, 170)));
  }
  const chart::Forms subtitle = {column.subtitle,
                                 column.subtitle.substr(0, column.subtitle.find(','))};
  return FittedText(middle, top - 28, Class("middle strong"), titles.Of(column.title), room) +
         FittedText(middle, top - 12, Class("middle muted"), subtitle, room);
}

std::string GridCell(const chart::Grid::Cell& cell, Range room, double pitch) {
  const std::string tint = absl::StrFormat(R"( fill-opacity="%.2f")", 0.24 * cell.strength);
  return Group(
      absl::StrCat(Class(absl::StrCat("cell ", ToneClass(cell.tone))),
                   cell.scope.empty() ? "" : Attribute("data-scope", cell.scope),
                   Attribute("data-tip", cell.tip)),
      Rect(room, {1, pitch - 1}, R"( rx="3")" + tint) +
          FittedText((room.low + room.high) / 2, pitch / 2, Class("middle"), cell.text, room));
}

}  // namespace

Drawing Draw(const chart::Forest& forest, double width) {
  constexpr double kTop = 38;
  RowStack stack(forest.rows, width);
  double verdicts = 0;
  for (const chart::Forest::Row& row : forest.rows) {
    if (!row.text.empty()) verdicts = std::max(verdicts, TextWidth(row.text.front()));
  }
  const Range across = {stack.left(), width - std::min(verdicts + 12, kMaxVerdictShare * width)};
  const Range reach = ReachOf(forest);
  const bool compressed = forest.margin > 0 && reach.high - reach.low > 20 * forest.margin;
  const Scale x = compressed ? Scale::Compressed(reach, 2 * forest.margin, across)
                             : Scale::Linear(reach, across);
  const double middle = stack.pitch() / 2;
  for (const chart::Forest::Row& row : forest.rows) {
    stack.Add(
        row.subject, Attribute("data-tip", row.tip),
        Group(Class(ToneClass(row.tone)),
              Estimate(row, x, middle) + FittedText(across.high + 10, middle, Class("verdict"),
                                                    row.text, {across.high + 10, width})));
  }
  chart::Forms title = {forest.axis};
  if (compressed)
    title = {forest.axis + ", logarithmic away from zero", forest.axis + ", log scale"};
  std::string header = FittedText(0, 9, "", title, {0, width});
  std::string backdrop = Rect({x(-forest.margin), x(forest.margin)}, {0, 1}, Class("band neutral"));
  for (const double tick : x.Ticks(48)) {
    header += Text(x(tick), kTop - 9, Class("tick middle"), ValueText(tick));
    backdrop += Line(x(tick), 0, x(tick), 1, Class(tick == 0 ? "muted" : "muted grid"));
  }
  return stack.Finish(across.high, kTop, Group(Class("muted"), header), backdrop);
}

Drawing Draw(const chart::Grid& grid, double width) {
  RowStack stack(grid.rows, width);
  const bool slanted = grid.columns.size() > kMaxLevelTitles;
  const double top = slanted ? 156 : 40;
  const double right = slanted ? width - 60 : width;
  const double column_width = (right - stack.left()) / static_cast<double>(grid.columns.size());
  const auto room = [&](size_t column) {
    const double start = stack.left() + column_width * static_cast<double>(column);
    return Range{start + 1, start + column_width - 1};
  };
  for (const chart::Grid::Row& row : grid.rows) {
    std::string cells;
    for (size_t i = 0; i < row.cells.size(); ++i) {
      cells += GridCell(row.cells[i], room(i), stack.pitch());
    }
    stack.Add(row.subject, "", cells);
  }
  const ShortNames titles(grid.columns, &chart::Grid::Column::title);
  std::string header;
  for (size_t i = 0; i < grid.columns.size(); ++i) {
    header += ColumnTitle(grid.columns[i], titles, room(i), top, slanted);
  }
  Drawing drawing = stack.Finish(right, top, header, "");
  std::vector<LegendEntry> legend;
  legend.reserve(grid.key.size());
  for (const auto& [text, tone] : grid.key) {
    legend.push_back({.text = text, .classes = std::string(ToneClass(tone)), .dotted = false});
  }
  AddLegend(legend, drawing);
  return drawing;
}

}  // namespace ablate::svg
