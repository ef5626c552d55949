#ifndef HARNESS_SWEEP_TRAINING_H_
#define HARNESS_SWEEP_TRAINING_H_

#include <functional>

#include "absl/status/status.h"
#include "harness/sweep/agenda.h"
#include "harness/sweep/crew.h"
#include "harness/sweep/progress.h"
#include "harness/sweep/study.h"

namespace ablate {

// Has the crew do the agenda's runs until its goals are reached. A run that fails leaves a record
// that says why, and the rest go on. `on_tuned` is called when a row's rate may have been chosen.
absl::Status TrainAgenda(const Study& study, Agenda& agenda, Crew& crew, Progress& progress,
                         const std::function<void()>& on_tuned);

}  // namespace ablate

#endif  // HARNESS_SWEEP_TRAINING_H_
