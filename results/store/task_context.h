#ifndef RESULTS_STORE_TASK_CONTEXT_H_
#define RESULTS_STORE_TASK_CONTEXT_H_

#include <map>
#include <string>

namespace ablate {

// A task's place among those that differ from it in one number.
struct SeriesPlace {
  std::string name;  // empty for a task on its own
  std::string key;
  double value = 0;
};

// What others measured for the same variants, in the direction of the task's main metric.
struct PublishedScores {
  std::string source;
  std::map<std::string, double> scores;  // by variant
};

}  // namespace ablate

#endif  // RESULTS_STORE_TASK_CONTEXT_H_
