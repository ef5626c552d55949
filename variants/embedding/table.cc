// A table with a row for each token, and by default one table for all uses (Press and Wolf 2017).
// Its entries have deviation 1/√width, so inputs are multiplied by √width and logits are unscaled.
// Input tables may be factorized (Lan et al. 2020); an untied output table never is.

#include <cmath>

#include "harness/model/component.h"
#include "variants/embedding/token_table.h"

namespace ablate {
namespace {

class Table final : public Embedding {
 public:
  Table(const Site& site, const Options& options)
      : scale_(options.Bool("scaled") ? site.TableScale() : 1) {
    const int64_t tokens = site.task().vocabulary;
    const double share = options.Real("share");
    const bool own_encoder =
        site.config().architecture == Architecture::kEncoderDecoder && !options.Bool("tie_inputs");
    const bool own_output =
        site.task().prediction == Prediction::kTokens && !options.Bool("tie_output");
    if (!options.Bool("tie_inputs") && !own_encoder && !own_output) {
      site.NotApplicable("only an encoder-decoder has two input tables to untie");
    }
    decoder_ = TokenTable(site, "table", tokens, share);
    encoder_ = own_encoder ? TokenTable(site, "encoder_table", tokens, share) : decoder_;
    output_ =
        own_output ? TokenTable(site, "output_table", tokens, 1, /*only_output=*/true) : decoder_;
  }

  Tensor Forward(const Indices& ids, Side side) const override {
    return (side == Side::kEncoder ? encoder_ : decoder_).Read(ids) * scale_;
  }

  Tensor Logits(const Tensor& h) const override { return output_.Logits(h); }

 private:
  double scale_;
  TokenTable encoder_, decoder_, output_;
};

const bool kRegistered = Register<Table>(
    {.name = "table",
     .summary = "A vector for each token.",
     .options = {
         {"tie_inputs", OptionType::kBool, "true", "Encoder and decoder read one table."},
         {"tie_output", OptionType::kBool, "true", "The logits use the decoder's input table."},
         {"scaled", OptionType::kBool, "true", "Multiply inputs by the root of the width."},
         {"share", OptionType::kReal, "1",
          "Below 1, input tables are factorized through this share of the width.", 0, 1},
     }});

}  // namespace
}  // namespace ablate
