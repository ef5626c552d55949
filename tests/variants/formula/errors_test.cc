#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "harness/model/component.h"
#include "harness/model/model.h"
#include "tests/variants/component_fixture.h"
#include "tests/variants/formula/support.h"

namespace ablate::formula {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

// From reading the suite or from building its model.
std::string ErrorOf(std::string_view lines) {
  const absl::StatusOr<ModelConfig> model = ModelOfSuite(lines);
  const absl::Status status =
      model.ok() ? Model::Build(*model, kSmallTask).status() : model.status();
  EXPECT_TRUE(absl::IsInvalidArgument(status)) << status;
  return std::string(status.message());
}

// The formula starts in column 5 of line 6.
std::string ErrorIn(std::string_view forward, std::string_view slot = "feed_forward") {
  return ErrorOf(absl::StrCat(
      "model:\n ", slot, ":\n  kind: formula\n  parameters: {w: [width, 9]}\n  forward: |\n    ",
      forward, "\n#"));
}

TEST(Errors, ShowTheLineWithACaret) {
  EXPECT_EQ(ErrorIn("h = x @ w  # ünïcode\n    é = h; return sigmod(é)"),
            "s.yaml:7:19: unknown function 'sigmod'; did you mean 'sigmoid'? `ablate list ops` "
            "names them all\n"
            "    é = h; return sigmod(é)\n"
            "                  ^");
  EXPECT_EQ(
      ErrorIn("(x @ w) @ w"),
      "s.yaml:6:13: matmul: shapes [3, 7, 9] and [64, 9] do not fit, with batch 3 and length 7\n"
      "    (x @ w) @ w\n"
      "            ^");
}

TEST(Errors, FindTheColumnInEachStyleOfYaml) {
  const auto place = [](std::string_view forward) {
    const std::string error =
        ErrorOf(absl::StrCat("model:\n norm:\n  kind: formula\n  forward: ", forward));
    return error.substr(0, error.find(": "));
  };
  EXPECT_EQ(place("x * y"), "s.yaml:4:16");
  EXPECT_EQ(place("'x * float(''inf'') * y'"), "s.yaml:4:34");
  EXPECT_EQ(place("&y \"x * y\""), "s.yaml:4:20");
  EXPECT_EQ(place("x *\n    x * y"), "s.yaml:5:9");
  EXPECT_EQ(place(">- # y\n\n    x *\n    y"), "s.yaml:7:5");
  EXPECT_EQ(place("|\r\n    h = x\r\n    h * y\r\n"), "s.yaml:6:9");
}

TEST(Errors, NameThePlaceAndTheCause) {
  for (const auto& [forward, column, cause] :
       std::vector<std::tuple<std::string, int, std::string>>{
           {"x @ w +", 12, "expected a value, but found the end of the line"},
           {"2x @ w", 6, "expected an operator, but found 'x'"},
           {"x ^ w", 7, "a power is written **"},
           {"x · w", 7, "found '·'"},
           {"sin(x @ w", 8, "this bracket never closes"},
           {"x @ w]", 10, "matches no open bracket"},
           {"x if w else x", 7, "a formula has no 'if'"},
           {"for i in w: x", 5, "a formula has no 'for'"},
           {"import os", 5, "a formula has no 'import'"},
           {"open('w') + w", 5, "unknown function 'open'"},
           {"w.__class__", 7, "unknown attribute"},
           {"0 < x < w", 11, "comparisons do not chain"},
           {"h = x @ w", 5, "end it with `return h`"},
           {"x @ w\n    + x", 5, "only the last line may give the result"},
           {"x[0] = w", 10, "only a plain name can be assigned to"},
           {"x @ w * widht", 13, "did you mean 'width'?"},
           {"w(x)", 5, "a matrix is applied as x @ w"},
           {"w.mean(-1, keepdm=True)", 7, "did you mean 'keepdim'?"},
           {"softmax(w)", 5, "softmax(x, dim) needs 'dim'"},
           {"sin(x, w)", 5, "too many arguments"},
           {"w.sum(0, dim=1)", 7, "is given 'dim' twice"},
           {"w.sum(dim=0, True)", 18, "follows one by keyword"},
           {"w.relu", 7, "it needs brackets"},
           {"branch(x @ w)", 5, "the feed_forward's formula cannot call branch"},
           {"x + x @ w", 7, "add: shapes [3, 7, 64] and [3, 7, 9] do not broadcast"},
           {"cat([x, w])", 5, "concat of [3, 7, 64] and [64, 9]"},
           {"w.view(5, 5)", 7, "cannot reshape [64, 9] to [5, 5]"},
           {"w.sum(2)", 7, "no axis 2 in [64, 9]"},
           {"w[64]", 6, "no place 64 among 64"},
           {"w[3:3]", 6, "is empty"},
           {"w.chunk(2.5)", 7, "must be a whole number"},
           {"a, b = w.chunk(3); a", 5, "cannot unpack a tuple of 3 into 2 names"},
           {"max(w, 0) * x", 15, "maximum(a, b) works on each number"},
           {"w * (1 / 0)", 12, "division by zero"},
           {"x @ w", 7, "the result must be a tensor [3, 7, 64], but is a tensor [3, 7, 9]"},
           {"w; x.view(batch, 7, width)", 5, "only the last line"},
           {"h = w; x.view(batch, 7, width)", 14, "with batch 3 and length 48"},
           {"x * norm(x @ x.mT).mean() * w[0, 0]", 31,
            "must not follow from the batch or the length"}}) {
    EXPECT_THAT(ErrorIn(forward),
                AllOf(StartsWith(absl::StrCat("s.yaml:6:", column, ": ")), HasSubstr(cause)));
  }
  EXPECT_THAT(ErrorIn("x * w[0, 0]", "residual"), HasSubstr("a residual must call branch"));
  EXPECT_THAT(
      ErrorIn("h = x[:, None] * w[0, 0]; scaled_dot_product_attention(h, h, h)[:, 0]", "mixer"),
      HasSubstr("is_causal=causal"));
}

TEST(Errors, WherePyTorchWouldMeanSomethingElse) {
  EXPECT_THAT(ErrorIn("x * (positions & 1)[:, None] + w.sum()"), HasSubstr("take truth values"));
  EXPECT_THAT(ErrorIn("x * torch.linalg.norm(w, 2)"), HasSubstr("matrix norm"));
  EXPECT_THAT(ErrorIn("self.layer_norm(x) * w.sum()"), HasSubstr("would be a module"));
  EXPECT_THAT(ErrorIn("x * ((w > 0) + (w > 1)).sum()"), HasSubstr("the sum of two truth values"));
  EXPECT_THAT(ErrorIn("x * w[w > 0].sum()"), HasSubstr("truth values as an index"));
  EXPECT_THAT(ErrorIn("h = x * w.sum(); g = h; g += 1; h"), HasSubstr("would change 'h' too"));
  EXPECT_THAT(ErrorIn("x * w.sum() * max(1, 2, 3)"), HasSubstr("two values at a time"));
}

TEST(Errors, InDeclarations) {
  for (const auto& [options, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "a formula needs `forward`"},
           {"foward: x", "did you mean 'forward'?"},
           {"forward: x - x.mean(-1, keepdim=True)", "put the formula in quotes"},
           {"forward: [x, 1]", "put it in quotes"},
           {"forward: h = x return h", "only after a '|'"},
           {"forward: x, parameters: {a: [2, 2]}", "'a' is declared, but no formula uses it"},
           {"forward: a * x, parameters: {a: [width]}", "needs an init"},
           {"forward: a * x, parameters: {a: 1.5}", "write 'a' as [rows, columns]"},
           {"forward: a * x, parameters: {a: [width / 3, 2]}", "// rounds down"},
           {"forward: a * x, parameters: {a: [length, 2]}", "unknown name 'length'"},
           {"forward: a * x, parameters: {a: {shape: [1], init: normal(1)}}", "needs 'std'"},
           {"forward: a * x, parameters: {a: {shape: [1], init: log(0)}}",
            "an init is a finite number"},
           {"forward: a * x, parameters: {a: {shape: [1], init: 1, role: gian}}",
            "did you mean 'gain'?"},
           {"forward: x, parameters: {x: [2, 2]}", "the name 'x' is taken"},
           {"forward: a * x, constants: {a: big}", "must be a finite number"},
           {"forward: beta * x, constants: {beta: 1}, betta: 2", "did you mean 'beta'?"}}) {
    EXPECT_THAT(ErrorOf(absl::StrCat("model: {norm: {kind: formula, ", options, "}}")),
                AllOf(StartsWith("s.yaml:1"), HasSubstr(cause)));
  }
}

