// Adaptive softmax (Grave et al. 2017), tied to the adaptive embedding. One softmax covers the
// first cluster and an entry for each later one, where log p(w) = log p(cluster) + log p(w |
// cluster). Training computes a later cluster only at the positions whose target is in it. That
// depends on the data, so its FLOPs are counted for targets that follow Zipf's law.

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "harness/model/component.h"
#include "harness/ops/routing.h"
#include "variants/embedding/adaptive.h"

namespace ablate {
namespace {

class AdaptiveSoftmax final : public Output {
 public:
  AdaptiveSoftmax(const Site& site, const Options& options) : z_loss_(options.Real("z_loss")) {
    const auto* embedding = dynamic_cast<const AdaptiveEmbedding*>(site.embedding());
    if (embedding == nullptr || embedding->clusters().size() < 2) {
      site.Reject("the adaptive output needs the adaptive embedding, whose clusters it uses");
      return;
    }
    head_ = &embedding->clusters().front();
    tails_ = std::span(embedding->clusters()).subspan(1);
    entries_ = TokenTable(site, "clusters", std::ssize(tails_));
  }

  Tensor Scores(const Tensor& h) const override {
    const Tensor entries = entries_.Logits(h);
    Tensor all = head_->table.Logits(h);
    for (int64_t i = 0; i < std::ssize(tails_); ++i) {
      const Tensor logits = tails_[i].table.Logits(h);
      all = Concat(all, logits + (Slice(entries, 1, i, 1) - LogSumExp(logits)), 1);
    }
    return all;
  }

  Losses Loss(const Tensor& h, const Indices& targets) const override {
    const Tensor logits = Concat(head_->table.Logits(h), entries_.Logits(h), 1);
    Losses losses = CrossEntropy(logits, HeadTargets(targets), z_loss_);
    for (const Cluster& tail : tails_) losses.task = losses.task + TailLoss(tail, h, targets);
    return losses;
  }

 private:
  using Cluster = AdaptiveEmbedding::Cluster;

  Indices HeadTargets(const Indices& targets) const {
    std::vector<double> ends;
    for (const Cluster& tail : tails_) ends.push_back(static_cast<double>(tail.end));
    return Min(targets, head_->end) + Bucketize(targets, ends);
  }

  Tensor TailLoss(const Cluster& tail, const Tensor& h, const Indices& targets) const {
    const Indices local = tail.Local(targets);

    const double zipf_share =
        std::log((tail.end + 1.0) / (tail.begin + 1.0)) / std::log(tails_.back().end + 1.0);
    const Groups group(Min(local, 0), 1, zipf_share);
    Tensor rows = GatherRows(h, group.rows);
    if (const Tensor projection = tail.table.projection) {
      rows = GroupedMatMul(rows, projection.Reshaped({1, h.dim(1), projection.dim(1)}), group);
    }
    return GroupCrossEntropy(rows, tail.table.rows, local, group);
  }

  double z_loss_;
  const Cluster* head_ = nullptr;
  std::span<const Cluster> tails_;
  TokenTable entries_;
};

const bool kRegistered = Register<AdaptiveSoftmax>(
    {.name = "adaptive",
     .summary = "A softmax over common tokens and clusters of rare ones, then one in the cluster.",
     .options = {
         {"z_loss", OptionType::kReal, "1e-4", "The weight of the first softmax's log-sum-exp².",
          0},
     }});

}  // namespace
}  // namespace ablate
