#ifndef VARIANTS_EMBEDDING_ADAPTIVE_H_
#define VARIANTS_EMBEDDING_ADAPTIVE_H_

#include <cstdint>
#include <vector>

#include "harness/model/component.h"
#include "variants/embedding/token_table.h"

namespace ablate {

// Adaptive input representations (Baevski and Auli 2019). Runs of consecutive ids form clusters,
// and the later, rarer ones have narrower tables. The logits use the same tables.
class AdaptiveEmbedding final : public Embedding {
 public:
  struct Cluster {
    // Each id's place in the cluster, or -1 outside it.
    Indices Local(const Indices& ids) const;

    int64_t begin, end;
    TokenTable table;
  };

  AdaptiveEmbedding(const Site& site, const Options& options);

  Tensor Forward(const Indices& ids, Side side) const override;
  Tensor Logits(const Tensor& h) const override;

  // At least two, unless the model was refused.
  const std::vector<Cluster>& clusters() const { return clusters_; }

 private:
  double scale_;
  std::vector<Cluster> clusters_;
};

}  // namespace ablate

#endif  // VARIANTS_EMBEDDING_ADAPTIVE_H_
