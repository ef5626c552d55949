// A feed-forward that goes wrong on demand, in each way that a user's component can.

#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <iostream>
#include <limits>
#include <string>
#include <vector>

#include "absl/log/check.h"
#include "harness/model/component.h"

namespace ablate {
namespace {

void EatMemory() {
  constexpr size_t kBlockBytes = 16 << 20;
  constexpr int kMaxBlocks = 64;  // in case nothing stops it
  std::vector<std::string> blocks;
  blocks.reserve(kMaxBlocks);
  for (int i = 0; i < kMaxBlocks; ++i) {
    blocks.emplace_back(kBlockBytes, 'x');
    usleep(20'000);
  }
}

class Faulty final : public FeedForward {
 public:
  Faulty(const Site& site, const Options& options)
      : fault_(options.Text("fault")),
        linear_(site / "up", site.dims.width, site.dims.width, Role::kFeedForwardOut, true) {
    CHECK(fault_ != "build") << "the constructor gave up";
    if (fault_ == "inapplicable") site.NotApplicable("it has no meaning here");
    if (fault_ == "reject") site.Reject("its options cannot work");
  }

  Tensor Forward(const Tensor& x, Context& context) const override {
    if (fault_ == "leak") return linear_(x + Sum(x, 1));
    if (!context.training || x.data() == nullptr) return linear_(x);
    if (fault_ == "crash" && std::getenv("FAULT_MENDED") == nullptr) {
      std::cerr << "the component gave up\n";
      std::abort();
    }
    if (fault_ == "hang") {
      while (true) pause();
    }
    if (fault_ == "memory") EatMemory();
    if (fault_ == "slow") usleep(2000);
    const bool poisoned = fault_ == "nan" && ++calls_ > kSoundCalls;
    return linear_(x) * (poisoned ? std::numeric_limits<double>::quiet_NaN() : 1);
  }

 private:
  static constexpr int kSoundCalls = 8;  // four steps of two shards

  std::string fault_;
  Linear linear_;
  mutable std::atomic<int> calls_ = 0;
};

const bool kRegistered = Register<Faulty>(
    {.name = "faulty",
     .summary = "Goes wrong on demand.",
     .options = {{.name = "fault",
                  .type = OptionType::kText,
                  .fallback = "none",
                  .doc = "What goes wrong.",
                  .choices = "none|build|inapplicable|reject|crash|hang|memory|slow|nan|leak"}}});

}  // namespace
}  // namespace ablate
