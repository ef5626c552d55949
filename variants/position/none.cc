// No position signal. An encoder then treats its input as a set; a causal mask still reveals order.

#include "harness/model/component.h"

namespace ablate {
namespace {

class NoPosition final : public Position {
 public:
  NoPosition(const Site&, const Options&) {}
};

const bool kRegistered = Register<NoPosition>({.name = "none", .summary = "No position signal."});

}  // namespace
}  // namespace ablate
