// U-Net skips (modded-nanogpt 2024): before layer L - 1 - i of the second half, the stream gains
// w_i times the output of layer i. Each w starts at 1.

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "harness/model/component.h"
#include "harness/ops/lazy.h"

namespace ablate {
namespace {

class UnetSkips final : public BlockHook {
 public:
  UnetSkips(const Site& site, const Options&) : layers_(site.config().layers) {
    if (layers_ == 1) {
      site.NotApplicable("a skip between layers needs two");
      return;
    }
    weights_ = site.Declare("weights", {layers_ / 2}, Init::Constant(1));
    for (int64_t i = 0; i < layers_ / 2; ++i) keys_.push_back(absl::StrCat(site.path(), i));
  }

  Tensor Before(const Tensor& x, int64_t layer, Context& context) const override {
    const int64_t mirror = layers_ - 1 - layer;
    if (mirror >= layers_ / 2 || !context.carried.contains(keys_[mirror])) return x;
    return (Lazy(x) + Lazy(Slice(weights_, 0, mirror, 1)) * Lazy(context.carried[keys_[mirror]]))
        .Evaluate();
  }

  Tensor After(const Tensor& x, int64_t layer, Context& context) const override {
    if (layer < layers_ / 2) context.carried[keys_[layer]] = x;
    return x;
  }

 private:
  int64_t layers_;
  Parameter weights_;
  std::vector<std::string> keys_;
};

const bool kRegistered =
    Register<UnetSkips>({.name = "unet_skips",
                         .summary = "Each late layer also reads the output of its mirror image."});

}  // namespace
}  // namespace ablate
