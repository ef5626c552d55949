#ifndef HARNESS_SEARCH_SETTINGS_H_
#define HARNESS_SEARCH_SETTINGS_H_

#include <optional>
#include <vector>

#include "harness/plan/study.h"
#include "harness/search/tuning.h"

namespace ablate {

// The settings that a row's tuning starts with. `baseline` and `pretraining` are those chosen for
// these rows, if it has them. Under `learning_rate: auto` it starts from the baseline's rate.
std::vector<Setting> FirstSettings(const Row& row, const std::optional<Setting>& baseline,
                                   const Candidate* pretraining);

TuningRule TuningRuleOf(const Study& study, const Row& row);

// `own`, with the values of `lender` for whatever both rows tune.
Setting Borrow(const Setting& own, const Setting& lender);

}  // namespace ablate

#endif  // HARNESS_SEARCH_SETTINGS_H_
