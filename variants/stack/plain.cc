// One block after another. Each has its own weights, or all have the same (Lan et al. 2020).

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "harness/model/component.h"
#include "variants/stack/blocks.h"
#include "variants/stack/stack_end.h"

namespace ablate {
namespace {

bool Shares(const Site& site, const std::string& which) {
  const bool names_this_side = which == (site.causal() ? "decoder" : "encoder");
  if (which == "both" || names_this_side) return true;
  if (which != "none" && site.config().architecture != Architecture::kEncoderDecoder) {
    site.NotApplicable(absl::StrCat("there is no ", which, " whose blocks could be shared"));
  }
  return false;
}

class Plain final : public Stack {
 public:
  Plain(const Site& site, const Options& options)
      : end_(site), blocks_(site, Shares(site, options.Text("shared"))) {}

  StackResult Forward(const Tensor& x, Context& context) const override {
    std::vector<Tensor> layers = {x};
    for (int64_t layer = 0; layer < blocks_.layers(); ++layer) {
      layers.push_back(blocks_(layer, layers.back(), context));
    }
    return {end_(layers.back(), context), layers};
  }

  bool DecodesStepwise() const override { return true; }

 private:
  StackEnd end_;
  Blocks blocks_;
};

const bool kRegistered =
    Register<Plain>({.name = "plain",
                     .summary = "One block after another.",
                     .options = {{.name = "shared",
                                  .type = OptionType::kText,
                                  .fallback = "none",
                                  .doc = "The stacks in which all layers have the same weights.",
                                  .choices = "none|encoder|decoder|both"}}});

}  // namespace
}  // namespace ablate
