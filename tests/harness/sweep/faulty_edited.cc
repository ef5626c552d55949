// The component of faulty.cc, as if its author had edited it.

#include "harness/model/component.h"

namespace ablate {
namespace {

class Edited final : public FeedForward {
 public:
  Edited(const Site& site, const Options&)
      : linear_(site / "up", site.dims.width, site.dims.width, Role::kFeedForwardOut, true) {}

  Tensor Forward(const Tensor& x, Context&) const override { return linear_(x) * 0.5; }

 private:
  Linear linear_;
};

const bool kRegistered =
    Register<Edited>({.name = "faulty",
                      .summary = "Edited.",
                      .options = {{"fault", OptionType::kText, "none", "Unused."}}});

}  // namespace
}  // namespace ablate
