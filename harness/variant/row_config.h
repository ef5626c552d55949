#ifndef HARNESS_VARIANT_ROW_CONFIG_H_
#define HARNESS_VARIANT_ROW_CONFIG_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "base/note.h"
#include "harness/config/node.h"
#include "harness/model/config.h"
#include "harness/training/config.h"
#include "results/store/task_context.h"

namespace ablate {

struct ImportedModel;

// One variant on one task at one size: all that its runs share.
struct RowConfig {
  ModelConfig model;
  TrainingConfig training;             // at the first of the rates, as written
  std::vector<double> learning_rates;  // ascending and distinct; more than one means: tune
  // `learning_rate: auto`. Its one rate is then where the baseline's search starts.
  bool auto_rate = false;
  // Two rows are at one setting if their rates are in the ratio of these.
  double rate_scale = 1;
  std::vector<std::string> long_betas;  // defaults that a short run lowers; see horizons.h
  int64_t init_seed = 0;  // if not 0, varies the initial weights and nothing else of a run
  std::shared_ptr<const ImportedModel> imported;  // what its `from` named, or null

  // If above 0, it sets the steps from the baseline's parameters, up to `max_steps`.
  double tokens_per_parameter = 0;
  std::optional<int64_t> max_steps;

  // For the user's own trainer, in place of all the above: a map with dotted keys, as written.
  Node settings = Node::Map();
  Node ref;  // as in Patch
  // If one of the tuned settings is a learning rate: its key and its value.
  std::string rate_key;
  double tuned_rate = 0;
  bool beyond_grid = false;  // that value is tried only if the grid has to grow

  TunedValues tuned;                    // the first values under `tune`, which it has
  std::vector<RowConfig> alternatives;  // one for each other combination of them
  std::vector<Note> notes;
};

// Canonical forms: the values in one order and one spelling, under the keys of a suite file. The
// form for ids leaves out every key that has its default, so that a new key changes no id.
enum class JsonForm : uint8_t { kFull, kForIds };
Json ToJson(const ModelConfig& model, JsonForm form = JsonForm::kFull);
Json ToJson(const TrainingConfig& training, JsonForm form = JsonForm::kFull);

// The settings by key, whatever their order.
Json SettingsToJson(const Node& settings);

// Whether the two would train the same runs.
bool TrainsTheSame(const RowConfig& a, const RowConfig& b);

}  // namespace ablate

#endif  // HARNESS_VARIANT_ROW_CONFIG_H_
