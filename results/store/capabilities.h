#ifndef RESULTS_STORE_CAPABILITIES_H_
#define RESULTS_STORE_CAPABILITIES_H_

namespace ablate {

// What the trainer behind a task's scores can tell. Reports go by this, never by which trainer it
// was. The defaults are those of a table of scores, of which nothing is known.
struct Capabilities {
  bool knows_costs = false;     // parameters, FLOPs and steps
  bool knows_data = false;      // its hash, its splits, and the scale of its metric
  bool knows_schedule = false;  // of the learning rate
  bool curve_is_loss = false;   // a curve holds the validation loss, and not the task's metric
  bool uses_seeds = false;      // for sure
  bool keeps_models = false;    // which can be checked, timed, probed and exported
  bool needs_command = true;    // after `--`, each time

  static constexpr Capabilities All() { return {true, true, true, true, true, true, false}; }

  void VisitFields(auto& field) {
    field("knows_costs", knows_costs);
    field("knows_data", knows_data);
    field("knows_schedule", knows_schedule);
    field("curve_is_loss", curve_is_loss);
    field("uses_seeds", uses_seeds);
    field("keeps_models", keeps_models);
    field("needs_command", needs_command);
  }
};

}  // namespace ablate

#endif  // RESULTS_STORE_CAPABILITIES_H_
