// Random expression trees, written out in random ways. BUILD.bazel gives the seed.

#include <gtest/gtest.h>

#include <cmath>

#include "harness/tensor/arena.h"
#include "harness/tensor/pass.h"
#include "rapidcheck.h"
#include "tests/variants/formula/support.h"

namespace ablate::formula {
namespace {

size_t Draw(size_t bound) { return *rc::gen::resize(100, rc::gen::inRange<size_t>(0, bound)); }

constexpr double kX = 0.75;
constexpr int kSum = 1;
constexpr int kProduct = 2;
constexpr int kNegation = 3;
constexpr int kPower = 4;
constexpr int kAtom = 5;

// One tree with all its brackets, and again with only those that Python needs.
struct Expression {
  std::string full, bare;
  int precedence = kAtom;
  double value = 0;
  double size = 0;  // a bound on how far rounding in its parts may move it, over ε

  std::string Within(int least) const { return precedence >= least ? bare : "(" + bare + ")"; }
};

std::string Gap() { return std::string(Draw(3), ' '); }

Expression AnyExpression(int depth) {
  if (depth == 0 || Draw(6) == 0) {
    if (Draw(2) == 0) return {"x", "x", kAtom, kX, kX};
    const int n = 1 + Draw(3);
    const std::vector<std::string> spellings = {absl::StrCat(n, ".0"), absl::StrCat(n, "."),
                                                absl::StrCat(n, "0e-1")};
    if (Draw(2) == 0) return {absl::StrCat(n), absl::StrCat(n), kAtom, 1.0 * n, 1.0 * n};
    return {spellings[0], spellings[Draw(3)], kAtom, 1.0 * n, 1.0 * n};
  }
  const Expression a = AnyExpression(depth - 1);
  const size_t form = Draw(7);
  if (form == 0)
    return {"neg(" + a.full + ")", "-" + Gap() + a.Within(kNegation), kNegation, -a.value, a.size};
  if (form == 1) {
    const std::vector<std::string> calls = {"torch.tanh(" + a.bare + ",)",
                                            "(" + a.bare + ").tanh( )",
                                            "F.tanh(x=\n" + a.bare + " # why\n)"};
    return {"tanh(" + a.full + ")", calls[Draw(3)], kAtom, std::tanh(a.value), a.size + 1};
  }
  if (form == 2)
    return {"pow(" + a.full + ",2)", a.Within(kAtom) + Gap() + "**2", kPower, a.value * a.value,
            3 * a.size * a.size};
  const Expression b = AnyExpression(depth - 1);
  const auto infix = [&](const std::string& symbol, int precedence, double value, double size) {
    return Expression{"(" + a.full + ")" + symbol + "(" + b.full + ")",
                      a.Within(precedence) + Gap() + symbol + Gap() + b.Within(precedence + 1),
                      precedence, value, size};
  };
  if (form == 3) return infix("+", kSum, a.value + b.value, 2 * (a.size + b.size));
  if (form == 4) return infix("-", kSum, a.value - b.value, 2 * (a.size + b.size));
  if (form == 5 || std::abs(b.value) < 0.1)
    return infix("*", kProduct, a.value * b.value, 3 * a.size * b.size);
  return infix("/", kProduct, a.value / b.value, 3 * a.size * b.size / (b.value * b.value));
}

TEST(Parser, ReadsAnySpellingOfATreeAsThatTree) {
  EXPECT_TRUE(rc::check([] {
    const Expression expression = AnyExpression(5);
    Arena arena;
    const Pass pass(arena, {});
    PlainHost host;
    host.values["x"] = kX;
    const absl::StatusOr<Formula> bare = host.Compile(expression.bare);
    RC_LOG() << expression.bare << "\n" << bare.status();
    RC_ASSERT(bare.ok());
    RC_ASSERT(bare->Meaning() == host.Compile(expression.full).value().Meaning());
    RC_ASSERT(std::abs(bare->Run(host).As<Lazy>()->number().value_or(NAN) - expression.value) <=
              1e-15 * expression.size);
    host.values["x"] = Lazy(kX).Evaluate();
    RC_ASSERT(std::abs(*bare->Run(host).As<Lazy>()->Evaluate().data() - expression.value) <=
              3e-7 * expression.size);
  }));
}

TEST(Parser, RunsOrRefusesAnySequenceOfTokens) {
  const std::vector<std::string> tokens = {
      "x",   "x",    "x",      "1",       "-1",   "2",      "(",  ")",  "[", "]", ",",    ":",
      "=",   "h",    "\n",     "return ", ".",    "+",      "*",  "**", "@", "<", "None", "...",
      "'a'", "sum(", ".view(", "cat(",    "dim=", ".shape", ".T", " ",  "#", "\\"};
  int ran = 0;
  EXPECT_TRUE(rc::check([&] {
    Arena arena;
    const Pass pass(arena, {});
    PlainHost host;
    host.values["x"] =
        Tensor::Filled({2, 2}, [](std::span<float> x) { std::ranges::fill(x, 1.0F); });
    for (int attempt = 0; attempt < 20; ++attempt) {
      std::string text;
      for (size_t count = 1 + Draw(7); count > 0; --count) text += tokens[Draw(tokens.size())];
      const absl::StatusOr<Formula> formula = host.Compile(text);
      RC_ASSERT(formula.ok() || absl::IsInvalidArgument(formula.status()));
      try {
        if (formula.ok() && !formula->Run(host).Describe().empty()) ++ran;
      } catch (const ShapeError& error) {
        RC_ASSERT(!std::string_view(error.what()).empty());
      }
    }
  }));
  EXPECT_GT(ran, 100);
}

}  // namespace
}  // namespace ablate::formula
