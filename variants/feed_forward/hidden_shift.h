#ifndef VARIANTS_FEED_FORWARD_HIDDEN_SHIFT_H_
#define VARIANTS_FEED_FORWARD_HIDDEN_SHIFT_H_

#include "harness/model/component.h"

namespace ablate {

// Fixup's one trained number between a feed-forward's activation and its last matrix, if asked for.
class HiddenShift {
 public:
  static constexpr OptionSpec kOption = {"shift", OptionType::kBool, "false",
                                         "Add one trained number before the last matrix."};

  HiddenShift(const Site& site, const Options& options) {
    if (options.Bool(kOption.name)) shift_ = site.Declare("shift", {1}, Init::Constant(0));
  }

  Tensor operator()(const Tensor& hidden) const { return shift_ ? hidden + shift_ : hidden; }

 private:
  Parameter shift_;
};

}  // namespace ablate

#endif  // VARIANTS_FEED_FORWARD_HIDDEN_SHIFT_H_
