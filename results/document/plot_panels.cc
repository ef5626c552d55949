// The panels of panels.h that have two axes.

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "results/document/panels.h"
#include "results/document/svg.h"
#include "results/document/wording.h"

namespace ablate::svg {
namespace {

constexpr double kLetterWidth = 6.2;
constexpr double kLabelHeight = 12;
constexpr size_t kMaxOwnTicks = 7;
constexpr std::string_view kDashed = R"(class="axis" stroke-dasharray="4 4")";

double Number(const Json& value) { return value.number().value_or(0); }

// Maps values, with a little room around them, to pixels.
class Scale {
 public:
  Scale(const std::set<double>& values, bool logarithmic, double from, double to)
      : logarithmic_(logarithmic), from_(from), to_(to) {
    const double low = Warp(*values.begin());
    const double high = Warp(*values.rbegin());
    const double room = 0.07 * std::max(high - low, 1e-3 * std::max(1.0, std::abs(high)));
    low_ = low - room;
    high_ = high + room;
  }

  bool Holds(double value) const { return Warp(value) >= low_ && Warp(value) <= high_; }

  // Values outside stop at the edge.
  double operator()(double value) const {
    return std::lerp(from_, to_, std::clamp((Warp(value) - low_) / (high_ - low_), 0.0, 1.0));
  }

  std::vector<double> Ticks() const {
    std::vector<double> ticks;
    if (logarithmic_) {
      for (int power = static_cast<int>(std::floor(low_)); power <= high_; ++power) {
        for (const double factor : {1, 3}) ticks.push_back(factor * std::pow(10, power));
      }
    } else {
      const double decade = std::pow(10, std::floor(std::log10((high_ - low_) / 3)));
      const double fits = (high_ - low_) / 3 / decade;
      const double step = decade * (fits >= 5 ? 5 : fits >= 2 ? 2 : 1);
      for (int i = 0; i < 10; ++i) ticks.push_back((std::ceil(low_ / step) + i) * step + 0.0);
    }
    std::erase_if(ticks, [this](double tick) { return !Holds(tick); });
    return ticks;
  }

 private:
  double Warp(double value) const {
    return logarithmic_ ? std::log10(std::max(value, 1e-300)) : value;
  }

  bool logarithmic_;
  double from_, to_;
  double low_ = 0, high_ = 0;
};

// A chart's scales, with their grid and titles.
struct Frame {
  Frame(const Json& data, const std::set<double>& xs, const std::set<double>& ys, const Box& box)
      : left(box.left + 48),
        right(box.left + box.width - 12),
        top(box.top + 32),
        bottom(box.top + box.height - 42),
        x(xs, data["log"] == true, left, right),
        y(ys, data["log_y"] == true, data["reverse"] == true ? top : bottom,
          data["reverse"] == true ? bottom : top) {
    const auto letters = static_cast<size_t>(box.width / 7.5);
    absl::StrAppend(&drawing,
                    Text(box.left + 12, box.top + 16, R"(font-weight="bold")",
                         Shortened(*data["y"].string(), letters)),
                    Text((left + right) / 2, bottom + 28, R"(class="axis" text-anchor="middle")",
                         Shortened(*data["x"].string(), letters)));
    const bool own_ticks = xs.size() <= kMaxOwnTicks && data["reverse"].is_null();
    double last = -100;
    for (const double tick : own_ticks ? std::vector(xs.begin(), xs.end()) : x.Ticks()) {
      if (x(tick) - last < 28) continue;
      last = x(tick);
      absl::StrAppend(
          &drawing, Line(last, top, last, bottom, R"(class="grid")"),
          Text(last, bottom + 10, R"(class="axis" text-anchor="middle")", absl::StrCat(tick)));
    }
    for (const double tick : y.Ticks()) {
      absl::StrAppend(
          &drawing, Line(left, y(tick), right, y(tick), R"(class="grid")"),
          Text(left - 4, y(tick), R"(class="axis" text-anchor="end")", absl::StrCat(tick)));
    }
    drawing += "\n";
  }

