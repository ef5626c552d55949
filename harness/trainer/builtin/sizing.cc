#include "harness/trainer/builtin/sizing.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <optional>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "harness/model/model.h"
#include "harness/run/weights.h"

namespace ablate {
namespace {

constexpr double kMatchTolerance = 0.01;
constexpr double kSimilarSize = 0.05;  // beyond this, a row that cannot be matched gets no verdict
constexpr int64_t kMaxWidthFactor = 64;
constexpr int64_t kWidthsToTry = 16;  // in a row, since a component may refuse some
constexpr size_t kMaxNamesShown = 4;

absl::StatusOr<int64_t> CountParameters(const ModelConfig& model, const TaskShape& shape) {
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Model> built, Model::Build(model, shape));
  return built->parameters().count();
}

struct Sizing {
  int64_t ffn_width = 0;
  int64_t parameters = 0;
};

// The sizing nearest to `target`, by bisection: parameters never fall as the width grows.
Sizing NearestSizing(SizedModel sized, Sizing best, int64_t target) {
  int64_t low = 1;
  int64_t high = best.ffn_width * kMaxWidthFactor;
  while (low <= high && best.parameters != target) {
    const int64_t middle = (low + high) / 2;
    std::optional<Sizing> tried;
    for (int64_t width = middle; !tried && width < middle + kWidthsToTry; ++width) {
      sized.model.ffn_width = width;
      const absl::StatusOr<int64_t> count = CountParameters(sized.model, sized.shape);
      if (count.ok()) tried = {width, *count};
    }
    if (tried && std::abs(tried->parameters - target) < std::abs(best.parameters - target)) {
      best = *tried;
    }
    if (tried && tried->parameters < target) {
      low = tried->ffn_width + 1;
    } else {
      high = middle - 1;
    }
  }
  return best;
}

bool Uses(const Model& model, Slot slot) {
  return std::ranges::count(model.kinds_used(), slot, &ComponentKind::slot) > 0;
}

// `config`, with `filler`'s components in the slots that `model` has no use for, and without the
// rules that it never reads.
Json UsedPart(ModelConfig config, const Model& model, const ModelConfig& filler) {
  for (size_t slot = 0; slot < config.components.size(); ++slot) {
    if (!Uses(model, static_cast<Slot>(slot))) config.components[slot] = filler.components[slot];
  }
  if (!Uses(model, Slot::kHook)) config.hooks.clear();
  std::erase_if(config.by_layer, [&](const LayerChoice& rule) {
    const Side lacking =
        config.architecture == Architecture::kDecoder ? Side::kEncoder : Side::kDecoder;
    return !Uses(model, rule.slot) ||
           (config.architecture != Architecture::kEncoderDecoder && rule.side == lacking);
  });
  return ToJson(config);
}

void NoteNames(std::string_view opening, std::vector<std::string> names, SizedModel& sized) {
  if (const size_t count = names.size(); count > kMaxNamesShown) {
    names.resize(kMaxNamesShown);
    names.back() = absl::StrCat(count - kMaxNamesShown + 1, " more");
  }
  if (!names.empty())
    sized.notes.push_back(
        Note::Inform("transfer", absl::StrCat(opening, absl::StrJoin(names, ", "))));
}

// Gives `sized` the size of the model that it starts from, and says what it cannot take from it.
absl::Status Inherit(const SizedModel& source, const std::string& source_name, bool matched,
                     SizedModel& sized) {
  if (matched) sized.model.ffn_width = source.model.ffn_width;
  ABSL_ASSIGN_OR_RETURN(const auto source_model, Model::Build(source.model, source.shape));
  ABSL_ASSIGN_OR_RETURN(const auto model, Model::Build(sized.model, sized.shape));
  const std::vector<std::string> fresh = ParametersNotIn(*source_model, *model);
  if (fresh.size() == model->parameters().entries().size()) {
    return absl::InvalidArgumentError(absl::StrCat("no weight of task '", source_name,
                                                   "' fits this model; give both the same size"));
  }
  NoteNames(absl::StrCat("not loaded from ", source_name, ", so newly initialised: "), fresh,
            sized);
  NoteNames(absl::StrCat("trained on ", source_name, " and not used here: "),
            ParametersNotIn(*model, *source_model), sized);
  return absl::OkStatus();
}

// A variant that changes only slots which this task never builds would be the baseline under
// another name. Along a chain of pre-training it can still matter, through the weights.
absl::Status RefuseIdleVariant(const Row& row, const SizedModel& sized) {
  const RowConfig& own = *row.first().config;
  const RowConfig& baseline = *row.baseline->first().config;
  if (ToJson(own.model) == ToJson(baseline.model) ||
      ToJson(own.training) != ToJson(baseline.training) || own.init_seed != baseline.init_seed ||
      row.pretrains) {
    return absl::OkStatus();
  }
  ABSL_ASSIGN_OR_RETURN(const auto model, Model::Build(own.model, sized.shape));
  if (UsedPart(own.model, *model, baseline.model) !=
      UsedPart(baseline.model, *model, baseline.model))
    return absl::OkStatus();
  return absl::FailedPreconditionError(
      "it changes only parts that this task's model does not have");
}

// Of a variant with other changes, which is still trained.
absl::Status NoteIdleSlots(const Row& row, SizedModel& sized) {
  if (row.is_baseline()) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(const auto model, Model::Build(sized.model, sized.shape));
  const Json own = ToJson(sized.model);
  const Json baseline = ToJson(row.baseline->first().config->model);
  for (const Slot slot : {Slot::kNorm, Slot::kFeedForward, Slot::kActivation}) {
    const std::string_view name = SlotName(slot);
    if (own[name] == baseline[name] || Uses(*model, slot)) continue;
    sized.notes.push_back(Note::Inform(
        "idle_slot", absl::StrCat("its ", name, " '", *own[name]["kind"].string(),
                                  "' has no effect, as no part of this model calls it")));
  }
  return absl::OkStatus();
}

// Tables sized by length must have one shape along a chain of pre-training. A model without any
// keeps its task's own length, so that adding a longer task does not retrain it.
absl::Status ShareLength(const Study& study, const Row& row, SizedModel& sized) {
  TaskShape common = sized.shape;
  for (const StudyTask& task : study.tasks) {
    if (&task.Origin() == &row.task->Origin())
      common.max_length = std::max(common.max_length, task.info.shape.max_length);
  }
  if (common.max_length == sized.shape.max_length) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(const int64_t own_count, CountParameters(sized.model, sized.shape));
  ABSL_ASSIGN_OR_RETURN(const int64_t common_count, CountParameters(sized.model, common));
  if (own_count != common_count) sized.shape = common;
  return absl::OkStatus();
}

absl::Status MatchParameters(const SizedModel& baseline, Match rule, SizedModel& sized) {
  Sizing written{.ffn_width = sized.model.ffn_width};
  ABSL_ASSIGN_OR_RETURN(written.parameters, CountParameters(sized.model, sized.shape));
  ABSL_ASSIGN_OR_RETURN(const int64_t target, CountParameters(baseline.model, baseline.shape));

  if (rule == Match::kAdded && 20 * written.parameters <= 21 * target) return absl::OkStatus();
  const Sizing nearest = NearestSizing(sized, written, target);
  const double ratio = static_cast<double>(nearest.parameters) / static_cast<double>(target);
  if (std::abs(ratio - 1) > kMatchTolerance) {
    const double as_written = static_cast<double>(written.parameters) / static_cast<double>(target);
    // Under kAdded the row is too large, and a win says so in its first clause.
    const bool misleads = rule == Match::kParameters && std::abs(as_written - 1) > kSimilarSize;
    sized.notes.push_back(
        {.code = "unmatched",
         .severity = misleads ? Severity::kWithhold : Severity::kWarn,
         .text = absl::StrFormat("cannot match the baseline's parameters: it has %.2f times as "
                                 "many, and no ffn_width comes nearer than %.2f",
                                 as_written, ratio)});
  } else if (nearest.ffn_width != written.ffn_width) {
    sized.model.ffn_width = nearest.ffn_width;
    sized.notes.push_back(Note::Inform(
        "matched", absl::StrFormat("ffn_width is %d, not %d, to match the baseline's parameters",
                                   nearest.ffn_width, written.ffn_width)));
  }
  return absl::OkStatus();
}

const Candidate& CounterpartIn(const Row& row, const Candidate& candidate) {
  const auto same = std::ranges::find_if(
      row.candidates, [&](const Candidate& other) { return other.SharesModelWith(candidate); });
  return same == row.candidates.end() ? row.first() : *same;
}

}  // namespace

