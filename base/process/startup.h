#ifndef BASE_PROCESS_STARTUP_H_
#define BASE_PROCESS_STARTUP_H_

#include "base/process/subprocess.h"

namespace ablate {

// Call first in main(). It opens any standard descriptor that is closed, lets a write past
// `ulimit -f` fail where it would kill, and gives back the cores that OpenMP's binding took.
void PrepareProcess();

// With which every worker would bind itself to the same core.
EnvironmentChanges WithoutOpenMpBinding();

}  // namespace ablate

#endif  // BASE_PROCESS_STARTUP_H_
