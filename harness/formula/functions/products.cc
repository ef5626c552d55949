#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "harness/formula/call.h"
#include "harness/ops/arithmetic.h"
#include "harness/ops/matmul.h"
#include "harness/ops/restride.h"

namespace ablate::formula {
namespace {

// A vector counts as one row on the left and as one column on the right.
Value Product(Call& c) {
  const Tensor a = c.Input(0);
  const Tensor b = c.Input(1);
  const int a_rank = a.shape().rank();
  const int b_rank = b.shape().rank();
  if (a_rank == 0 || b_rank == 0 || a.dim(-1) != b.dim(b_rank == 1 ? -1 : -2)) {
    c.Fail("shapes ", a.shape(), " and ", b.shape(), " do not fit");
  }
  c.WorksAlong(a.dim(-1));
  if (b_rank == 1) return MatMul(a, b.Reshaped({b.size(), 1})).Reshaped(a.shape().Without(-1));
  if (b_rank == 2) return MatMul(a, b);
  if (a_rank > 1) return BatchMatMul(a, b);
  return BatchMatMul(a.Reshaped({1, a.size()}), b).Reshaped(b.shape().Without(-2));
}

Value Linear(Call& c) {
  const Tensor x = c.Input(0);
  c.WorksAlong(x.dim(-1));
  const Tensor y = MatMulTransposed(x, c.Input(1));
  return c.Has(2) ? y + c.Input(2) : y;
}

// A tensor of einsum, with a letter for each axis.
struct Labelled {
  Tensor tensor;
  std::string letters;

  bool Has(char letter) const { return absl::StrContains(letters, letter); }

  Labelled SummedTo(std::string_view kept) const {
    Labelled sum = *this;
    for (int axis = static_cast<int>(letters.size()) - 1; axis >= 0; --axis) {
      if (absl::StrContains(kept, letters[axis])) continue;
      sum.tensor = Sum(sum.tensor, axis).Reshaped(sum.tensor.shape().Without(axis));
      sum.letters.erase(axis, 1);
    }
    return sum;
  }

  Tensor InOrder(std::string_view wanted) const {
    std::vector<int> order;
    for (const char letter : wanted) order.push_back(static_cast<int>(letters.find(letter)));
    return Permute(tensor, order);
  }
};

using LetterSizes = std::map<char, int64_t>;

Shape ShapeFor(std::string_view letters, const LetterSizes& sizes) {
  Shape shape;
  for (const char letter : letters) shape = shape.Appended(sizes.at(letter));
  return shape;
}

// One batched product, which sums over the shared letters that are not `needed` later.
Labelled Contract(const Labelled& first, const Labelled& second, const std::string& needed,
                  const LetterSizes& sizes) {
  const Labelled a = first.SummedTo(needed + second.letters);
  const Labelled b = second.SummedTo(needed + first.letters);
  std::string batch;
  std::string rows;
  std::string inner;
  std::string columns;
  for (const char letter : a.letters) {
    (!b.Has(letter) ? rows : absl::StrContains(needed, letter) ? batch : inner) += letter;
  }
  for (const char letter : b.letters) {
    if (!a.Has(letter)) columns += letter;
  }
  const auto size = [&](const std::string& letters) { return ShapeFor(letters, sizes).size(); };
  const Tensor left =
      a.InOrder(batch + rows + inner).Reshaped({size(batch), size(rows), size(inner)});
  const Tensor right =
      b.InOrder(batch + inner + columns).Reshaped({size(batch), size(inner), size(columns)});
  const Tensor product = batch.empty() ? MatMul(left, right.Reshaped(right.shape().Without(0)))
                                       : BatchMatMul(left, right);
  const std::string letters = batch + rows + columns;
  return {product.Reshaped(ShapeFor(letters, sizes)), letters};
}

// "..." becomes digits, one for each of the `dotted` axes, counted from the last.
std::string Letters(const Call& c, std::string_view written, size_t dotted) {
  const std::string named = absl::StrReplaceAll(written, {{"...", ""}});
  const bool repeats =
      std::ranges::any_of(named, [&](char x) { return std::ranges::count(named, x) > 1; });
  if (repeats || !std::ranges::all_of(named, absl::ascii_isalpha) ||
      written.size() > named.size() + 3) {
    c.Fail("'", written, "' must be distinct letters, and at most one '...'");
  }
  return absl::StrReplaceAll(written, {{"...", std::string_view("543210").substr(6 - dotted)}});
}

Value Einsum(Call& c) {
  const std::string equation = absl::StrReplaceAll(c.Text(0), {{" ", ""}});
  const std::vector<std::string_view> sides = absl::StrSplit(equation, "->");
  const std::vector<std::string_view> terms = absl::StrSplit(sides[0], ',');
  if (sides.size() != 2 || terms.size() != c.Items(1).size()) {
    c.Fail("'", equation, "' must name the axes of ", c.Items(1).size(),
           " tensors, then '->' and the result's");
  }
  std::vector<Labelled> operands;
  LetterSizes sizes;
  size_t most_dotted = 0;
  for (size_t i = 0; i < terms.size(); ++i) {
    const Tensor x = c.Input(c.Items(1)[i], 1);
    const size_t rank = x.shape().rank();
    const size_t dotted = rank - std::min(rank, Letters(c, terms[i], 0).size());
    const std::string letters = Letters(c, terms[i], dotted);
    if (letters.size() != rank) c.Fail("'", terms[i], "' does not fit ", x.shape());
    most_dotted = std::max(most_dotted, dotted);
    for (int axis = 0; axis < x.shape().rank(); ++axis) {
      const int64_t size = sizes.emplace(letters[axis], x.dim(axis)).first->second;
      if (size != x.dim(axis))
        c.Fail("'", terms[i], "' is ", x.shape(), ", but its axis ", axis, " was ", size,
               " before");
    }
    operands.push_back({x, letters});
  }
  const std::string result = Letters(c, sides[1], most_dotted);
  for (const char letter : result) {
    if (!sizes.contains(letter)) c.Fail("no tensor has the result's axis '", letter, "'");
  }
  for (const auto& [letter, size] : sizes) {
    if (!absl::StrContains(result, letter)) c.WorksAlong(size);
  }
  Labelled product = operands[0];
  for (size_t i = 1; i < operands.size(); ++i) {
    std::string needed = result;
    for (size_t later = i + 1; later < operands.size(); ++later) needed += operands[later].letters;
    product = Contract(product, operands[i], needed, sizes);
    c.CheckSize(product.tensor.shape());
  }
  return product.SummedTo(result).InOrder(result);
}

Value Outer(Call& c) {
  const Tensor a = c.Input(0);
  const Tensor b = c.Input(1);
  if (a.shape().rank() != 1 || b.shape().rank() != 1)
    c.Fail(a.shape(), " and ", b.shape(), " must be vectors");
  return Lazy(a.Reshaped({a.size(), 1})) * Lazy(b);
}

}  // namespace

std::vector<Builtin> ProductFunctions() {
  return {
      {"matmul|bmm(a, b)", "a @ b. A parameter is [in, out]", Product},
      {"linear(x, weight, bias=None)", "x @ weight.T + bias, for a weight [out, in]", Linear},
      {"einsum(equation, *operands)",
       "Sums of products, with '->' and the result's axes written out", Einsum},
      {"outer(a, b)", "a[:, None] * b", Outer},
  };
}

}  // namespace ablate::formula
