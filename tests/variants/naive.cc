#include "tests/variants/naive.h"

#include <algorithm>
#include <cmath>

#include "absl/log/check.h"
#include "base/random.h"

namespace ablate::naive {
namespace {

Matrix Zip(const Matrix& a, const Matrix& b, const std::function<double(double, double)>& join) {
  CHECK(a.rows == b.rows || a.rows == 1 || b.rows == 1) << a.rows << " and " << b.rows << " rows";
  CHECK(a.columns == b.columns || a.columns == 1 || b.columns == 1)
      << a.columns << " and " << b.columns << " columns";
  return Matrix::Of(std::max(a.rows, b.rows), std::max(a.columns, b.columns),
                    [&](int64_t i, int64_t j) {
                      return join(a(i % a.rows, j % a.columns), b(i % b.rows, j % b.columns));
                    });
}

Matrix RowMeans(const Matrix& x) { return RowSums(x) / static_cast<double>(x.columns); }

}  // namespace

Matrix Matrix::Of(int64_t rows, int64_t columns,
                  const std::function<double(int64_t, int64_t)>& entry) {
  Matrix result(rows, columns);
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t j = 0; j < columns; ++j) result(i, j) = entry(i, j);
  }
  return result;
}

Matrix Matrix::Gaussian(int64_t rows, int64_t columns, uint64_t seed) {
  Random random(seed);
  return Of(rows, columns, [&](int64_t, int64_t) { return static_cast<float>(random.Normal()); });
}

Matrix Matrix::Rows(int64_t begin, int64_t count) const {
  return Of(count, columns, [&](int64_t i, int64_t j) { return (*this)(begin + i, j); });
}

Matrix Matrix::Columns(int64_t begin, int64_t count) const {
  CHECK(begin >= 0 && begin + count <= columns);
  return Of(rows, count, [&](int64_t i, int64_t j) { return (*this)(i, begin + j); });
}

Matrix Matrix::Transposed() const {
  return Of(columns, rows, [&](int64_t i, int64_t j) { return (*this)(j, i); });
}

Matrix Matrix::Map(const std::function<double(double)>& function) const {
  return Of(rows, columns, [&](int64_t i, int64_t j) { return function((*this)(i, j)); });
}

Matrix operator+(const Matrix& a, const Matrix& b) { return Zip(a, b, std::plus()); }
Matrix operator-(const Matrix& a, const Matrix& b) { return Zip(a, b, std::minus()); }
Matrix operator*(const Matrix& a, const Matrix& b) { return Zip(a, b, std::multiplies()); }
Matrix operator/(const Matrix& a, const Matrix& b) { return Zip(a, b, std::divides()); }

Matrix Dot(const Matrix& a, const Matrix& b) {
  CHECK_EQ(a.columns, b.rows);
  return Matrix::Of(a.rows, b.columns, [&](int64_t i, int64_t j) {
    double sum = 0;
    for (int64_t k = 0; k < a.columns; ++k) sum += a(i, k) * b(k, j);
    return sum;
  });
}

Matrix Beside(const Matrix& a, const Matrix& b) {
  return Below(a.Transposed(), b.Transposed()).Transposed();
}

Matrix Below(const Matrix& a, const Matrix& b) {
  CHECK(a.values.empty() || a.columns == b.columns);
  return Matrix::Of(a.rows + b.rows, b.columns,
                    [&](int64_t i, int64_t j) { return i < a.rows ? a(i, j) : b(i - a.rows, j); });
}

Matrix RowSums(const Matrix& x) { return Dot(x, Matrix(x.columns, 1, 1)); }

Matrix Softmax(const Matrix& x) {
  const Matrix powers = x.Map([](double v) { return std::exp(v); });
  return powers / RowSums(powers);
}

Matrix RmsNorm(const Matrix& x, double epsilon) {
  return x / RowMeans(x * x).Map([=](double v) { return std::sqrt(v + epsilon); });
}

Matrix LayerNorm(const Matrix& x, double epsilon) { return RmsNorm(x - RowMeans(x), epsilon); }

Matrix Relu(const Matrix& x) {
  return x.Map([](double v) { return std::max(v, 0.0); });
}

Matrix Sigmoid(const Matrix& x) {
  return x.Map([](double v) { return 1 / (1 + std::exp(-v)); });
}

Matrix Tanh(const Matrix& x) {
  return x.Map([](double v) { return std::tanh(v); });
}

Matrix Log(const Matrix& x) {
  return x.Map([](double v) { return std::log(v); });
}

testing::AssertionResult Near(const Matrix& actual, const Matrix& expected, double tolerance) {
  if (actual.rows != expected.rows || actual.columns != expected.columns || actual.rows == 0) {
    return testing::AssertionFailure() << actual.rows << " x " << actual.columns << " for "
                                       << expected.rows << " x " << expected.columns;
  }
  double largest = 0;
  for (const double value : expected.values) largest = std::max(largest, std::abs(value));
  for (int64_t i = 0; i < std::ssize(actual.values); ++i) {
    if (std::isfinite(largest) &&
        std::abs(actual.values[i] - expected.values[i]) <= tolerance * largest) {
      continue;
    }
    return testing::AssertionFailure()
           << "row " << i / actual.columns << ", column " << i % actual.columns << " is "
           << actual.values[i] << ", not " << expected.values[i];
  }
  return testing::AssertionSuccess();
}

}  // namespace ablate::naive
