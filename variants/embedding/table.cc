// A table with a row for each token, and by default one table for all uses (Press and Wolf 2017).
// Its entries have deviation 1/√width, so inputs are multiplied by √width and logits are unscaled.

#include <cmath>

#include "harness/model/component.h"

namespace ablate {
namespace {

class Table final : public Embedding {
 public:
  Table(const Site& site, const Options& options)
      : scale_(options.Bool("scaled") ? std::sqrt(site.dims.width) : 1) {
    const auto declare = [&](std::string_view name) {
      return site.Declare(name, {site.task().vocabulary, site.dims.width},
                          site.MatrixInit(Role::kTable, site.dims.width));
    };
    const bool has_two_inputs = site.config().architecture == Architecture::kEncoderDecoder;
    const bool has_output = site.task().prediction == Prediction::kTokens;
    decoder_ = declare("table");
    encoder_ = has_two_inputs && !options.Bool("tie_inputs") ? declare("encoder_table") : decoder_;
    output_ = has_output && !options.Bool("tie_output") ? declare("output_table") : decoder_;
  }

  Tensor Forward(const Indices& ids, Side side) const override {
    return GatherRows(side == Side::kEncoder ? encoder_ : decoder_, ids) * scale_;
  }

  Tensor Logits(const Tensor& h) const override { return MatMulTransposed(h, output_); }

 private:
  double scale_;
  Parameter encoder_, decoder_, output_;
};

const bool kRegistered = Register<Table>(
    {.name = "table",
     .summary = "A vector for each token.",
     .options = {
         {"tie_inputs", OptionType::kBool, "true", "Encoder and decoder read one table."},
         {"tie_output", OptionType::kBool, "true", "The logits use the decoder's input table."},
         {"scaled", OptionType::kBool, "true", "Multiply inputs by the root of the width."},
     }});

}  // namespace
}  // namespace ablate
