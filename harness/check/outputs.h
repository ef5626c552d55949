#ifndef HARNESS_CHECK_OUTPUTS_H_
#define HARNESS_CHECK_OUTPUTS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace ablate::check {

// All that a model computes for one row, short of its padding.
struct Outputs {
  int64_t width = 0;
  std::vector<float> states;      // [positions, width]
  std::vector<float> losses;      // for each position; 0 where unscored
  std::vector<float> class_loss;  // in their place, if the row has one target
  std::vector<float> auxiliary;   // in training
  bool has_loss_ahead = false;    // which may depend on later targets, and so is not among them

  // What a decoder must know after `positions` tokens.
  Outputs Prefix(int64_t positions) const;

  bool Finite() const;

  bool operator==(const Outputs&) const = default;
};

// Tolerances, as shares of the largest value compared. Arrays of other shapes take other kernels,
// which round otherwise.
inline constexpr double kExact = 0;
inline constexpr double kRounding = 1e-3;

// The first place at which the two differ by more than `tolerance`.
std::optional<int64_t> FirstDifference(std::span<const float> a, std::span<const float> b,
                                       double tolerance);

// Names the first output that differs: "output 3", "the auxiliary loss".
std::optional<std::string> FirstDifference(const Outputs& a, const Outputs& b, double tolerance);

}  // namespace ablate::check

#endif  // HARNESS_CHECK_OUTPUTS_H_
