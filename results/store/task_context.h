#ifndef RESULTS_STORE_TASK_CONTEXT_H_
#define RESULTS_STORE_TASK_CONTEXT_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace ablate {

// The values of the keys under `tune`, but for the built-in trainer's learning rate, as written.
using TunedValues = std::map<std::string, std::string>;

// A task's place among those that differ from it in one number.
struct SeriesPlace {
  std::string name;  // empty for a task on its own
  std::string key;
  double value = 0;

  void VisitFields(auto& field) {
    field("name", name);
    field("key", key);
    field("value", value);
  }
};

// What others measured for the same variants, in the direction of the task's main metric.
struct PublishedScores {
  std::string source;
  std::map<std::string, double> scores;  // by variant

  void VisitFields(auto& field) {
    field("source", source);
    field("scores", scores);
  }
};

// By the call of an outlook: how often it was right about a published result, and how often made.
using TrackRecord = std::map<std::string, std::vector<int64_t>>;

}  // namespace ablate

#endif  // RESULTS_STORE_TASK_CONTEXT_H_