absl::StatusOr<SizedModel> SizeModel(const Study& study, const Candidate& candidate) {
  const Row& row = *candidate.row;
  SizedModel sized{.model = candidate.config->model, .shape = row.task->info.shape};
  ABSL_RETURN_IF_ERROR(ShareLength(study, row, sized));
  const Match rule =
      study.suite.match_parameters ? Match::kParameters : row.task->Origin().written->match;
  const bool match = rule != Match::kNone && !row.is_baseline();
  if (row.pretraining != nullptr) {
    ABSL_ASSIGN_OR_RETURN(const SizedModel source,
                          SizeModel(study, CounterpartIn(*row.pretraining, candidate)));
    ABSL_RETURN_IF_ERROR(Inherit(source, row.pretraining->task->written->name, match, sized));
    return sized;
  }
  ABSL_RETURN_IF_ERROR(RefuseIdleVariant(row, sized));
  ABSL_RETURN_IF_ERROR(NoteIdleSlots(row, sized));
  if (match) {
    ABSL_ASSIGN_OR_RETURN(const SizedModel baseline,
                          SizeModel(study, CounterpartIn(*row.baseline, candidate)));
    ABSL_RETURN_IF_ERROR(MatchParameters(baseline, rule, sized));
  }
  return sized;
}

absl::StatusOr<RunSpec> SpecOf(const Study& study, const Candidate& candidate, TaskCache& tasks) {
  const StudyTask& planned = *candidate.row->task;
  ABSL_ASSIGN_OR_RETURN(SizedModel sized, SizeModel(study, candidate));
  ABSL_ASSIGN_OR_RETURN(const Task* const task, tasks.Get(planned));
  // A tokenizer comes from the pre-training's data.
  for (const StudyTask* source = &planned; source != nullptr; source = source->pretraining) {
    if ((*tasks.Get(*source))->info().data_hash == source->info.data_hash) continue;
    return absl::AbortedError("its data has changed since this command began");
  }
  return RunSpec{.task = task,
                 .model = std::move(sized.model),
                 .shape = sized.shape,
                 .training = candidate.config->training,
                 .probes = planned.written->probes,
                 .init_seed = candidate.config->init_seed};
}

}  // namespace ablate
