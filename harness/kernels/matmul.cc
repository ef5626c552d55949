#include "harness/kernels/matmul.h"

#include <oneapi/dnnl/dnnl.hpp>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string_view>

#include "absl/log/check.h"
#include "harness/kernels/arithmetic.h"
#include "harness/kernels/bf16.h"
#include "harness/kernels/packed_matmul.h"
#include "harness/kernels/paired_matmul.h"
#include "harness/kernels/panel_matmul.h"
#include "harness/kernels/platform.h"
#include "harness/kernels/product_mode.h"
#include "harness/kernels/streamed_matmul.h"

namespace ablate::kernels {
namespace {

// The primitive reads b in place, which is fastest while b fits the second-level cache. Beyond
// that, and for a few rows, sgemm is as fast or faster.
constexpr int64_t kMaxInPlace = 1 << 17;
constexpr int64_t kMinRows = 32;

// Up to this size of b, a call of sgemm costs more than its better kernel saves.
constexpr int64_t kMaxInPanels = 1 << 13;

// Up to so many weights, our packed product is as fast as oneDNN's or faster.
constexpr int64_t kMaxPacked = 1 << 18;

// Each holds compiled code and a scratchpad. A step at one length needs about twenty.
constexpr size_t kMaxPrimitives = 128;

bool PrefersPacking(const Product& p) {
  static const bool kHasAvx = InstructionSet().starts_with("AVX");
  const int64_t weights = p.n * (p.a.transposed ? p.m : p.k);
  return kHasAvx && std::min(p.m, p.n) >= kMinRows && p.k > 0 && weights <= kMaxPacked;
}

// Without AMX, our own bf16 product is faster than oneDNN's, which packs both operands each time.
bool PrefersPairs(const Product& p) {
  static const bool kHasTiles =
      (dnnl_get_effective_cpu_isa() & dnnl_cpu_isa_avx512_core_amx) == dnnl_cpu_isa_avx512_core_amx;
  const bool rows_are_pairs =
      p.a.stride % 2 == 0 && reinterpret_cast<uintptr_t>(p.a.bf16) % sizeof(float) == 0;
  return !kHasTiles && p.k > 0 && (p.a.transposed || rows_are_pairs);
}

bool PrefersPrimitive(const Product& p) {
  if (p.a.transposed) return p.m * p.n <= kMaxInPlace && p.m * p.n > kMaxInPlace / 4;
  return p.m >= kMinRows && p.k * p.n <= kMaxInPlace;
}

const dnnl::engine& Engine() {
  static const auto* const kEngine = [] {
    dnnl::set_primitive_cache_capacity(0);  // it would keep alive what `primitives` lets go
    return new dnnl::engine(dnnl::engine::kind::cpu, 0);
  }();
  return *kEngine;
}

dnnl::memory::desc Describe(int64_t rows, int64_t columns, const Matrix& matrix) {
  using Dims = dnnl::memory::dims;
  return {{rows, columns},
          matrix.bf16 != nullptr ? dnnl::memory::data_type::bf16 : dnnl::memory::data_type::f32,
          matrix.transposed ? Dims{1, matrix.stride} : Dims{matrix.stride, 1}};
}

void* Handle(const Matrix& matrix) {
  return const_cast<void*>(matrix.bf16 != nullptr ? static_cast<const void*>(matrix.bf16)
                                                  : matrix.data);
}

dnnl::matmul::primitive_desc Describe(const Product& p) {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  attributes.set_fpmath_mode(dnnl::fpmath_mode::strict);  // whatever the environment says
  if (p.c.accumulate) {
    dnnl::post_ops sum;
    sum.append_sum();
    attributes.set_post_ops(sum);
  }
  return {Engine(), Describe(p.m, p.k, p.a), Describe(p.k, p.n, p.b),
          Describe(p.m, p.n, {p.c.data, p.c_stride}), attributes};
}

// A compiled product with its memory handles, for one thread.
class Primitive {
 public:
  explicit Primitive(const dnnl::matmul::primitive_desc& description)
      : implementation_(description.impl_info_str()),
        matmul_(description),
        stream_(Engine()),
        a_(description.src_desc(), Engine(), nullptr),
        b_(description.weights_desc(), Engine(), nullptr),
        c_(description.dst_desc(), Engine(), nullptr),
        scratch_(description.scratchpad_desc(), Engine()) {}

  void Run(const Product& p) const {
    a_.set_data_handle(Handle(p.a));
    b_.set_data_handle(Handle(p.b));
    c_.set_data_handle(p.c.data);
    const std::array<dnnl_exec_arg_t, 4> arguments = {{{DNNL_ARG_SRC, a_.get()},
                                                       {DNNL_ARG_WEIGHTS, b_.get()},
                                                       {DNNL_ARG_DST, c_.get()},
                                                       {DNNL_ARG_SCRATCHPAD, scratch_.get()}}};
    CHECK_EQ(
        dnnl_primitive_execute(matmul_.get(), stream_.get(), arguments.size(), arguments.data()),
        dnnl_success);
  }

  const std::string& implementation() const { return implementation_; }

