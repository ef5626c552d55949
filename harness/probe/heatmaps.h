#ifndef HARNESS_PROBE_HEATMAPS_H_
#define HARNESS_PROBE_HEATMAPS_H_

#include <cstdint>
#include <vector>

#include "harness/model/model.h"
#include "results/document/document.h"

// Heat maps of what a model does with positions, up to `max_positions` of them.
namespace ablate {

// What the position scheme adds to a stack's input, or else multiplies it by, and the cosine
// similarity of each two positions in that table. None if it leaves the input alone.
std::vector<Chart> PositionCharts(const Model& model, int64_t max_positions);

// Each head's weights, as the mean over the batch's rows that reach each query.
std::vector<Chart> AttentionCharts(const Model& model, const Batch& batch, int64_t max_positions);

}  // namespace ablate

#endif  // HARNESS_PROBE_HEATMAPS_H_
