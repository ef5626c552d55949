#include "variants/formula/parameters.h"

#include <algorithm>

#include "variants/formula/trial.h"

namespace ablate::formula {
namespace {

// Some schemes start the matrix that writes to the stream, or attention's, differently.
Role RoleForInit(const std::string& name, const PointFormula& code) {
  const bool is_last = name == code.formula.LastMatrix();
  if (code.point->slot == Slot::kFeedForward)
    return is_last ? Role::kFeedForwardOut : Role::kFeedForwardIn;
  if (code.point->slot != Slot::kMixer) return Role::kOther;
  if (is_last) return Role::kMixerOut;
  return name == "query"   ? Role::kQuery
         : name == "key"   ? Role::kKey
         : name == "value" ? Role::kValue
                           : Role::kOther;
}

Init InitOf(const Site& site, const ParameterDefinition& parameter, const Shape& shape,
            const PointFormula& code, const Numbers& numbers) {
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
  return site.MatrixInit(RoleForInit(parameter.written.key, code), shape[-2]);
}

}  // namespace

void DeclareParameters(const Site& site, const Definition& definition, const PointFormula& code,
                       Parameters& declared) {
  const Numbers numbers = NumbersAt(site, definition);
  for (const ParameterDefinition& parameter : definition.parameters) {
    const std::string& name = parameter.written.key;
    if (declared.contains(name) || std::ranges::count(code.formula.inputs(), name) == 0) continue;
    const Shape shape = ShapeOfParameter(parameter, numbers);
    Init init = InitOf(site, parameter, shape, code, numbers);
    for (const Formula& axis : parameter.shape) {
      if (std::ranges::count(axis.inputs(), "max_length") == 0) continue;
      site.PositionTableRows();
      init.role = ParameterRole::kPosition;
    }
    if (parameter.role) init.role = parameter.role;
    // Named as a Linear's is, a matrix starts as the baseline's of that name does.
    declared[name] =
        site.Declare(init.role == ParameterRole::kHidden ? name + ".weight" : name, shape, init);
  }
}

}  // namespace ablate::formula