TEST(Limits, AreRefusedByName) {
  std::string chain = "w[0, 0]";
  while (chain.size() < kMaxFormulaBytes - 10) chain += "+-x";
  const ModelConfig longest = SmallConfig(
      "vanilla",
      absl::StrCat("{norm: {kind: formula, parameters: {w: [2, 2]}, forward: '", chain, "'}}"));
  EXPECT_TRUE(Model::Build(longest, kSmallTask).ok());
  EXPECT_THAT(ErrorIn(chain + chain), HasSubstr("at most 8192 bytes"));
  EXPECT_THAT(ErrorIn(std::string(33, '(') + "w" + std::string(33, ')')),
              HasSubstr("at most 32 deep"));
  EXPECT_THAT(ErrorIn("x + ones(1e5, 1e5).sum() * w[0, 0]"),
              HasSubstr("the limit is 268435456 numbers"));
  EXPECT_THAT(ErrorIn("x + ones(2e9, 2e9, 2e9).sum() * w[0, 0]"), HasSubstr("cannot add an axis"));
  EXPECT_THAT(ErrorIn("w[None, None, None, None, None]"), HasSubstr("cannot add an axis"));
  EXPECT_THAT(ErrorIn("w.flatten().unbind()"), HasSubstr("at most 256 pieces"));
  EXPECT_THAT(ErrorOf("model: {norm: {kind: formula, parameters: {w: [1e5, 1e5]}, forward: w}}"),
              HasSubstr("at most 6 axes and 268435456 numbers"));
}

class Misshapen final : public FeedForward {
 public:
  Misshapen(const Site& site, const Options&) : up_(site / "up", 5, 5) {}
  Tensor Forward(const Tensor& x, Context&) const override { return up_(x); }

 private:
  Linear up_;
};

const bool kRegistered = Register<Misshapen>({.name = "misshapen"});

TEST(Errors, OfShapeInCppAreStatusesToo) {
  EXPECT_EQ(ErrorOf("model: {feed_forward: misshapen}"),
            "in the feed_forward: matmul of [2, 48, 64] and [5, 5]");
}

// As a user who had written one before the built-in kind came.
const bool kTakesTheName = Register<Misshapen>({.name = "shared_experts", .summary = "mine"});

TEST(Registry, AUsersComponentKeepsItsName) {
  EXPECT_EQ(FindComponentKind(Slot::kFeedForward, "shared_experts")->summary, "mine");
}

}  // namespace
}  // namespace ablate::formula
