#ifndef HARNESS_PROVENANCE_THIS_MACHINE_H_
#define HARNESS_PROVENANCE_THIS_MACHINE_H_

#include "results/store/machine.h"

namespace ablate {

// Its instruction set is the one in use, which ONEDNN_MAX_CPU_ISA can hold below the processor's.
const Machine& ThisMachine();

bool InstructionSetIsCapped();

}  // namespace ablate

#endif  // HARNESS_PROVENANCE_THIS_MACHINE_H_
