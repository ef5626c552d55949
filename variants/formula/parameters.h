#ifndef VARIANTS_FORMULA_PARAMETERS_H_
#define VARIANTS_FORMULA_PARAMETERS_H_

#include <map>
#include <string>

#include "harness/model/site.h"
#include "variants/formula/definition.h"

namespace ablate::formula {

// A matrix is always stored [in, out], as initialisers and optimizers expect.
struct DeclaredParameter {
  Parameter stored;
  bool transposed = false;  // the formula writes it [out, in]

  Tensor AsWritten() const;
};

using Parameters = std::map<std::string, DeclaredParameter, std::less<>>;

// Declares at `site` those that `code` reads and `declared` lacks. Throws ShapeError.
void DeclareParameters(const Site& site, const Definition& definition, const PointFormula& code,
                       Parameters& declared);

}  // namespace ablate::formula

#endif  // VARIANTS_FORMULA_PARAMETERS_H_
