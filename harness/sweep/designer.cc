#include "harness/sweep/designer.h"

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
constexpr int64_t kMostWidthFactor = 64;
constexpr int64_t kWidthsToTry = 16;  // in a row, since a component may refuse some
constexpr size_t kMostNamesShown = 4;

absl::StatusOr<int64_t> CountParameters(const ModelConfig& model, const TaskShape& shape) {
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Model> built, Model::Build(model, shape));
  return built->parameters().count();
}

struct Sizing {
  int64_t ffn_width = 0;
  int64_t parameters = 0;
};

// The sizing nearest to `target`, by bisection: parameters never fall as the width grows.
Sizing NearestSizing(Design design, Sizing best, int64_t target) {
  int64_t low = 1;
  int64_t high = best.ffn_width * kMostWidthFactor;
  while (low <= high && best.parameters != target) {
    const int64_t middle = (low + high) / 2;
    std::optional<Sizing> tried;
    for (int64_t width = middle; !tried && width < middle + kWidthsToTry; ++width) {
      design.model.ffn_width = width;
      const absl::StatusOr<int64_t> count = CountParameters(design.model, design.shape);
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

// `config`, with `filler`'s components in the slots that `model` has no use for, and without the
// rules that it never reads.
Json UsedPart(ModelConfig config, const Model& model, const ModelConfig& filler) {
  const auto unused = [&](Slot slot) {
    return std::ranges::count(model.kinds_used(), slot, &ComponentKind::slot) == 0;
  };
  for (size_t slot = 0; slot < config.components.size(); ++slot) {
    if (unused(static_cast<Slot>(slot))) config.components[slot] = filler.components[slot];
  }
  std::erase_if(config.by_layer, [&](const LayerChoice& rule) {
    const Side lacking =
        config.architecture == Architecture::kDecoder ? Side::kEncoder : Side::kDecoder;
    return unused(rule.slot) ||
           (config.architecture != Architecture::kEncoderDecoder && rule.side == lacking);
  });
  return ToJson(config);
}

void NoteNames(std::string_view opening, std::vector<std::string> names, Design& design) {
  if (const size_t count = names.size(); count > kMostNamesShown) {
    names.resize(kMostNamesShown);
    names.back() = absl::StrCat(count - kMostNamesShown + 1, " more");
  }
  if (!names.empty()) design.notes.push_back(absl::StrCat(opening, absl::StrJoin(names, ", ")));
}

// Gives `design` the size of the model that it starts from, and says what it cannot take from it.
absl::Status Inherit(const Design& source, const std::string& source_name, bool matched,
                     Design& design) {
  if (matched) design.model.ffn_width = source.model.ffn_width;
  ABSL_ASSIGN_OR_RETURN(const auto source_model, Model::Build(source.model, source.shape));
  ABSL_ASSIGN_OR_RETURN(const auto model, Model::Build(design.model, design.shape));
  const std::vector<std::string> fresh = ParametersNotIn(*source_model, *model);
  if (fresh.size() == model->parameters().entries().size()) {
    return absl::InvalidArgumentError(absl::StrCat("no weight of task '", source_name,
                                                   "' fits this model; give both the same size"));
  }
  NoteNames(absl::StrCat("not loaded from ", source_name, ", so newly initialised: "), fresh,
            design);
  NoteNames(absl::StrCat("trained on ", source_name, " and not used here: "),
            ParametersNotIn(*model, *source_model), design);
  return absl::OkStatus();
}

}  // namespace

TaskShelf::~TaskShelf() {
  while (!tasks_.empty()) tasks_.pop_back();  // a task may refer to an earlier one
}

absl::StatusOr<const Task*> TaskShelf::Get(size_t task) {
  if (tasks_[task] == nullptr) {
    const SuiteTask& written = grid_.suite().tasks[task];
    TaskSetting setting{.architecture = written.architecture, .folder = grid_.suite().folder};
    if (const std::optional<size_t> source = grid_.pretraining_task(task)) {
      ABSL_ASSIGN_OR_RETURN(setting.pretraining, Get(*source));
    }
    ABSL_ASSIGN_OR_RETURN(tasks_[task], written.kind->load(written.options, setting));
  }
  return tasks_[task].get();
}

absl::StatusOr<Design> Designer::DesignRow(size_t row) const {
  Design design{.model = grid_.setup(row).model, .shape = shapes_[grid_.task_index(row)]};
  ABSL_RETURN_IF_ERROR(ShareLength(row, design));
  const bool match = grid_.suite().match_parameters && row != grid_.baseline(row);
  if (const std::optional<size_t> source_row = grid_.pretraining(row)) {
    ABSL_ASSIGN_OR_RETURN(const Design source, DesignRow(*source_row));
    ABSL_RETURN_IF_ERROR(Inherit(source, grid_.task(*source_row).name, match, design));
    return design;
  }
  ABSL_RETURN_IF_ERROR(RefuseIdleVariant(row, design));
  if (match) {
    ABSL_RETURN_IF_ERROR(MatchParameters(row, design));
  }
  return design;
}

// A variant that changes only slots which this task never builds would be the baseline under
// another name. Along a chain of pre-training it can still matter, through the weights.
absl::Status Designer::RefuseIdleVariant(size_t row, const Design& design) const {
  const Setup& own = grid_.setup(row);
  const Setup& baseline = grid_.setup(grid_.baseline(row));
  if (ToJson(own.model) == ToJson(baseline.model) ||
      ToJson(own.training) != ToJson(baseline.training) || own.init_seed != baseline.init_seed ||
      !grid_.Dependents(row).empty()) {
    return absl::OkStatus();
  }
  ABSL_ASSIGN_OR_RETURN(const auto model, Model::Build(design.model, design.shape));
  if (UsedPart(own.model, *model, baseline.model) !=
      UsedPart(baseline.model, *model, baseline.model))
    return absl::OkStatus();
  return absl::FailedPreconditionError(
      "it changes only parts that this task's model does not have");
}

// Tables sized by length must have one shape along a chain of pre-training. A model without any
// keeps its task's own length, so that adding a longer task does not retrain it.
absl::Status Designer::ShareLength(size_t row, Design& design) const {
  TaskShape common = design.shape;
  for (size_t task = 0; task < shapes_.size(); ++task) {
    if (grid_.OriginTask(task) == grid_.OriginTask(grid_.task_index(row))) {
      common.max_length = std::max(common.max_length, shapes_[task].max_length);
    }
  }
  if (common.max_length == design.shape.max_length) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(const int64_t own_count, CountParameters(design.model, design.shape));
  ABSL_ASSIGN_OR_RETURN(const int64_t common_count, CountParameters(design.model, common));
  if (own_count != common_count) design.shape = common;
  return absl::OkStatus();
}

absl::Status Designer::MatchParameters(size_t row, Design& design) const {
  Sizing written{.ffn_width = design.model.ffn_width};
  ABSL_ASSIGN_OR_RETURN(written.parameters, CountParameters(design.model, design.shape));
  ABSL_ASSIGN_OR_RETURN(const Design baseline, DesignRow(grid_.baseline(row)));
  ABSL_ASSIGN_OR_RETURN(const int64_t target, CountParameters(baseline.model, baseline.shape));

  const Sizing nearest = NearestSizing(design, written, target);
  const double ratio = static_cast<double>(nearest.parameters) / static_cast<double>(target);
  if (std::abs(ratio - 1) > kMatchTolerance) {
    design.notes.push_back(absl::StrFormat(
        "cannot match the baseline's parameters: the nearest ffn_width, %d, gives %.2f times as "
        "many, so it stays %d",
        nearest.ffn_width, ratio, written.ffn_width));
  } else if (nearest.ffn_width != written.ffn_width) {
    design.model.ffn_width = nearest.ffn_width;
    design.notes.push_back(
        absl::StrFormat("ffn_width is %d, not %d, to match the baseline's parameters",
                        nearest.ffn_width, written.ffn_width));
  }
  return absl::OkStatus();
}

absl::StatusOr<RunSpec> SpecOfRow(const Grid& grid, size_t row, const Designer& designer,
                                  TaskShelf& shelf) {
  ABSL_ASSIGN_OR_RETURN(Design design, designer.DesignRow(row));
  ABSL_ASSIGN_OR_RETURN(const Task* const task, shelf.Get(grid.task_index(row)));
  return RunSpec{.task = task,
                 .model = std::move(design.model),
                 .shape = design.shape,
                 .training = grid.setup(row).training,
                 .probes = grid.task(row).probes,
                 .init_seed = grid.setup(row).init_seed};
}

}  // namespace ablate
