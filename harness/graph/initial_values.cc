#include "harness/graph/initial_values.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "harness/graph/code.h"
#include "harness/graph/op_code.h"

namespace ablate::graph {
namespace {

constexpr size_t kMaxListedBytes = 1 << 20;

std::string Listed(const ParameterStore::Entry& tensor) {
  Random random = Random(0).Fork(tensor.name);
  std::vector<double> values(tensor.shape.size());
  for (int64_t i = 0; i < std::ssize(values); ++i)
    values[i] = tensor.init.scale * tensor.init.draw(i, random);
  std::string code = TensorLiteral(tensor.shape, values);
  CHECK_SHAPES(code.size() <= kMaxListedBytes, "the first values of ", tensor.name,
               " are too many to list; give Init::Custom their form in PyTorch");
  return code;
}

std::string Drawn(const Init& init, const std::string& shape) {
  const std::string scale = Marked("scale", init.scale);
  if (init.kind == Init::Kind::kNormal) return absl::StrCat("torch.randn(", shape, ") * ", scale);
  if (init.kind == Init::Kind::kUniform)
    return absl::StrCat("(2 * torch.rand(", shape, ") - 1) * ", scale);
  if (init.kind == Init::Kind::kCustom) {
    const std::string drawn = Fill(init.in_torch, [&](std::string_view) { return shape; });
    return init.scale == 1 ? drawn : absl::StrCat("(", drawn, ") * ", scale);
  }
  if (init.scale == 0 || init.scale == 1)
    return absl::StrCat(init.scale == 0 ? "torch.zeros(" : "torch.ones(", shape, ")");
  return absl::StrCat("torch.ones(", shape, ") * ", scale);
}

std::string FirstValues(const Weight& weight) {
  const ParameterStore::Entry& tensor = *weight.entry;
  const bool transposed = weight.form == Weight::Form::kLinear;
  std::vector<std::string> sizes;
  sizes.reserve(tensor.shape.rank());
  for (int axis = 0; axis < tensor.shape.rank(); ++axis) {
    sizes.push_back(Marked(tensor.shape.rank() == 1 ? "width" : "size",
                           tensor.shape[transposed ? 1 - axis : axis]));
  }
  const Init& init = tensor.init;
  std::string values = init.kind == Init::Kind::kCustom && init.in_torch.empty()
                           ? Listed(tensor)
                           : Drawn(init, sizes.empty() ? "()" : absl::StrJoin(sizes, ", "));
  if (init.unit_axis == 0) return values;
  return absl::StrCat("F.normalize(", values,
                      ", dim=", transposed ? -3 - init.unit_axis : init.unit_axis, ")");
}

}  // namespace

std::string Declaration(const Weight& weight, const std::vector<Weight>& all) {
  const char* const maker = weight.form == Weight::Form::kLinear ? "linear("
                            : weight.entry->init.frozen          ? "nn.Buffer("
                                                                 : "nn.Parameter(";
  return absl::StrCat("self.", weight.attribute, " = ", maker, FirstValues(weight),
                      weight.bias < 0 ? "" : ", " + FirstValues(all[weight.bias]), ")\n");
}

}  // namespace ablate::graph
