#include "tests/variants/component_fixture.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/json.h"
#include "harness/config/yaml.h"
#include "harness/model/model.h"
#include "harness/variant/variants.h"

namespace ablate {

using naive::Matrix;

ModelConfig SmallConfig(std::string_view variant, std::string_view model) {
  absl::StatusOr<Node> given = ParseYaml(model, "model");
  CHECK_OK(given);
  for (const auto& [key, size] : {std::pair("width", 12), std::pair("ffn_width", 18)}) {
    if (given->Find(key) == nullptr) given->Set(key, Node::Int(size));
  }
  absl::StatusOr<ModelConfig> config = ResolveVariant(variant, ToJson(*given).Compact());
  CHECK_OK(config);
  return *std::move(config);
}

absl::Status BuildStatus(std::string_view variant, std::string_view model, const TaskShape& task) {
  return Model::Build(SmallConfig(variant, model), task).status();
}

ComponentFixture::ComponentFixture(std::string_view variant, std::string_view model,
                                   const TaskShape& task)
    : blueprint_{.config = SmallConfig(variant, model), .task = task}, pass_(arena_, {}) {
  blueprint_.initializer = root().Make<Initializer>("init");
  blueprint_.embedding = root().Make<Embedding>("embedding");
  blueprint_.position = MakeAt<Position>(root(), "position");
}

void ComponentFixture::Randomize() {
  CHECK_OK(blueprint_.status);
  blueprint_.parameters.Initialize(Random(0));
  for (const ParameterStore::Entry& entry : parameters().entries()) {
    Random random = Random(1).Fork(entry.name);
    const double mean = entry.init.kind == Init::Kind::kConstant ? entry.init.scale : 0;
    for (float& value : parameters().values(entry)) value = mean + 0.3 * random.Normal();
  }
  parameters().Bind();
}

const ParameterStore::Entry* ComponentFixture::Find(std::string_view name) const {
  const auto found = std::ranges::find(parameters().entries(), name, &ParameterStore::Entry::name);
  return found == parameters().entries().end() ? nullptr : &*found;
}

Matrix ComponentFixture::Weights(std::string_view name) const {
  const ParameterStore::Entry* entry = Find(name);
  CHECK(entry != nullptr) << "no parameter " << name << " among "
                          << absl::StrJoin(parameters().entries(), ", ",
                                           [](std::string* out, const auto& other) {
                                             out->append(other.name);
                                           });
  return ToMatrix(Tensor::Borrowed(entry->shape, parameters().values(*entry).data()));
}

Matrix ComponentFixture::Affine(std::string_view path, const Matrix& x) const {
  const std::string bias = absl::StrCat(path, ".bias");
  return Dot(x, Weights(absl::StrCat(path, ".weight"))) + (Find(bias) ? Weights(bias) : 0.0);
}

Matrix ComponentFixture::Normed(std::string_view path, const Matrix& x) const {
  const std::string bias = absl::StrCat(path, ".bias");
  return LayerNorm(x) * Weights(absl::StrCat(path, ".gain")) + (Find(bias) ? Weights(bias) : 0.0);
}

States ComponentFixture::Padded(const std::vector<Matrix>& sequences) {
  const int64_t length = std::ranges::max(sequences, {}, &Matrix::rows).rows;
  const int64_t width = sequences[0].columns;
  Matrix all;
  std::vector<int32_t> lengths;
  for (const Matrix& sequence : sequences) {
    all = Below(Below(all, sequence), Matrix(length - sequence.rows, width, 7));
    lengths.push_back(sequence.rows);
  }
  const int64_t batch = std::ssize(sequences);
  return {ToTensor(all).Reshaped({batch, length, width}), ToIndices({batch}, lengths)};
}

std::vector<Matrix> ComponentFixture::Unpadded(const States& states) {
  const Matrix all = ToMatrix(states.values);
  std::vector<Matrix> sequences;
  for (const int32_t length : states.lengths.values()) {
    sequences.push_back(all.Rows(std::ssize(sequences) * states.values.dim(1), length));
  }
  return sequences;
}

Tensor ComponentFixture::ToTensor(const Matrix& x) {
  return Tensor::Filled({x.rows, x.columns},
                        [&](std::span<float> y) { std::ranges::copy(x.values, y.begin()); });
}

Indices ComponentFixture::ToIndices(const Shape& shape, const std::vector<int32_t>& values) {
  CHECK_EQ(shape.size(), std::ssize(values));
  return Indices::Filled(shape,
                         [&](std::span<int32_t> y) { std::ranges::copy(values, y.begin()); });
}

Matrix ComponentFixture::ToMatrix(const Tensor& x) {
  const int64_t columns = x.shape().rank() == 0 ? 1 : x.dim(-1);
  Matrix result(x.size() / columns, columns);
  std::ranges::copy(x.values(), result.values.begin());
  return result;
}

}  // namespace ablate
