#ifndef HARNESS_MODEL_MUP_H_
#define HARNESS_MODEL_MUP_H_

#include <memory>

#include "harness/model/config.h"
#include "harness/model/parameters.h"
#include "harness/model/registry.h"

// The maximal update parametrization (Yang et al. 2022), with CompleteP for depth (Dey et al.
// 2025). It asks nothing of a component: what grows with the width shows in a model twice as wide.
namespace ablate {

// `config` with `factor` times the width, the heads and the feed-forward's width.
ModelConfig Widened(ModelConfig config, double factor);

// Sets the first values and the rates of `parameters`, given those of the model at twice its width.
// Each tensor starts as it would at the base width, and a matrix whose
// fan-in is m times the base's starts √m times smaller.
void ScaleForWidth(const ModelConfig& config, const ParameterStore& doubled,
                   ParameterStore& parameters);

// A Residual that makes `factor` times the change to the stream that `residual` makes.
std::unique_ptr<Component> ScaleResidual(std::unique_ptr<Component> residual, double factor);

}  // namespace ablate

#endif  // HARNESS_MODEL_MUP_H_
