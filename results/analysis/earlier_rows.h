#ifndef RESULTS_ANALYSIS_EARLIER_ROWS_H_
#define RESULTS_ANALYSIS_EARLIER_ROWS_H_

#include <string>
#include <vector>

#include "results/store/store.h"

namespace ablate {

// Adds to `plan` the rows of the store's earlier plans. Gives a warning for each cause that leaves
// a variant with stored runs out of it.
std::vector<std::string> AddEarlierRows(const ResultStore& store, StoredPlan& plan);

}  // namespace ablate

#endif  // RESULTS_ANALYSIS_EARLIER_ROWS_H_