  double left, right, top, bottom;
  Scale x, y;
  std::string drawing;
};

std::string Dot(double x, double y, double radius) {
  return absl::StrFormat(R"(<circle cx="%.1f" cy="%.1f" r="%g"/>)", x, y, radius);
}

std::string Curve(const Json& row, const Frame& frame) {
  std::string marks;
  std::string points;
  for (size_t i = 0; i < row["x"].array()->size(); ++i) {
    const auto at = [&](std::string_view key) { return Number((*row[key].array())[i]); };
    const double x = frame.x(at("x"));
    absl::StrAppendFormat(&points, "%.1f,%.1f ", x, frame.y(at("y")));
    absl::StrAppend(&marks, Dot(x, frame.y(at("y")), 2),
                    Line(x, frame.y(at("low")), x, frame.y(at("high")), R"(opacity=".4")"));
  }
  return absl::StrCat(marks, R"(<polyline stroke-width="1.6" points=")", points, "\"/>");
}

// The first of a few places around a point where its name covers nothing in `taken`.
std::string PlaceLabel(const std::string& name, double x, double y, const Frame& frame,
                       std::vector<Box>& taken) {
  const double width = kLetterWidth * static_cast<double>(DisplayWidth(name));
  for (const auto& [dx, dy] :
       {std::pair(7.0, 0.0), {-7 - width, 0}, {-width / 2, -11}, {-width / 2, 11}}) {
    const Box box = {x + dx, y + dy - kLabelHeight / 2, width, kLabelHeight};
    const auto overlaps = [&](const Box& other) {
      return box.left < other.left + other.width && other.left < box.left + box.width &&
             box.top < other.top + other.height && other.top < box.top + box.height;
    };
    if (box.left < frame.left || box.left + width > frame.right ||
        std::ranges::any_of(taken, overlaps))
      continue;
    taken.push_back(box);
    return Text(box.left, y + dy, R"(font-size="11")", name);
  }
  return "";
}

// Lines through a point, named above the frame, so that no crowd around the point can hide it.
std::string Crosshairs(const std::string& name, double x, double y, const Frame& frame) {
  const bool on_left = x < (frame.left + frame.right) / 2;
  return absl::StrCat(Line(frame.left, y, frame.right, y, kDashed),
                      Line(x, frame.top - 6, x, frame.bottom, kDashed),
                      Text(x + (on_left ? 4 : -4), frame.top - 2,
                           on_left ? R"(text-anchor="start")" : R"(text-anchor="end")", name));
}

}  // namespace

std::string LinesPanel(const Chart& chart, const LineStyles& styles, const Box& box) {
  const Json& data = chart.data;
  std::set<double> xs;
  std::set<double> ys;
  for (const Json& row : *data["rows"].array()) {
    for (const Json& x : *row["x"].array()) xs.insert(Number(x));
    for (const Json& y : *row["y"].array()) ys.insert(Number(y));
  }
  if (data["floor"].number()) ys.insert(Number(data["floor"]));
  const Frame frame(data, xs, ys, box);
  std::string drawing = frame.drawing;
  if (data["floor"].number()) {
    const double y = frame.y(Number(data["floor"]));
    absl::StrAppend(&drawing, Line(frame.left, y, frame.right, y, kDashed),
                    Text(frame.left + 4, y - 8, R"(class="axis")", "floor"));
  }
  if (data["mark"].number() && frame.x.Holds(Number(data["mark"]))) {
    const double x = frame.x(Number(data["mark"]));
    absl::StrAppend(&drawing, Line(x, frame.top, x, frame.bottom, kDashed),
                    Text(x - 4, frame.top + 6, R"(class="axis" text-anchor="end")",
                         *data["mark_label"].string()));
  }
  for (const Json& row : std::views::reverse(*data["rows"].array())) {
    absl::StrAppend(&drawing, "<g ", styles.at(*row["variant"].string()), ">", Curve(row, frame),
                    "</g>\n");
  }
  return drawing;
}

std::string ScatterPanel(const Chart& chart, const Box& box) {
  Json::Array rows = *chart.data["rows"].array();
  std::set<double> xs;
  std::set<double> ys;
  for (const Json& row : rows) {
    xs.insert(Number(row["x"]));
    ys.insert(Number(row["y"]));
  }
  const Frame frame(chart.data, xs, ys, box);
  std::vector<Box> taken;
  std::map<double, double> front;
  for (const Json& row : rows) {
    const double x = frame.x(Number(row["x"]));
    const double y = frame.y(Number(row["y"]));
    taken.push_back({x - 3, y - 3, 6, 6});
    if (row["front"] == true) front[x] = y;
  }
  std::string drawing = frame.drawing + R"(<polyline class="axis" points=")";
  for (auto point = front.begin(); point != front.end(); ++point) {
    const double before = (point == front.begin() ? point : std::prev(point))->second;
    absl::StrAppendFormat(&drawing, "%.1f,%.1f %.1f,%.1f ", point->first, before, point->first,
                          point->second);
  }
  drawing += "\"/>\n";
  std::ranges::stable_partition(rows, [](const Json& row) { return row["front"] == true; });
  for (const Json& row : rows) {
    const double x = frame.x(Number(row["x"]));
    const double y = frame.y(Number(row["y"]));
    const std::string* verdict = row["verdict"].string();
    const std::string name = Shortened(*row["variant"].string(), 32);
    absl::StrAppend(&drawing, "<g class=\"", verdict != nullptr ? *verdict : "", "\">",
                    Dot(x, y, 3.5),
                    row["variant"] == chart.data["baseline"] ? Crosshairs(name, x, y, frame)
                                                             : PlaceLabel(name, x, y, frame, taken),
                    "</g>\n");
  }
  return drawing;
}

}  // namespace ablate::svg
