#include "harness/ops/matmul.h"

#include <array>

#include "harness/kernels/arithmetic.h"
#include "harness/kernels/bf16.h"
#include "harness/kernels/matmul.h"
#include "harness/kernels/product_mode.h"
#include "harness/ops/strided.h"
#include "harness/tensor/graph.h"
#include "harness/tensor/op.h"

namespace ablate {
namespace {

using kernels::Matrix;
using kernels::Product;
using Kernel = void (*)(const Product&);

// Given dc for c = a · b: da = dc · bᵀ and db = aᵀ · dc, each in its input's own layout.
void PassBack(Kernel multiply, const Product& p, const Matrix& dc, kernels::Destination da,
              kernels::Destination db) {
  multiply(p.a.transposed ? Product{p.k, p.m, p.n, p.b, dc.Transposed(), da}
                          : Product{p.m, p.k, p.n, dc, p.b.Transposed(), da});
  multiply(p.b.transposed ? Product{p.n, p.k, p.m, dc.Transposed(), p.a, db}
                          : Product{p.k, p.n, p.m, p.a.Transposed(), dc, db});
}

// An operand of several products. Under native bf16 it is converted once, and lets its floats go.
class Operand {
 public:
  Operand(const Array<float>& x, bool transposed) : matrix_{x.data(), x.dim(-1), transposed} {
    const kernels::ProductMode& mode = kernels::ProductMode::Current();
    if (!mode.native_bf16() || mode.streaming_threads > 0 || x.data() == nullptr) {
      kept_ = x;
      return;
    }
    matrix_.data = nullptr;
    matrix_.bf16 = mode.ConvertedWeights(x.data());
    if (matrix_.bf16 != nullptr) return;
    matrix_.stride += matrix_.stride % 2;
    kept_ = Array<float>::Empty({x.shape().rows() * matrix_.stride / 2});
    auto* const converted = reinterpret_cast<kernels::Bf16*>(kept_.data());
    kernels::ConvertRowsToBf16(x.data(), x.dim(-1), x.shape().rows(), x.dim(-1), converted);
    matrix_.bf16 = converted;
  }

  const Matrix& matrix() const { return matrix_; }

 private:
  Matrix matrix_;
  Array<float> kept_;
};

Tensor Project(const Tensor& x, const Tensor& w, bool transposed, const Tensor& bias) {
  CHECK_SHAPES(w.shape().rank() == 2 && x.dim(-1) == w.dim(transposed ? 1 : 0), "matmul of ",
               x.shape(), " and ", w.shape());
  const Shape shape = x.shape().With(-1, w.dim(transposed ? 0 : 1));
  CHECK_SHAPES(!bias || bias.size() == shape[-1], "bias ", bias.shape(), " for ", shape);
  const Op op("matmul", 2.0 * shape.size() * x.dim(-1));
  const Tensor y = Tensor::Empty(shape);
  const std::array operands = {Operand(x, false), Operand(w, transposed)};
  const Product product = {shape.rows(),         shape[-1],  x.dim(-1), operands[0].matrix(),
                           operands[1].matrix(), {y.data()}, shape[-1], bias.data()};
  if (op.computes()) kernels::MatMul(product);
  return op.Result(y, {x, w, bias},
                   [=, kept = operands, dx = x.gradient(), dw = w.gradient(),
                    dbias = bias.gradient()](const float* dy) {
                     const Operand dc(Array<float>::Borrowed(shape, dy), false);
                     const kernels::Destination to_x = dx.ForWriting();  // first, in case x is w
                     PassBack(kernels::MatMul, product, dc.matrix(), to_x, dw.ForWriting());
                     if (dbias) kernels::SumRows(dy, product.m, product.n, dbias.ForAdding());
                   });
}

Shape Leading(const Tensor& x) { return x.shape().Without(-1).Without(-1); }

// Where x's matrix number `index` of the broadcast `leading` axes starts.
int64_t MatrixAt(const Tensor& x, const Shape& leading, int64_t index) {
  int64_t at = 0;
  int64_t step = x.dim(-2) * x.dim(-1);
  for (int back = 1; back + 2 <= x.shape().rank(); index /= leading[-back++]) {
    const int64_t size = x.dim(-back - 2);
    at += index % size * step;  // `size` is 1 or the leading axis's own
    step *= size;
  }
  return at;
}

// A broadcast input's matrices are each written more than once.
kernels::Destination ForMatrices(const Tensor& x, const Shape& leading) {
  if (Leading(x).size() == leading.size()) return x.gradient().ForWriting();
  return {x.gradient().ForAdding(), true};
}

}  // namespace

Tensor MatMul(const Tensor& x, const Tensor& w, const Tensor& bias) {
  if (IsRecording()) return Record("matmul", [&] { return MatMul(x, w, bias); }, x, w, bias);
  return Project(x, w, false, bias);
}

Tensor MatMulTransposed(const Tensor& x, const Tensor& w) {
  if (IsRecording())
    return Record("matmul_transposed", [&] { return MatMulTransposed(x, w); }, x, w);
  return Project(x, w, true, {});
}

Tensor BatchMatMul(const Tensor& a, const Tensor& b, Transposes transposes) {
  if (IsRecording()) {
    return Record(
        "batch_matmul", [&] { return BatchMatMul(a, b, transposes); }, a, b, transposes.a,
        transposes.b);
  }
  const int64_t m = a.dim(transposes.a ? -1 : -2);
  const int64_t k = a.dim(transposes.a ? -2 : -1);
  const int64_t n = b.dim(transposes.b ? -2 : -1);
  CHECK_SHAPES(k == b.dim(transposes.b ? -1 : -2), "matmul of ", a.shape(), " and ", b.shape());
  const Shape leading = strided::Broadcast(Leading(a), Leading(b), "the leading axes of matmul");
  const Op op("batch_matmul", 2.0 * leading.size() * m * n * k);
  const auto product = [=](int64_t i, float* c) {
    return Product{m,
                   n,
                   k,
                   {a.data() + MatrixAt(a, leading, i), a.dim(-1), transposes.a},
                   {b.data() + MatrixAt(b, leading, i), b.dim(-1), transposes.b},
                   {c}};
  };
  const Tensor y = Tensor::Filled(leading.Appended(m).Appended(n), [&](std::span<float> c) {
    for (int64_t i = 0; i < leading.size(); ++i) kernels::MatMulOnce(product(i, &c[i * m * n]));
  });
  return op.Result(y, {a, b}, [=](const float* dy) {
    const kernels::Destination da = ForMatrices(a, leading);
    const kernels::Destination db = ForMatrices(b, leading);
    for (int64_t i = 0; i < leading.size(); ++i) {
      const auto matrix = [&](kernels::Destination all, const Tensor& x) {
        if (all.data != nullptr) all.data += MatrixAt(x, leading, i);
        return all;
      };
      PassBack(kernels::MatMulOnce, product(i, nullptr), {dy + i * m * n, n}, matrix(da, a),
               matrix(db, b));
    }
  });
}

}  // namespace ablate
