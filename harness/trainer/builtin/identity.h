#ifndef HARNESS_TRAINER_BUILTIN_IDENTITY_H_
#define HARNESS_TRAINER_BUILTIN_IDENTITY_H_

#include "harness/model/model.h"
#include "harness/plan/row.h"
#include "harness/run/run.h"

namespace ablate {

// Fills in the summary's identities, and what its records say of their configuration and code.
void Identify(const StudyTask& task, const RunSpec& spec, const Model& model,
              ModelSummary& summary);

}  // namespace ablate

#endif  // HARNESS_TRAINER_BUILTIN_IDENTITY_H_
