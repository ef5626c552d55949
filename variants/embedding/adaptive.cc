#include "variants/embedding/adaptive.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"

namespace ablate {

Indices AdaptiveEmbedding::Cluster::Local(const Indices& ids) const {
  return Where((ids >= begin) * (ids < end), ids - begin, -1);
}

AdaptiveEmbedding::AdaptiveEmbedding(const Site& site, const Options& options)
    : scale_(options.Bool("scaled") ? site.TableScale() : 1) {
  const int64_t vocabulary = site.task().vocabulary;
  const std::vector<double> shares = options.Reals("shares");
  std::vector<double> ends = options.Reals("cutoffs");
  if (ends.empty() || shares.size() != ends.size() + 1) {
    site.Reject("an adaptive embedding needs at least one cutoff, and one more share than cutoffs");
    return;
  }
  for (double& end : ends) end = end < 1 ? end * vocabulary : end;
  ends.push_back(vocabulary);
  if (!std::ranges::is_sorted(ends)) {
    site.Reject(absl::StrCat("an adaptive embedding's cutoffs must rise and stay within the ",
                             vocabulary, " tokens"));
    return;
  }
  for (size_t i = 0; i < ends.size(); ++i) {
    const int64_t begin = i == 0 ? 0 : clusters_.back().end;
    const int64_t end = std::lround(ends[i]);
    if (end == begin) {
      site.NotApplicable(absl::StrCat("with ", vocabulary, " tokens, a cluster would be empty"));
      return;
    }
    clusters_.push_back(
        {begin, end, TokenTable(site, absl::StrCat("cluster_", i), end - begin, shares[i])});
  }
}

Tensor AdaptiveEmbedding::Forward(const Indices& ids, Side) const {
  Tensor sum;
  for (const Cluster& cluster : clusters_) {
    const Tensor part = cluster.table.Read(cluster.Local(ids));
    sum = sum ? sum + part : part;
  }
  return sum * scale_;
}

Tensor AdaptiveEmbedding::Logits(const Tensor& h) const {
  Tensor all;
  for (const Cluster& cluster : clusters_) all = Concat(all, cluster.table.Logits(h), -1);
  return all;
}

namespace {

const bool kRegistered = Register<AdaptiveEmbedding>(
    {.name = "adaptive",
     .summary = "Rarer tokens have narrower vectors, projected to the width.",
     .options = {
         {"cutoffs", OptionType::kRealList, "[1/4, 1/2]",
          "Where each later cluster starts: an id, or below 1 a share of the vocabulary.", 0},
         {"shares", OptionType::kRealList, "[1, 1/2, 1/4]",
          "Each cluster's width, as a share of the model's.", 0, 1},
         {"scaled", OptionType::kBool, "true", "Multiply inputs by the root of the width."},
     }});

}  // namespace
}  // namespace ablate