 private:
  std::string implementation_;
  dnnl::matmul matmul_;
  dnnl::stream stream_;
  dnnl::memory a_, b_, c_, scratch_;
};

struct CachedPrimitive {
  std::optional<Primitive> primitive;  // empty where sgemm beats oneDNN's reference code
  int64_t last_use = 0;
};

thread_local std::map<std::array<int64_t, 10>, CachedPrimitive> primitives;
thread_local int64_t uses = 0;

const std::optional<Primitive>& FindPrimitive(const Product& p) {
  const auto [entry, is_new] =
      primitives.try_emplace({p.m, p.n, p.k, p.a.stride, p.b.stride, p.c_stride, p.a.transposed,
                              p.b.transposed, p.c.accumulate, p.a.bf16 != nullptr});
  entry->second.last_use = ++uses;
  if (!is_new) return entry->second.primitive;
  if (primitives.size() > kMaxPrimitives) {
    primitives.erase(std::ranges::min_element(
        primitives, {}, [](const auto& other) { return other.second.last_use; }));
  }
  const dnnl::matmul::primitive_desc description = Describe(p);
  if (p.a.bf16 != nullptr || !std::string_view(description.impl_info_str()).starts_with("ref")) {
    entry->second.primitive.emplace(description);
  }
  return entry->second.primitive;
}

Matrix Rounded(Matrix matrix, int64_t rows, int64_t columns, std::vector<float>& copy) {
  if (matrix.transposed) std::swap(rows, columns);
  copy.resize(std::max<size_t>(copy.size(), rows * columns));
  for (int64_t row = 0; row < rows; ++row) {
    RoundToBf16(matrix.data + row * matrix.stride, columns, copy.data() + row * columns);
  }
  return {copy.data(), columns, matrix.transposed};
}

Matrix Converted(Matrix matrix, int64_t rows, int64_t columns, std::vector<Bf16>& copy) {
  if (matrix.bf16 != nullptr) return matrix;
  if (matrix.transposed) std::swap(rows, columns);
  const int64_t stride = columns + columns % 2;
  copy.resize(std::max<size_t>(copy.size(), rows * stride));
  ConvertRowsToBf16(matrix.data, matrix.stride, rows, columns, copy.data());
  return {nullptr, stride, matrix.transposed, copy.data()};
}

void MultiplyInBf16(Product p) {
  thread_local std::vector<Bf16> a;
  thread_local std::vector<Bf16> b;
  p.a = Converted(p.a, p.m, p.k, a);
  p.b = Converted(p.b, p.k, p.n, b);
  PrefersPairs(p) ? PairedMatMul(p) : FindPrimitive(p)->Run(p);
}

// A product of two bf16 is exact in fp32, so rounding the operands is all that bf16 changes. The
// results are good until the thread's next call.
Product WithRoundedRows(Product p) {
  thread_local std::vector<float> a;
  if (ProductMode::Current().rounds()) p.a = Rounded(p.a, p.m, p.k, a);
  return p;
}

Product InCurrentPrecision(Product p) {
  thread_local std::vector<float> b;
  if (ProductMode::Current().rounds()) p.b = Rounded(p.b, p.k, p.n, b);
  return WithRoundedRows(p);
}

void Sgemm(const Product& product) {
  const auto& [m, n, k, a, b, c, c_stride, bias] = product;
  CHECK_EQ(dnnl_sgemm(a.transposed ? 'T' : 'N', b.transposed ? 'T' : 'N', m, n, k, 1, a.data,
                      a.stride, b.data, b.stride, c.accumulate ? 1 : 0, c.data, c_stride),
           dnnl_success)
      << "matmul " << m << " x " << k << " x " << n;
}

void MultiplyInFp32(const Product& p) {
  if (PrefersPrimitive(p)) {
    if (const auto& primitive = FindPrimitive(p)) return primitive->Run(p);
  }
  Sgemm(p);
}

}  // namespace

void MatMul(const Product& product) {
  if (product.c.data == nullptr) return;
  const ProductMode& mode = ProductMode::Current();
  if (mode.streaming_threads > 0 && product.m <= kMaxStreamedRows && !product.a.transposed) {
    StreamedMatMul(WithRoundedRows(product), mode.streaming_threads);
  } else if (mode.native_bf16()) {
    MultiplyInBf16(product);
  } else if (PrefersPacking(product)) {
    return PackedMatMul(InCurrentPrecision(product));  // which adds the bias itself
  } else {
    MultiplyInFp32(InCurrentPrecision(product));
  }
  if (product.bias == nullptr) return;
  const Plane c = {product.c.data, product.c_stride};
  Add({product.m, product.n, c, {const_cast<float*>(product.bias)}, c});
}

void MatMulOnce(const Product& product) {
  if (product.c.data == nullptr) return;
  if (ProductMode::Current().native_bf16() || product.k * product.n <= kMaxInPanels) {
    return PanelMatMul(product);
  }
  (PrefersPacking(product) ? PackedMatMul : Sgemm)(InCurrentPrecision(product));
}

std::vector<std::string> MatMulImplementations() {
  std::vector<std::string> names;
  for (const auto& [key, cached] : primitives) {
    if (cached.primitive) names.push_back(cached.primitive->implementation());
  }
  return names;
}

}  // namespace ablate::kernels
