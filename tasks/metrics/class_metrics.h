#ifndef TASKS_METRICS_CLASS_METRICS_H_
#define TASKS_METRICS_CLASS_METRICS_H_

#include <cstdint>
#include <map>
#include <span>
#include <string>

namespace ablate {

// "accuracy", and "macro_f1": the mean F1 over the classes that occur on either side.
std::map<std::string, double> ClassMetrics(std::span<const int32_t> truths,
                                           std::span<const int32_t> choices);

}  // namespace ablate

#endif  // TASKS_METRICS_CLASS_METRICS_H_
