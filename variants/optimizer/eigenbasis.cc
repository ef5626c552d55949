#include "variants/optimizer/eigenbasis.h"

#include <eigen3/Eigen/Eigenvalues>
#include <eigen3/Eigen/QR>

// Eigen's matrices are stored by column, so its columns are our rows. Each function works on a
// copy, whose alignment, and with it the order of every sum, is always the same.
namespace ablate {

constexpr double kNegligible = 1e-5;  // of the largest eigenvalue

void ToEigenvectors(float* matrix, int64_t size) {
  Eigen::Map<Eigen::MatrixXf> stored(matrix, size, size);
  const Eigen::MatrixXd copy = stored.cast<double>();
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(copy);
  const Eigen::ArrayXd values = solver.eigenvalues().reverse();
  stored = solver.eigenvectors().rowwise().reverse().cast<float>();
  // Any basis of the null space will do. Round-off would choose it; QR's completion is repeatable.
  stored.rightCols((values <= kNegligible * values[0]).count()).setZero();
  Orthonormalize(matrix, size);
}

void Orthonormalize(float* matrix, int64_t size) {
  Eigen::Map<Eigen::MatrixXf> stored(matrix, size, size);
  Eigen::MatrixXf copy = stored;
  if (const float largest = copy.cwiseAbs().maxCoeff(); largest > 0) {
    copy /= largest;  // lest its squares underflow
  }
  copy = Eigen::HouseholderQR<Eigen::MatrixXf>(copy).householderQ();
  stored = copy;
}

}  // namespace ablate
