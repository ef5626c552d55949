#include "harness/probe/kinds/kernel_regression.h"

#include <eigen3/Eigen/Cholesky>

namespace ablate {
namespace {

using Eigen::MatrixXd;
using RowMajor = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

MatrixXd ToMatrix(std::span<const float> values, int64_t rows) {
  return Eigen::Map<const RowMajor>(values.data(), rows, std::ssize(values) / rows).cast<double>();
}

}  // namespace

struct KernelRegression::Matrices {
  MatrixXd train;  // its lower triangle: the kernel, and then its Cholesky factor
  MatrixXd cross;  // [test, train]
};

KernelRegression::KernelRegression(int64_t train_points, int64_t test_points)
    : matrices_(std::make_unique<Matrices>(MatrixXd::Zero(train_points, train_points),
                                           MatrixXd::Zero(test_points, train_points))) {}

KernelRegression::~KernelRegression() = default;

void KernelRegression::AddFeatures(std::span<const float> train, std::span<const float> test) {
  const MatrixXd features = ToMatrix(train, matrices_->train.rows());
  matrices_->train.selfadjointView<Eigen::Lower>().rankUpdate(features);
  matrices_->cross.noalias() += ToMatrix(test, matrices_->cross.rows()) * features.transpose();
}

absl::Status KernelRegression::Factorize(double ridge) {
  MatrixXd& kernel = matrices_->train;
  kernel.diagonal().array() += ridge * kernel.diagonal().mean();
  if (Eigen::LLT<Eigen::Ref<MatrixXd>>(kernel).info() == Eigen::Success) return absl::OkStatus();
  return absl::OutOfRangeError("the kernel is singular; raise its ridge");
}

// The factor of a leading block is the factor's leading block, so one serves every size.
std::vector<float> KernelRegression::Predict(int64_t points, std::span<const float> targets) const {
  const auto factor = matrices_->train.topLeftCorner(points, points).triangularView<Eigen::Lower>();
  MatrixXd weights = ToMatrix(targets, points);
  factor.solveInPlace(weights);
  factor.transpose().solveInPlace(weights);
  const MatrixXd means = matrices_->cross.leftCols(points) * weights;
  const RowMajor result = means.cast<float>();
  return {result.data(), result.data() + result.size()};
}

}  // namespace ablate
