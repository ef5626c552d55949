// Fixup's initialisation (Zhang et al. 2019), in the form that Narang et al. (2021) gave it for
// Transformers. With N sublayers in the model, matrices that write to the stream start at zero;
// queries, keys and values have variance 2 N^(-1/3) / fan_in; and a feed-forward's first matrix
// 2 / (N · fan_in). The original also zeroes the classifier, which a tied table rules out.

#include <cmath>

#include "harness/model/component.h"

namespace ablate {
namespace {

class FixupInit final : public Initializer {
 public:
  FixupInit(const Site& site, const Options&)
      : sublayers_(site.config().layers *
                   (site.config().architecture == Architecture::kEncoderDecoder ? 5 : 2)) {
    site.LacksMupFormInDepth("fixup");
  }

  Init ForMatrix(const Site&, Role role, int64_t fan_in) const override {
    switch (role) {
      case Role::kMixerOut:
      case Role::kFeedForwardOut:
        return Init::Constant(0);
      case Role::kQuery:
      case Role::kKey:
      case Role::kValue:
        return Init::Normal(std::sqrt(2 / std::cbrt(sublayers_) / fan_in));
      case Role::kFeedForwardIn:
        return Init::Normal(std::sqrt(2 / sublayers_ / fan_in));
      default:
        return Init::Normal(1 / std::sqrt(fan_in));
    }
  }

 private:
  double sublayers_;
};

const bool kRegistered = Register<FixupInit>(
    {.name = "fixup",
     .summary = "Sublayers start at zero, with inner weights that fall with depth."});

}  // namespace
}  // namespace ablate
