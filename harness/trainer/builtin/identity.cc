#include "harness/trainer/builtin/identity.h"

#include "absl/strings/str_cat.h"
#include "harness/kernels/platform.h"
#include "harness/plan/ids.h"
#include "harness/provenance/provenance.h"
#include "harness/provenance/this_machine.h"
#include "harness/training/optimizer.h"
#include "results/store/fields.h"

namespace ablate {
namespace {

// The hash of the data stands in for the option that says where the data is.
Json TaskIdentity(const StudyTask& task) {
  const TaskKind& kind = *task.written->kind;
  Node options = task.written->options.IdentifyingValues();
  if (!task.info.data_hash.empty()) {
    std::erase_if(options.children, [](const Node& option) { return option.key == "data"; });
  }
  return Json::Array{kind.name, ToJson(options), task.info.data_hash, SourceHash(kind.source_file)};
}

}  // namespace

void Identify(const StudyTask& task, const RunSpec& spec, const Model& model,
              ModelSummary& summary) {
  const auto add_hash = [&](std::string_view part, const auto& kind) {
    summary.source_hashes[absl::StrCat(part, "/", kind.name)] = SourceHash(kind.source_file);
  };
  for (const ComponentKind* kind : model.kinds_used()) add_hash(SlotName(kind->slot), *kind);
  add_hash("optimizer", OptimizerOf(spec.training));
  add_hash("schedule", ScheduleOf(spec.training));
  summary.versions = {
      {"numerics", SourceHash("engine")}, {"onednn", OneDnnVersion()}, {"compiler", __VERSION__}};
  // Machines of different types share ids, so that a cluster may mix them. A cap is a choice.
  summary.model_identity = HashOf({ToJson(spec.model, JsonForm::kForIds), Encode(spec.shape),
                                   Encode(summary.source_hashes), Encode(summary.versions),
                                   InstructionSetIsCapped() ? ThisMachine().instruction_set : ""});

  TrainingConfig training = spec.training;
  training.steps = 0;
  training.learning_rate = 0;
  summary.step_identity =
      HashOf({summary.model_identity, TaskIdentity(task), ToJson(training, JsonForm::kForIds)});

  const SuiteTask& written = *task.written;
  add_hash("task", *written.kind);
  Json probes = Json::Object();
  for (const auto& [kind, options] : written.probes) {
    add_hash("probe", *kind);
    probes.Set(kind->name, ToJson(options.IdentifyingValues()));
  }
  summary.identity =
      HashOf({summary.step_identity, spec.init_seed, probes, Encode(summary.source_hashes)});
  summary.configuration = Json::Object{
      {"model", ToJson(spec.model)},
      {"shape", Encode(spec.shape)},
      {"task",
       Json::Object{{"kind", written.kind->name}, {"options", ToJson(written.options.values())}}},
      {"probes", probes},
      {"init_seed", spec.init_seed}};
}

}  // namespace ablate
