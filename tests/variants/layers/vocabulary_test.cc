// Embeddings and outputs.

#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <vector>

#include "tests/variants/component_fixture.h"

namespace ablate {
namespace {

using naive::Matrix;

// Both ends of each default cluster of 23 tokens.
const std::vector<int32_t> kIds = {0, 22, 5, 6, 11, 12, 22};
constexpr int64_t kCount = 7;

Matrix Hidden() { return Matrix::Gaussian(kCount, 12); }

// A whole table, multiplied out if it is factorized.
Matrix Table(const ComponentFixture& f, const std::string& name) {
  Matrix rows = f.Weights("embedding." + name);
  if (rows.columns == 12) return rows;
  return Dot(rows, f.Weights("embedding." + name + "_projection").Transposed());
}

void ExpectTables(ComponentFixture& f, const Matrix& encoder, const Matrix& decoder,
                  const Matrix& output) {
  const Embedding& embedding = *f.root().embedding();
  for (const Side side : {Side::kEncoder, Side::kDecoder}) {
    Matrix rows;
    for (const int32_t id : kIds) {
      rows = Below(rows, (side == Side::kEncoder ? encoder : decoder).Rows(id) * std::sqrt(12));
    }
    EXPECT_TRUE(Near(f.ToMatrix(embedding.Forward(f.ToIndices({1, kCount}, kIds), side)), rows));
  }
  EXPECT_TRUE(
      Near(f.ToMatrix(embedding.Logits(f.ToTensor(Hidden()))), Dot(Hidden(), output.Transposed())));
}

TEST(Table, TiesAndFactorizesWhatEachVariantSays) {
  struct Case {
    std::string variant, encoder, output;
    int64_t rank;
  };
  for (const Case& c :
       {Case{"vanilla", "table", "table", 12}, Case{"tied_inputs", "table", "output_table", 12},
        Case{"tied_decoder", "encoder_table", "table", 12},
        Case{"untied_embeddings", "encoder_table", "output_table", 12},
        Case{"factorized_embedding", "table", "output_table", 2},
        Case{"factorized_shared_embedding", "table", "table", 2}}) {
    SCOPED_TRACE(c.variant);
    ComponentFixture f(c.variant, "{architecture: encoder_decoder}");
    EXPECT_EQ(f.Weights("embedding.table").columns, c.rank);
    ExpectTables(f, Table(f, c.encoder), Table(f, "table"), Table(f, c.output));
  }
}

TEST(Table, UntyingInputsNeedsTwo) {
  EXPECT_TRUE(absl::IsFailedPrecondition(BuildStatus("tied_decoder")));
  EXPECT_TRUE(BuildStatus("untied_embeddings").ok());
}

TEST(AdaptiveEmbedding, IsItsClustersTablesInOrder) {
  ComponentFixture f("adaptive_input");
  EXPECT_EQ(f.Weights("embedding.cluster_1").values.size(), 6 * 6);
  EXPECT_EQ(f.Weights("embedding.cluster_2").values.size(), 11 * 3);
  const Matrix all =
      Below(Below(Table(f, "cluster_0"), Table(f, "cluster_1")), Table(f, "cluster_2"));
  ExpectTables(f, all, all, all);
}

TEST(AdaptiveEmbedding, ClustersThatCannotWorkAreRefused) {
  for (const char* model :
       {"{embedding: {kind: adaptive, cutoffs: [9, 3]}}",
        "{embedding: {kind: adaptive, cutoffs: [9, 1e30]}}",
        "{embedding: {kind: adaptive, cutoffs: 9}, output: adaptive}", "{output: adaptive}"}) {
    EXPECT_TRUE(absl::IsInvalidArgument(BuildStatus("vanilla", model))) << model;
  }
  EXPECT_TRUE(absl::IsFailedPrecondition(
      BuildStatus("adaptive_softmax", "{}", {.vocabulary = 2, .max_length = 8})));
}

// Expects the scores, and the training loss, of the distribution `p`. Gives the losses.
Losses ExpectDistribution(const Part<Output>& output, const Matrix& p) {
  using F = ComponentFixture;
  const Tensor h = F::ToTensor(Hidden());
  EXPECT_TRUE(Near(Log(Softmax(F::ToMatrix(output->Scores(h)))), Log(p)));
  const Losses losses = output->Loss(h, F::ToIndices({kCount, 1}, kIds));
  EXPECT_TRUE(Near(F::ToMatrix(losses.task), Matrix::Of(kCount, 1, [&](int64_t i, int64_t) {
                     return -std::log(p(i, kIds[i]));
                   })));
  const Tensor unscored = output->Loss(h, F::ToIndices({kCount, 1}, std::vector(kCount, -1))).task;
  EXPECT_TRUE(std::isfinite(Sum(unscored).data()[0]));
  return losses;
}

TEST(SoftmaxOutput, WithASoftCapAndItsPenalty) {
  ComponentFixture f("vanilla", "{output: {soft_cap: 1.5}}");
  const auto output = f.MakeAt<Output>(f.root(), "output");
  const Matrix logits = Tanh(Dot(Hidden(), Table(f, "table").Transposed()) / 1.5) * 1.5;
  const Losses losses = ExpectDistribution(output, Softmax(logits));
  const Matrix log_total = (logits - Log(Softmax(logits))).Columns(0);
  EXPECT_TRUE(Near(f.ToMatrix(losses.penalty), log_total * log_total * 1e-4));
}

TEST(AdaptiveSoftmax, MultipliesAClustersProbabilityByTheTokensInIt) {
  for (const char* variant : {"adaptive_softmax", "adaptive_softmax_no_projection"}) {
    SCOPED_TRACE(variant);
    ComponentFixture f(variant);
    const auto output = f.MakeAt<Output>(f.root(), "output");
    const auto softmax = [](const Matrix& table) {
      return Softmax(Dot(Hidden(), table.Transposed()));
    };
    const Matrix head = softmax(Below(Table(f, "cluster_0"), f.Weights("output.clusters")));
    ExpectDistribution(
        output, Beside(Beside(head.Columns(0, 6), head.Columns(6) * softmax(Table(f, "cluster_1"))),
                       head.Columns(7) * softmax(Table(f, "cluster_2"))));
  }
}

TEST(Mixture, MixesProbabilities) {
  ComponentFixture f("vanilla", "{output: {kind: mixture, gain: 1.5}}");
  const auto output = f.MakeAt<Output>(f.root(), "output");
  const Matrix prior = Softmax(f.Affine("output.prior", Hidden()));
  const Matrix contexts = Tanh(f.Affine("output.contexts", Hidden())) * 1.5;
  Matrix p = 0.0;
  for (int64_t c = 0; c < prior.columns; ++c) {
    p = p + prior.Columns(c) *
                Softmax(Dot(contexts.Columns(12 * c, 12), Table(f, "table").Transposed()));
  }
  ExpectDistribution(output, p);
}

}  // namespace
}  // namespace ablate
