#include "results/document/charts/short_names.h"

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "results/document/charts/svg.h"
#include "results/document/wording.h"

namespace ablate::svg {
namespace {

using Letters = std::span<const std::string_view>;

constexpr size_t kFewestToDivide = 8;  // letters

std::string WithoutMiddle(Letters name, size_t letters) {
  if (name.size() <= letters) return absl::StrJoin(name, "");
  const size_t tail = (letters - 1) / 3;
  return absl::StrCat(absl::StrJoin(name.first(letters - 1 - tail), ""), "…",
                      absl::StrJoin(name.last(tail), ""));
}

std::vector<std::vector<size_t>> GroupsOfEqual(const std::vector<std::string>& labels) {
  std::map<std::string_view, std::vector<size_t>> places;
  for (size_t i = 0; i < labels.size(); ++i) places[labels[i]].push_back(i);
  std::vector<std::vector<size_t>> groups;
  for (auto& [label, group] : places) {
    if (group.size() > 1) groups.push_back(std::move(group));
  }
  return groups;
}

// Names that would read alike keep their start, and go on shortly before their first difference.
std::vector<std::string> Labels(const std::vector<Letters>& names, size_t letters) {
  std::vector<std::string> labels;
  labels.reserve(names.size());
  for (const Letters name : names) labels.push_back(WithoutMiddle(name, letters));
  if (letters < kFewestToDivide) return labels;
  for (const std::vector<size_t>& group : GroupsOfEqual(labels)) {
    const Letters first = names[group.front()];
    size_t shared = first.size();
    for (const size_t i : group)
      shared = std::min<size_t>(shared, std::ranges::mismatch(first, names[i]).in1 - first.begin());
    const size_t kept = letters / 3;
    const size_t resume = shared - std::min(shared, letters / 6);
    if (resume <= kept) continue;
    std::vector<Letters> rests;
    rests.reserve(group.size());
    for (const size_t i : group) rests.push_back(names[i].subspan(resume));
    for (size_t place = 0; const std::string& rest : Labels(rests, letters - kept - 1))
      labels[group[place++]] = absl::StrCat(absl::StrJoin(first.first(kept), ""), "…", rest);
  }
  return labels;
}

}  // namespace

ShortNames::ShortNames(const std::set<std::string>& names) {
  std::vector<std::vector<std::string_view>> spelt;
  for (const std::string& name : names) {
    spelt.push_back(CodePoints(name));
    forms_[name] = {name};
  }
  for (const size_t letters : {48, 38, 30, 24, 19, 15, 12, 9}) {
    std::vector<std::string> labels = Labels({spelt.begin(), spelt.end()}, letters);
    // What differs in more places than there is room for gets a number.
    for (const std::vector<size_t>& group : GroupsOfEqual(labels)) {
      for (const size_t i : group)
        labels[i] = absl::StrCat(WithoutMiddle(CodePoints(labels[i]), letters - 4), " #", i + 1);
    }
    for (size_t i = 0; auto& [name, forms] : forms_) {
      if (spelt[i].size() > letters) forms.push_back(std::move(labels[i]));
      ++i;
    }
  }
}

const std::string& ShortNames::Within(const std::string& name, double width) const {
  const chart::Forms& forms = Of(name);
  return *std::find_if(forms.begin(), forms.end() - 1,
                       [width](const std::string& form) { return TextWidth(form) <= width; });
}

}  // namespace ablate::svg
