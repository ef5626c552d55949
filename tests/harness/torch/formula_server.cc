// For random_formulas.py. Answers each line of JSON with one: given a `formula` and its `inputs`,
// the value and the gradients of a weighted sum of it; given a `suite`, its last row's model.py.

#include <cmath>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "harness/graph/torch_model.h"
#include "harness/ops/arithmetic.h"
#include "harness/tensor/arena.h"
#include "tests/variants/formula/support.h"

namespace ablate::formula {
namespace {

Json Described(const Shape& shape, const float* values) {
  Json sizes = Json::Array();
  for (int axis = 0; axis < shape.rank(); ++axis) sizes.Append(shape[axis]);
  return Json::Object{
      {"shape", sizes},
      {"values", Json::ArrayOf(std::vector<double>(values, values + shape.size()))}};
}

Tensor InputTensor(const Json& described) {
  Shape shape;
  for (const Json& size : *described["shape"].array())
    shape = shape.Appended(size.integer().value_or(0));
  std::vector<double> values;
  for (const Json& value : *described["values"].array())
    values.push_back(value.number().value_or(0));
  return Tensor::Leaf(Constant("input", shape, values));
}

Json Evaluate(const Json& request) try {
  Arena arena;
  Pass pass(arena, {.differentiate = true});
  PlainHost host;
  std::map<std::string, Tensor> inputs;
  for (const auto& [name, input] : *request["inputs"].object())
    host.values[name] = inputs[name] = InputTensor(input);
  host.values["width"] = Value::Whole(4);
  host.values["causal"] = Value::Truth(true);
  const absl::StatusOr<Formula> formula = host.Compile(*request["formula"].string());
  if (!formula.ok()) return Json::Object{{"error", formula.status().message()}};
  const Value result = formula->Run(host, {.max_size = 4096});
  if (result.As<Lazy>() == nullptr) return Json::Object{{"error", "it gives " + result.Describe()}};
  const Tensor value = result.As<Lazy>()->Evaluate();
  std::vector<double> weights(value.size());
  for (size_t i = 0; i < weights.size(); ++i) weights[i] = std::sin(1.0 + static_cast<double>(i));
  pass.Backward(Sum(value * Constant("weights", value.shape(), weights)));
  Json gradients = Json::Object();
  for (const auto& [name, input] : inputs)
    gradients.Set(name, Described(input.shape(), input.gradient().ForAdding()));
  return Json::Object{{"value", Described(value.shape(), value.data())},
                      {"is_number", result.IsNumber()},
                      {"gradients", gradients}};
} catch (const ShapeError& error) {
  return Json::Object{{"error", error.what()}};
}

Json Export(const std::string& suite) {
  const absl::StatusOr<ModelConfig> config = ModelOfSuite(suite);
  const auto model =
      config.ok() ? Model::Build(*config, {.vocabulary = 4, .max_length = 2}) : config.status();
  const auto written = model.ok() ? WriteTorchModel(**model, {}, "") : model.status();
  return written.ok() ? Json::Object{{"source", written->source}}
                      : Json::Object{{"error", written.status().message()}};
}

}  // namespace
}  // namespace ablate::formula

int main() {
  for (std::string line; std::getline(std::cin, line);) {
    const ablate::Json request = ablate::Json::Parse(line).value();
    const std::string* const suite = request["suite"].string();
    std::cout << (suite != nullptr ? ablate::formula::Export(*suite)
                                   : ablate::formula::Evaluate(request))
                     .Compact()
              << "\n"
              << std::flush;
  }
}
