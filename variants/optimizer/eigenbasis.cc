#include "variants/optimizer/eigenbasis.h"

#include <eigen3/Eigen/Eigenvalues>
#include <eigen3/Eigen/QR>

// Eigen's matrices are stored by column, so its columns are our rows. Each function works on a
// copy, whose alignment, and with it the order of every sum, is always the same.
namespace ablate {

void ToEigenvectors(float* matrix, int64_t size) {
  Eigen::Map<Eigen::MatrixXf> stored(matrix, size, size);
  const Eigen::MatrixXf copy = stored;
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXf> solver(copy);
  stored = solver.eigenvectors().rowwise().reverse();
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
