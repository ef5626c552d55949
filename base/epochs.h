#ifndef BASE_EPOCHS_H_
#define BASE_EPOCHS_H_

#include <cstdint>

#include "base/random.h"

namespace ablate {

// The item at `position` of an endless stream that visits each of `count` items once an epoch, in
// a new order each time. It needs no state, so any step's batch can be made alone.
int64_t EpochItem(Random random, int64_t position, int64_t count);

}  // namespace ablate

#endif  // BASE_EPOCHS_H_
