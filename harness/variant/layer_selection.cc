#include "harness/variant/layer_selection.h"

#include <algorithm>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace ablate {
namespace {

// The layers, from 1, that one item picks; none if it is malformed or out of range.
std::vector<int64_t> Pick(const Node& item, int64_t count) {
  if (const absl::StatusOr<int64_t> number = item.AsInt(); number.ok()) {
    if (*number == 0 || *number > count || *number < -count) return {};
    return {*number > 0 ? *number : count + 1 + *number};
  }
  const std::pair<std::string_view, std::string_view> words =
      absl::StrSplit(item.text, absl::MaxSplits(' ', 1));
  const std::string_view word = words.first;
  int64_t n = 0;
  if (item.text != "all" && (!absl::SimpleAtoi(words.second, &n) || n < 1)) return {};
  std::vector<int64_t> layers;
  for (int64_t layer = 1; layer <= count; ++layer) {
    if (item.text == "all" || (word == "first" && layer <= n) ||
        (word == "last" && layer > count - n) ||
        (word == "every" && layer % std::min(n, count) == 0)) {
      layers.push_back(layer);
    }
  }
  return layers;
}

}  // namespace

absl::StatusOr<std::vector<int64_t>> SelectLayers(const Node& selection, int64_t count) {
  std::set<int64_t> layers;
  for (const Node& item : selection.Items()) {
    const std::vector<int64_t> picked = Pick(item, count);
    if (picked.empty()) {
      return item.Error(absl::StrCat("no layer '", item.text, "' in a stack of ", count,
                                     "; write numbers from 1 (or from -1 for the last), "
                                     "'every N', 'first N', 'last N' or 'all'"));
    }
    for (const int64_t layer : picked) layers.insert(layer - 1);
  }
  if (layers.empty()) return selection.Error("a by_layer rule needs `layers`");
  return std::vector<int64_t>(layers.begin(), layers.end());
}

}  // namespace ablate
