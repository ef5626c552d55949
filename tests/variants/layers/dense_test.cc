// Activations, dense feed-forwards, norms, residuals and initialisations.

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <map>
#include <numbers>
#include <string>

#include "harness/model/model.h"
#include "tests/variants/component_fixture.h"

namespace ablate {
namespace {

using naive::Matrix;
using Formula = std::function<double(double)>;

double Logistic(double x) { return 1 / (1 + std::exp(-x)); }
double Relu(double x) { return x > 0 ? x : 0; }
double Swish(double x) { return x * Logistic(x); }
double Gelu(double x) {
  return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
}

Matrix Input() { return Matrix::Gaussian(7, 12) * 2.0; }

TEST(Dense, WithEachActivation) {
  const std::map<std::string, Formula> formulas = {
      {"vanilla", Relu},
      {"gelu", Gelu},
      {"nanogpt", [](double x) { return x / 2 * std::erfc(-x / std::numbers::sqrt2); }},
      {"swish", Swish},
      {"elu", [](double x) { return x > 0 ? x : std::expm1(x); }},
      {"selu", [](double x) { return 1.05070098 * (x > 0 ? x : 1.67326324 * std::expm1(x)); }},
      {"sigmoid", Logistic},
      {"softplus", [](double x) { return std::log1p(std::exp(x)); }},
      {"squared_relu", [](double x) { return Relu(x) * Relu(x); }}};
  for (const auto& [variant, formula] : formulas) {
    ComponentFixture f(variant);
    const auto dense = f.Make<FeedForward>("f");
    const Matrix hidden = f.Affine("decoder.0.f.up", Input()).Map(formula);
    EXPECT_TRUE(Near(f.Run(dense, Input()), f.Affine("decoder.0.f.down", hidden))) << variant;
  }
}

TEST(Gated, WithEachActivationAtTwoThirdsOfTheWidth) {
  const std::map<std::string, Formula> formulas = {{"glu", Logistic},
                                                   {"geglu", Gelu},
                                                   {"reglu", Relu},
                                                   {"swiglu", Swish},
                                                   {"liglu", [](double x) { return x; }}};
  for (const auto& [variant, formula] : formulas) {
    ComponentFixture f(variant);
    const auto gated = f.Make<FeedForward>("f");
    const Matrix hidden =
        f.Affine("decoder.0.f.gate", Input()).Map(formula) * f.Affine("decoder.0.f.up", Input());
    EXPECT_EQ(hidden.columns, 12);
    EXPECT_TRUE(Near(f.Run(gated, Input()), f.Affine("decoder.0.f.down", hidden))) << variant;
  }
}

TEST(Dense, FixupShiftsTheHiddenLayerAndHasNoBiases) {
  ComponentFixture f("fixup");
  const auto dense = f.Make<FeedForward>("f");
  const Matrix hidden =
      Relu(Dot(Input(), f.Weights("decoder.0.f.up.weight"))) + f.Weights("decoder.0.f.shift");
  EXPECT_TRUE(Near(f.Run(dense, Input()), Dot(hidden, f.Weights("decoder.0.f.down.weight"))));
}

TEST(Shift, AlsoScalesAtAnEncodersEnd) {
  ComponentFixture f("fixup", "{architecture: encoder}");
  const auto norm = f.MakeAt<Norm>(f.root().InStack(Side::kEncoder), "n");
  EXPECT_TRUE(Near(f.ToMatrix(norm(f.ToTensor(Input()))),
                   Input() * f.Weights("encoder.n.scale") + f.Weights("encoder.n.shift")));
}

// Expects `variant`'s residual around a branch that is tanh to give `formula`.
void ExpectResidual(std::string_view variant, std::string_view model,
                    const std::function<Matrix(const ComponentFixture&, const Matrix&)>& formula,
                    Side side = Side::kDecoder) {
  ComponentFixture f(variant, model);
  const auto residual = f.MakeAt<Residual>(f.root().InStack(side).InLayer(0), "r");
  Context context;
  const auto branch = [](const Tensor& x) { return Apply(Function::kTanh, x); };
  EXPECT_TRUE(Near(f.ToMatrix(residual(f.ToTensor(Input()), branch, context)), formula(f, Input())))
      << variant << " on " << model;
}

const std::string kAt = "decoder.0.r.";

TEST(Residual, WithTheNormFirst) {
  ExpectResidual("vanilla", "{}", [](const auto& f, const Matrix& x) {
    return x + Tanh(f.Normed(kAt + "norm", x));
  });
  ExpectResidual("rmsnorm", "{}", [](const auto& f, const Matrix& x) {
    return x + Tanh(RmsNorm(x) * f.Weights(kAt + "norm.gain"));
  });
  ExpectResidual("dyt", "{}", [](const auto& f, const Matrix& x) {
    return x + Tanh(Tanh(x * f.Weights(kAt + "norm.alpha")) * f.Weights(kAt + "norm.gain") +
                    f.Weights(kAt + "norm.bias"));
  });
  ExpectResidual("sandwich_norm", "{}", [](const auto& f, const Matrix& x) {
    return x + f.Normed(kAt + "norm_after", Tanh(f.Normed(kAt + "norm", x)));
  });
}

TEST(Residual, WithATrainedScale) {
  ExpectResidual("rezero", "{}", [](const auto& f, const Matrix& x) {
    return x + f.Weights(kAt + "alpha") * Tanh(x);
  });
  ExpectResidual("rezero_layernorm", "{}", [](const auto& f, const Matrix& x) {
    return x + f.Weights(kAt + "alpha") * Tanh(f.Normed(kAt + "norm", x));
  });
  ExpectResidual("rezero_rmsnorm", "{}", [](const auto& f, const Matrix& x) {
    return x + f.Weights(kAt + "alpha") * Tanh(RmsNorm(x) * f.Weights(kAt + "norm.gain"));
  });
  ExpectResidual("fixup", "{}", [](const auto& f, const Matrix& x) {
    return x + f.Weights(kAt + "alpha") * Tanh(x + f.Weights(kAt + "norm.shift"));
  });
}

TEST(Residual, WithTheNormLast) {
  const auto scaled_by = [](double alpha, const std::string& at = kAt) {
    return
        [=](const auto& f, const Matrix& x) { return f.Normed(at + "norm", x * alpha + Tanh(x)); };
  };
  const std::string paired = "{layers: 6, architecture: encoder_decoder}";
  ExpectResidual("post_norm", "{}", scaled_by(1));
  ExpectResidual("deepnorm", "{layers: 8}", scaled_by(2));
  ExpectResidual("deepnorm", paired, scaled_by(std::pow(18, 0.25)));
  ExpectResidual("deepnorm", paired,
                 scaled_by(0.81 * std::pow(std::pow(6, 4) * 6, 1.0 / 16), "encoder.0.r."),
                 Side::kEncoder);
}

TEST(Residual, WithARecurrentGate) {
  ExpectResidual("vanilla", "{residual: recurrent_gate}", [](const auto& f, const Matrix& x) {
    const Matrix u = f.Normed(kAt + "norm", x);
    const Matrix g = f.Normed(kAt + "branch_norm", Tanh(u));
    const Matrix z = Sigmoid(f.Affine(kAt + "update", Beside(u, g)));
    const Matrix r = Sigmoid(f.Affine(kAt + "reset", Beside(u, g)));
    const Matrix c =
        Sigmoid(f.Affine(kAt + "candidate", Beside(f.Normed(kAt + "reset_norm", r * x), g)));
    return x + (1.0 - z) * Tanh(u) + z * c;
  });
}

// Expects each named parameter's initial deviation, or its constant.
void ExpectScales(std::string_view variant, std::string_view model,
                  std::map<std::string, double> scales) {
  const auto built = Model::Build(SmallConfig(variant, model), kSmallTask);
  ASSERT_TRUE(built.ok()) << built.status();
  for (const ParameterStore::Entry& entry : (*built)->parameters().entries()) {
    if (const auto scale = scales.extract(entry.name)) {
      EXPECT_NEAR(entry.init.scale, scale.mapped(), 1e-12) << variant << ": " << entry.name;
    }
  }
  EXPECT_TRUE(scales.empty()) << variant << " lacks " << scales.begin()->first;
}

TEST(Init, FollowsEachPaper) {
  const double plain = 1 / std::sqrt(12);
  ExpectScales("rezero", "{}", {{"decoder.1.mixer.residual.alpha", 0}});
  ExpectScales("fixup", "{layers: 4}",
               {{"decoder.1.mixer.residual.alpha", 1},
                {"decoder.1.mixer.out.weight", 0},
                {"decoder.1.feed_forward.down.weight", 0},
                {"decoder.1.mixer.value.weight", plain},
                {"decoder.1.feed_forward.up.weight", plain / 2}});
  ExpectScales("fixup", "{architecture: encoder_decoder}",
               {{"encoder.0.feed_forward.up.weight", plain / std::sqrt(5)}});
  ExpectScales("deepnorm", "{}",
               {{"decoder.0.mixer.query.weight", plain},
                {"decoder.0.mixer.value.weight", plain / 2},
                {"decoder.0.mixer.out.weight", plain / 2},
                {"decoder.0.feed_forward.up.weight", plain / 2}});
  ExpectScales("deepnorm", "{architecture: encoder_decoder}",
               {{"encoder.0.mixer.value.weight", plain * 0.87 * std::pow(32, -1.0 / 16)},
                {"decoder.0.cross_attention.value.weight", plain * std::pow(24, -0.25)}});
}

TEST(Init, Gpt2sDeviationGrowsOnlyBelowTheWidthsThatItsAuthorsTrained) {
  const auto expect = [](std::string_view variant, std::string_view model, double deviation) {
    ExpectScales(variant, model,
                 {{"embedding.table", deviation},
                  {"decoder.0.mixer.query.weight", deviation},
                  {"decoder.0.mixer.out.weight", deviation / 2}});
  };
  expect("gpt2", "{width: 1024}", 0.02);
  expect("gpt2", "{width: 768}", 0.02);
  expect("gpt2", "{width: 48}", 0.08);
  expect("nanogpt", "{width: 128}", 0.02);
  expect("nanogpt", "{width: 48}", 0.08);
  expect("vanilla", "{width: 32, init: gpt2}", 0.02);
  expect("vanilla", "{width: 32, init: {kind: gpt2, narrowest: 768, deviation: 0.03}}", 0.03);
}

TEST(Init, ZeroScalesOnZeroSublayersAreRefused) {
  EXPECT_TRUE(absl::IsInvalidArgument(BuildStatus("rezero", "{init: fixup}")));
}

TEST(Depth, TradesKeepTheParametersAtTheDefaultSize) {
  const auto count = [](std::string_view variant) -> double {
    return (*Model::Build(SmallConfig(variant, "{width: 64, ffn_width: 256}"), kSmallTask))
        ->parameters()
        .count();
  };
  for (const char* variant : {"deeper_2x", "deeper_1_5x", "shallower_1_5x", "shallower_2x"}) {
    EXPECT_NE(SmallConfig(variant).layers, 2) << variant;
    EXPECT_NEAR(count(variant) / count("vanilla"), 1, 0.05) << variant;
  }
}

}  // namespace
}  // namespace ablate
