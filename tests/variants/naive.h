#ifndef TESTS_VARIANTS_NAIVE_H_
#define TESTS_VARIANTS_NAIVE_H_

#include <cstdint>
#include <functional>
#include <vector>

#include "gtest/gtest.h"

// Slow, obvious arithmetic in doubles, in which tests state a component's formula.
namespace ablate::naive {

struct Matrix {
  Matrix() = default;
  Matrix(int64_t rows, int64_t columns, double value = 0)
      : rows(rows), columns(columns), values(rows * columns, value) {}
  Matrix(double number) : Matrix(1, 1, number) {}  // NOLINT(google-explicit-constructor)

  static Matrix Of(int64_t rows, int64_t columns,
                   const std::function<double(int64_t, int64_t)>& entry);

  // Standard normal numbers that a float holds exactly.
  static Matrix Gaussian(int64_t rows, int64_t columns, uint64_t seed = 0);

  double& operator()(int64_t row, int64_t column) { return values.at(row * columns + column); }
  double operator()(int64_t row, int64_t column) const { return values.at(row * columns + column); }

  Matrix Rows(int64_t begin, int64_t count = 1) const;
  Matrix Columns(int64_t begin, int64_t count = 1) const;
  Matrix Transposed() const;
  Matrix Map(const std::function<double(double)>& function) const;

  int64_t rows = 0;
  int64_t columns = 0;
  std::vector<double> values;
};

// Entry by entry. A single row, column or number repeats.
Matrix operator+(const Matrix& a, const Matrix& b);
Matrix operator-(const Matrix& a, const Matrix& b);
Matrix operator*(const Matrix& a, const Matrix& b);
Matrix operator/(const Matrix& a, const Matrix& b);

// The matrix product.
Matrix Dot(const Matrix& a, const Matrix& b);

// b's columns after a's, or b's rows after a's. `a` may be empty.
Matrix Beside(const Matrix& a, const Matrix& b);
Matrix Below(const Matrix& a, const Matrix& b);

// Along each row. The norms have no gain or bias.
Matrix RowSums(const Matrix& x);
Matrix Softmax(const Matrix& x);
Matrix RmsNorm(const Matrix& x, double epsilon = 1e-6);
Matrix LayerNorm(const Matrix& x, double epsilon = 1e-6);

Matrix Relu(const Matrix& x);
Matrix Sigmoid(const Matrix& x);
Matrix Tanh(const Matrix& x);
Matrix Log(const Matrix& x);

// Equal shapes, and no entry further from `expected` than `tolerance` times its largest entry.
testing::AssertionResult Near(const Matrix& actual, const Matrix& expected,
                              double tolerance = 2e-5);

}  // namespace ablate::naive

#endif  // TESTS_VARIANTS_NAIVE_H_
