#ifndef RESULTS_STORE_MACHINE_H_
#define RESULTS_STORE_MACHINE_H_

#include <cstdint>
#include <string>

namespace ablate {

struct Machine {
  std::string cpu;              // the model's name
  std::string instruction_set;  // the widest vector extension in use: "avx2"
  int64_t cores = 0;
  std::string system;  // "Linux 6.8.0 x86_64"

  // Timings may be compared only where this is equal: the CPU and its instruction set.
  std::string Type() const { return cpu + " (" + instruction_set + ")"; }

  bool operator==(const Machine&) const = default;

  void VisitFields(auto& field) {
    field("cpu", cpu);
    field("instruction_set", instruction_set);
    field("cores", cores);
    field("system", system);
  }
};

}  // namespace ablate

#endif  // RESULTS_STORE_MACHINE_H_
