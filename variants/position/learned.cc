// A trained vector for each position, added to the input (Gehring et al. 2017). Both stacks share
// the table. It is drawn and scaled as the token table is. The options make two controls, which
// tell the table's size apart from its being trained.

#include <cmath>

#include "harness/model/component.h"

namespace ablate {
namespace {

Init TableInit(const Site& site, const Options& options, double scale) {
  const Init init = options.Has("deviation") ? Init::Normal(options.Real("deviation") / scale)
                                             : site.MatrixInit(Role::kTable, site.dims.width);
  return options.Bool("frozen") ? init.Frozen() : init.As(ParameterRole::kPosition);
}

class Learned final : public Position {
 public:
  Learned(const Site& site, const Options& options)
      : scale_(options.Bool("scaled") ? site.TableScale() : 1),
        table_(site.Declare("table", {site.PositionTableRows(), site.dims.width},
                            TableInit(site, options, scale_))) {}

  Tensor Forward(const Tensor& x, const Context& context) const override {
    return x + Slice(table_, 0, context.offset, x.dim(1)) * scale_;
  }

 private:
  double scale_;
  Parameter table_;
};

const bool kRegistered = Register<Learned>(
    {.name = "learned",
     .summary = "A trained vector for each position, added to the input.",
     .options = {
         {"scaled", OptionType::kBool, "true", "Multiply the table by the root of the width."},
         {"deviation", OptionType::kReal, "",
          "Of the first vectors, as added. By default, as the tokens'.", 0, 1e6},
         {"frozen", OptionType::kBool, "false",
          "Keep the table's random values: never train or load it."},
     }});

}  // namespace
}  // namespace ablate
