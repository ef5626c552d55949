// The layer of Vaswani et al. (2017): the mixer, cross-attention where there is an encoder to read,
// then the feed-forward.

#include "harness/model/component.h"
#include "variants/block/sublayer.h"

namespace ablate {
namespace {

class Sequential final : public SequentialLayer {
 public:
  Sequential(const Site& site, const Options& options)
      : SequentialLayer(site, options.Bool("canon")) {}
};

const bool kRegistered =
    Register<Sequential>({.name = "sequential",
                          .summary = "The mixer, then cross-attention, then the feed-forward.",
                          .options = {
                              {"canon", OptionType::kBool, "false",
                               "A Canon layer before the mixer and the feed-forward."},
                          }});

}  // namespace
}  // namespace ablate
