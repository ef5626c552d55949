#include "harness/model/registry.h"

namespace ablate {

bool HookChoice::on_blocks() const {
  return FindComponentKind(Slot::kHook, choice.kind)->on_blocks;
}

}  // namespace ablate
