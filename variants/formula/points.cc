#include "variants/formula/points.h"

#include "absl/base/no_destructor.h"

namespace ablate::formula {
namespace {

std::vector<Point> AllPoints() {
  using enum Service;
  const Input x = {"x", "btw"};
  const Input q = {"q", "bthd"};
  const Input k = {"k", "btgd"};
  const Input v = {"v", "btgd"};
  const Input mask = {"mask", "bt1"};
  const Input positions = {"positions", "t"};
  const Input head = {"head", "h1"};
  const std::vector sequence = {x, mask, positions};
  const std::vector attention = {x, q, k, v, mask, positions};
  const std::vector parts = {kNorm, kActivation, kSequence};
  // clang-format off
  return {
      {Slot::kActivation, "forward", "From x to the same shape. Both widths are that of x.", {x}, "btw"},
      {Slot::kNorm, "forward", "From x to the same shape.", {x}, "btw"},
      {Slot::kFeedForward, "forward", "From x, mask and positions to the shape of x.", sequence, "btw", parts},
      {Slot::kResidual, "forward", "From x, mask and positions to the shape of x. It calls branch.", sequence, "btw", {kBranch, kNorm, kActivation, kSequence}},
      {Slot::kMixer, "forward", "From x, mask and positions to the shape of x.", sequence, "btw", {kAttention, kNorm, kActivation, kSequence}},
      {Slot::kPosition, "forward", "From a stack's input x, mask and positions to the shape of x.", sequence, "btw"},
      {Slot::kPosition, "rotate", "From queries or keys x, and positions, to the shape of x.", {{"x", "bthd"}, positions}, "bthd"},
      {Slot::kPosition, "bias", "From distance and head to what is added to attention's scores.", {{"distance", "o"}, head}, "ho"},
      {Slot::kHook, "queries", "From x, q, k, v, mask and positions to the new q.", attention, "bthd", parts},
      {Slot::kHook, "keys", "From the same to the new k.", attention, "btgd", parts},
      {Slot::kHook, "values", "From the same to the new v.", attention, "btgd", parts},
      {Slot::kHook, "scores", "From the same, scores and distance to the new scores.", {x, q, k, v, {"scores", "bhts"}, mask, positions, {"distance", "ts"}}, "bhts", parts},
      {Slot::kHook, "output", "From the same and the heads' output o to the new o.", {x, q, k, v, {"o", "bthd"}, mask, positions}, "bthd", parts},
  };
  // clang-format on
}

}  // namespace

const std::vector<Point>& Points() {
  static const absl::NoDestructor<std::vector<Point>> kPoints(AllPoints());
  return *kPoints;
}

}  // namespace ablate::formula
