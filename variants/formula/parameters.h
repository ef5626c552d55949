#ifndef VARIANTS_FORMULA_PARAMETERS_H_
#define VARIANTS_FORMULA_PARAMETERS_H_

#include <map>
#include <string>

#include "harness/model/site.h"
#include "variants/formula/definition.h"

namespace ablate::formula {

using Parameters = std::map<std::string, Parameter, std::less<>>;

// Declares at `site` those that `code` reads and `declared` lacks. Throws ShapeError.
void DeclareParameters(const Site& site, const Definition& definition, const PointFormula& code,
                       Parameters& declared);

}  // namespace ablate::formula

#endif  // VARIANTS_FORMULA_PARAMETERS_H_
