#include "results/document/pictures.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "results/document/charts/draw.h"

namespace ablate {
namespace {

constexpr size_t kMaxSlugLength = 60;

// The charts of each kind, in the order in which the kinds first appear.
std::vector<std::vector<Chart>> ByKind(std::vector<Chart> charts) {
  std::vector<std::vector<Chart>> groups;
  for (Chart& chart : charts) {
    auto group = std::ranges::find(groups, chart.kind, [](const auto& all) { return all[0].kind; });
    if (group == groups.end()) group = groups.emplace(group);
    group->push_back(std::move(chart));
  }
  return groups;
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

std::map<std::string, std::string> RenderPages(Document document, std::string_view stem) {
  std::map<std::string, std::string> files = {{absl::StrCat(stem, ".html"), RenderHtml(document)}};
  std::set<std::string> used;
  for (DocumentSection& section : document.sections) {
    for (const std::vector<Chart>& charts : ByKind(std::move(section.charts))) {
      const std::string name = Slug(absl::StrCat(charts.front().kind, " ", section.title), used);
      section.pictures.push_back(absl::StrCat("pictures/", name, ".svg"));
      files[section.pictures.back()] = svg::ChartFile(charts);
    }
  }
  files[absl::StrCat(stem, ".md")] = RenderMarkdown(document);
  return files;
}

}  // namespace ablate
