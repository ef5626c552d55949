#ifndef HARNESS_PROBE_KINDS_ADVERSARY_H_
#define HARNESS_PROBE_KINDS_ADVERSARY_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "harness/config/options.h"
#include "harness/training/inference.h"

namespace ablate {

enum class Ball : uint8_t { kL2, kLinf };

// Projected gradient ascent on each example's loss, from no change (Madry et al. 2018). One step of
// stride 1 is the fast gradient method (Goodfellow et al. 2015).
//
// An example's input vectors or embeddings, the source's included, lie in one ball. For embeddings
// the radius counts in their root mean square, so that a variant cannot hide behind large ones.
struct Attack {
  Ball ball = Ball::kL2;
  double radius = 0;
  int64_t steps = 1;
  double stride = 1;     // of a step, in radii
  int64_t channels = 0;  // if above 0, only the first so many of each vector move
};

// `batch`, with the shifts that the attack finds.
Batch Attacked(Inference& model, Batch batch, const Attack& attack);

// "l2" or "linf"
std::string_view BallName(Ball ball);

// `own`, and the options `l2`, `linf` and `channels`.
std::vector<OptionSpec> AttackOptions(std::vector<OptionSpec> own);

// An attack of one step for each radius in those options.
std::vector<Attack> AttacksOf(const Options& options);

}  // namespace ablate

#endif  // HARNESS_PROBE_KINDS_ADVERSARY_H_
