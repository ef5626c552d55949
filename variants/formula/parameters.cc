#include "variants/formula/parameters.h"

#include <algorithm>
#include <set>

#include "harness/ops/layout.h"
#include "variants/formula/trial.h"

namespace ablate::formula {
namespace {

// Some schemes start the matrix that writes to the stream, or attention's, differently.
Role RoleForInit(const std::string& name, const PointFormula& code, bool is_last) {
  if (code.point->slot == Slot::kFeedForward)
    return is_last ? Role::kFeedForwardOut : Role::kFeedForwardIn;
  if (code.point->slot != Slot::kMixer) return Role::kOther;
  if (is_last) return Role::kMixerOut;
  return name == "query"   ? Role::kQuery
         : name == "key"   ? Role::kKey
         : name == "value" ? Role::kValue
                           : Role::kOther;
}

Init InitOf(const Site& site, const ParameterDefinition& parameter, const Shape& shape, Role role,
            const Numbers& numbers) {
  using enum ParameterRole;
  if (parameter.init) {
    Init init = InitFrom(*parameter.init, numbers);
    if (shape.rank() < 2) return init;
    return init.As(init.kind == Init::Kind::kConstant && init.scale != 0 ? kGain : kHidden);
  }
  if (parameter.role == kGain || parameter.role == kBias)
    return Init::Constant(parameter.role == kGain ? 1 : 0);
  if (parameter.role == kEmbedding || parameter.role == kPosition)
    return site.MatrixInit(Role::kTable, shape[-1]);
  return site.MatrixInit(role, shape[-2]);
}

Formula::MatrixUses UsesOf(const Definition& definition, const PointFormula& code) {
  std::set<std::string> matrices;
  for (const ParameterDefinition& parameter : definition.parameters) {
    const ParameterRole role = parameter.role.value_or(ParameterRole::kHidden);
    if (parameter.shape.size() >= 2 && role == ParameterRole::kHidden) {
      matrices.insert(parameter.written.key);
    }
  }
  std::set<std::string> tensors;
  for (const Input& input : code.point->inputs) tensors.emplace(input.name);
  return code.formula.UsesOf(matrices, tensors);
}

}  // namespace

Tensor DeclaredParameter::AsWritten() const {
  return transposed ? SwapAxes(stored, -2, -1) : Tensor(stored);
}

void DeclareParameters(const Site& site, const Definition& definition, const PointFormula& code,
                       Parameters& declared) {
  const Numbers numbers = NumbersAt(site, definition);
  const Formula::MatrixUses uses = UsesOf(definition, code);
  for (const ParameterDefinition& parameter : definition.parameters) {
    const std::string& name = parameter.written.key;
    if (declared.contains(name) || std::ranges::count(code.formula.inputs(), name) == 0) continue;
    Shape shape = ShapeOfParameter(parameter, numbers);
    const bool transposed = uses.transposed.contains(name);
    if (transposed) shape = shape.With(-2, shape[-1]).With(-1, shape[-2]);
    const Role role = RoleForInit(name, code, uses.last.contains(name));
    Init init = InitOf(site, parameter, shape, role, numbers);
    for (const Formula& axis : parameter.shape) {
      if (std::ranges::count(axis.inputs(), "max_length") == 0) continue;
      site.PositionTableRows();
      init.role = ParameterRole::kPosition;
    }
    if (parameter.role) init.role = parameter.role;
    // Named as a Linear's is, a matrix starts as the baseline's of that name does.
    const std::string path = init.role == ParameterRole::kHidden ? name + ".weight" : name;
    declared[name] = {site.Declare(path, shape, init), transposed};
  }
}

}  // namespace ablate::formula
