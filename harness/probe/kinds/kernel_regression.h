#ifndef HARNESS_PROBE_KINDS_KERNEL_REGRESSION_H_
#define HARNESS_PROBE_KINDS_KERNEL_REGRESSION_H_

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"

namespace ablate {

// The posterior mean of a Gaussian process, K(test, train) (K(train, train) + noise · I)⁻¹ y, where
// K is the inner product of features. Matrices are row-major.
class KernelRegression {
 public:
  KernelRegression(int64_t train_points, int64_t test_points);
  ~KernelRegression();

  // More features of every point: [train_points, count] and [test_points, count].
  void AddFeatures(std::span<const float> train, std::span<const float> test);

  // Ends the features. The noise is `ridge` times the mean of K(x, x).
  absl::Status Factorize(double ridge);

  // [test_points, outputs], from the first `points` training points and their targets
  // [points, outputs].
  std::vector<float> Predict(int64_t points, std::span<const float> targets) const;

 private:
  struct Matrices;
  std::unique_ptr<Matrices> matrices_;
};

}  // namespace ablate

#endif  // HARNESS_PROBE_KINDS_KERNEL_REGRESSION_H_
