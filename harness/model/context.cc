#include "harness/model/context.h"

#include "harness/ops/indexing.h"
#include "harness/tensor/graph.h"

namespace ablate {

Tensor Context::Mask(const Tensor& x) const { return LengthMask(lengths, offset, x.dim(1)); }

void Context::ShareNames() const {
  Graph& graph = *Graph::Current();
  graph.Share(lengths, "lengths");
  graph.Share(tokens, "tokens");
  graph.Share(memory.values, "memory");
  graph.Share(memory.lengths, "source_lengths");
  for (const auto& [name, tensor] : carried) graph.Share(tensor, name);
  for (const Tensor& stream : streams) graph.Share(stream, "stream");
}

}  // namespace ablate
