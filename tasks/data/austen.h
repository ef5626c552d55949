#ifndef TASKS_DATA_AUSTEN_H_
#define TASKS_DATA_AUSTEN_H_

#include <string>
#include <vector>

#include "tasks/data/public_sets.h"

namespace ablate {

// Jane Austen's six novels, which are compiled in. The four longest are for training, Persuasion is
// for validation, and Northanger Abbey for testing.
std::vector<std::string> AustenNovels(DataPart part);

}  // namespace ablate

#endif  // TASKS_DATA_AUSTEN_H_
