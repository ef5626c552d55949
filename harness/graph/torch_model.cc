#include "harness/graph/torch_model.h"

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "harness/graph/classes.h"
#include "harness/graph/code.h"
#include "harness/graph/flow.h"
#include "harness/graph/helpers.h"
#include "harness/graph/modules.h"
#include "harness/graph/trace.h"
#include "harness/run/safetensors.h"
#include "harness/training/model_optimizer.h"

namespace ablate {
namespace graph {
namespace {

constexpr std::string_view kModelMethods = R"(
def forward(self, $PARAMETERS) -> Tensor:
    """$SHAPES

    Rows are padded on the right, and `lengths` [batch] counts what is not padding.
    """
    context = Context(self, $INPUT.device)
    features = self.read($ARGUMENTS, context)
    return self.scores(features.flatten(0, -2), context).unflatten(0, features.shape[:-1])

def loss(self, $FIRST, targets: Tensor, $OPTIONS, progress: float | Tensor = 0.0) -> tuple[Tensor, Tensor, Tensor]:
    """The task's mean loss; that with its penalties; and the mean auxiliary loss of a row.

    Training descends the sum of the last two. $TARGETS
    `progress` is the share of training's steps that lie behind.
    """
    context = Context(self, $INPUT.device, progress)
    features = self.read($ARGUMENTS, context).flatten(0, -2)
$SCORED
    losses, objectives = self.losses(features, $WANTED, context)
    shares = scored / scored.sum().clamp(min=1)
    auxiliary = sum((loss.mean() for loss in context.auxiliary_losses), shares.new_zeros(()))
    return (losses * shares).sum(), (objectives * shares).sum(), auxiliary

def read(self, $REQUIRED, context: Context) -> Tensor:
$LENGTHS
    return self.features($KEYWORDS, context=context)

def parameter_groups(self, learning_rate: float = $RATE) -> list[dict]:
    """For torch.optim, at the peak of the schedule. Each group names its optimizer."""
    return [
        {**group, "params": parameters_named(self, names), "lr": learning_rate * group["rate_factor"]}
        for group, names in PARAMETER_GROUPS
    ]
)";

constexpr std::string_view kMoveBySign = R"(
@torch.no_grad()
def move_by_sign(self) -> None:
    """Call before clipping. These move against their gradient's sign, and are in no group."""
    for step, names in $GROUPS:
        for parameter in parameters_named(self, names):
            parameter -= step * parameter.grad.sign()
            parameter.grad = None
)";

constexpr std::string_view kKeepOnSpheres = R"(
@torch.no_grad()
def keep_on_spheres(self) -> None:
    """Call after each update. These weights' vectors have length 1."""
    for axis, names in $GROUPS:
        for parameter in parameters_named(self, names):
            parameter.copy_(F.normalize(parameter, dim=axis))
)";

// "decoder.layers.*.mixer.query.weight"
std::string InAnyLayer(std::string_view name) {
  std::vector<std::string_view> parts = absl::StrSplit(name, '.');
  for (std::string_view& part : parts) {
    if (std::ranges::all_of(part, absl::ascii_isdigit)) part = "*";
  }
  return absl::StrJoin(parts, ".");
}

// Pairs of a setting and the names of the weights that have it. `setting` is empty for none.
std::vector<std::string> Groups(const std::vector<TorchModel::Weight>& weights,
                                const auto& setting) {
  std::map<std::string, std::set<std::string>> settings;  // by pattern
  for (const TorchModel::Weight& weight : weights)
    settings[InAnyLayer(weight.name)].insert(setting(weight));
  std::vector<std::pair<std::string, std::vector<std::string>>> groups;
  for (const TorchModel::Weight& weight : weights) {
    const std::string own = setting(weight);
    if (own.empty()) continue;
    auto group = std::ranges::find(groups, own, &decltype(groups)::value_type::first);
    if (group == groups.end()) group = groups.insert(group, {own, {}});
    const std::string pattern = InAnyLayer(weight.name);
    const std::string name =
        absl::StrCat("\"", settings[pattern].size() == 1 ? pattern : weight.name, "\"");
    if (std::ranges::count(group->second, name) == 0) group->second.push_back(name);
  }
  std::vector<std::string> pairs;
  pairs.reserve(groups.size());
  for (const auto& [own, names] : groups)
    pairs.push_back(absl::StrCat("(", own, ", [", absl::StrJoin(names, ", "), "])"));
  return pairs;
}

std::string ParameterGroups(const std::vector<TorchModel::Weight>& weights,
                            const TrainingConfig& training) {
  const auto setting = [&](const TorchModel::Weight& weight) {
    if (weight.entry->init.frozen || weight.entry->init.sign_step != 0) return std::string();
    const UpdateRule rule = UpdateRuleOf(training, *weight.entry);
    return absl::StrCat(R"({"optimizer": ")", rule.optimizer, R"(", "rate_factor": )",
                        RealLiteral(rule.rate_factor), R"(, "weight_decay": )",
                        RealLiteral(rule.weight_decay), R"(, "eps": )", RealLiteral(rule.epsilon),
                        R"(, "betas": ()", RealLiteral(training.beta1, true), ", ",
                        RealLiteral(training.beta2, true), ")}");
  };
  return absl::StrCat("PARAMETER_GROUPS = [\n",
                      Indented(absl::StrJoin(Groups(weights, setting), ",\n") + ","), "]\n");
}

// What some weights need besides their optimizer.
std::string UpdateMethods(const std::vector<TorchModel::Weight>& weights) {
  std::string methods;
  const auto add = [&](std::string_view method, const auto& setting) {
    const std::vector<std::string> groups = Groups(weights, setting);
    if (!groups.empty())
      methods += absl::StrReplaceAll(
          method, {{"$GROUPS", absl::StrCat("[", absl::StrJoin(groups, ", "), "]")}});
  };
  add(kMoveBySign, [](const TorchModel::Weight& weight) {
    return weight.entry->init.sign_step == 0 ? "" : RealLiteral(weight.entry->init.sign_step);
  });
  add(kKeepOnSpheres, [](const TorchModel::Weight& weight) {
    const int axis = weight.entry->init.frozen ? 0 : weight.entry->init.unit_axis;
    return axis == 0 ? "" : absl::StrCat(weight.transposed ? -3 - axis : axis);
  });
  return methods;
}

std::string ShapesOf(const Model& model, std::string_view input) {
  const TaskShape& task = model.task();
  const bool predicts_tokens = task.prediction == Prediction::kTokens;
  return absl::StrCat(
      input,
      task.vocabulary > 0 ? " [batch, length]"
                          : absl::StrCat(" [batch, length, ", task.input_width, "]"),
      " to ", IsRealValued(task.prediction) ? "values" : "logits",
      IsPooled(task.prediction) ? " [batch, " : " [batch, length, ",
      predicts_tokens ? task.vocabulary : task.outputs, "].",
      model.config().architecture == Architecture::kEncoderDecoder ? " The encoder reads `source`."
                                                                   : "");
}

std::string ModelMethods(const Model& model, const TrainingConfig& training) {
  const std::string input = model.task().vocabulary > 0 ? "tokens" : "vectors";
  std::vector<std::pair<std::string, std::string>> sequences = {{input, "lengths"}};
  if (model.config().architecture == Architecture::kEncoderDecoder)
    sequences.emplace_back("source", "source_lengths");
  std::vector<std::string> first, options, required, arguments, keywords, lengths;
  for (const auto& [rows, counts] : sequences) {
    first.push_back(rows + ": Tensor");
    options.push_back(counts + ": Tensor | None = None");
    required.push_back(absl::StrCat(rows, ": Tensor, ", counts, ": Tensor | None"));
    arguments.push_back(absl::StrCat(rows, ", ", counts));
    keywords.push_back(absl::StrCat(rows, "=", rows, ", ", counts, "=", counts));
    lengths.push_back(absl::StrCat("    ", counts, " = checked_lengths(", rows, ", ", counts,
                                   ", self.max_length)"));
  }
  const bool real_valued = IsRealValued(model.task().prediction);
  const int64_t ahead = model.readout().targets_ahead();
  const auto joined = [](const std::vector<std::string>& items) {
    return absl::StrJoin(items, ", ");
  };
  return absl::StrReplaceAll(
      kModelMethods,
      {{"$PARAMETERS", joined(first) + ", " + joined(options)},
       {"$FIRST", joined(first)},
       {"$OPTIONS", joined(options)},
       {"$REQUIRED", joined(required)},
       {"$ARGUMENTS", joined(arguments)},
       {"$KEYWORDS", joined(keywords)},
       {"$LENGTHS", absl::StrJoin(lengths, "\n")},
       {"$INPUT", input},
       {"$SHAPES", ShapesOf(model, input)},
       {"$TARGETS",
        real_valued ? "A target of NaN is not scored." : "A negative target is not scored."},
       {"$SCORED",
        real_valued ? "    targets = targets.flatten(0, -2)\n    scored = ~targets[:, :1].isnan()"
                    : "    scored = targets.reshape(-1, 1) >= 0"},
       {"$WANTED", real_valued ? "targets.nan_to_num()"
                   : ahead > 0 ? absl::StrCat("with_targets_ahead(targets, ", ahead, ")")
                               : "targets.reshape(-1, 1)"},
       {"$RATE", RealLiteral(training.learning_rate, true)}});
}

TorchModel Write(const Model& model, const TrainingConfig& training, std::string_view title) {
  std::vector<Trace> traces;
  for (const bool in_training : {false, true}) traces.emplace_back(model, in_training);
  Modules modules(model, traces);
  std::vector<Flow> flows;
  flows.reserve(traces.size());
  for (const Trace& trace : traces) flows.emplace_back(trace, modules);
  const Classes classes = WriteClasses(modules, flows);

  TorchModel written;
  for (const Weight& weight : modules.weights())
    written.weights.push_back(
        {modules.PathOf(weight), weight.entry, weight.form == Weight::Form::kLinear});
  const std::string body = absl::StrCat(
      Docstring(absl::StrCat(model.parameters().count(),
                             " parameters, for any batch size and any length up to max_length.")),
      "\n\nmax_length = ", model.task().max_length, "\n\ndef __init__(self) -> None:\n",
      Indented("super().__init__()\n" + classes.constructor), ModelMethods(model, training),
      UpdateMethods(written.weights), classes.methods);
  const std::string code =
      Finished(absl::StrCat(classes.components, ParameterGroups(written.weights, training),
                            "\n\nclass Model(nn.Module):\n", Indented(body)));
  const std::string rest = HelpersFor(code) + code;
  written.source = absl::StrCat(
      Docstring(title), "\n\n", absl::StrContains(rest, "math.") ? "import math\n\n" : "",
      "import torch\n", absl::StrContains(rest, "F.") ? "import torch.nn.functional as F\n" : "",
      "from torch import Tensor, nn\n\n",
      "Branch = nn.Module  # or any other function from a tensor to a tensor\n\n\n", rest);
  return written;
}

}  // namespace
}  // namespace graph

absl::StatusOr<TorchModel> WriteTorchModel(const Model& model, const TrainingConfig& training,
                                           std::string_view title) try {
  return graph::Write(model, training, title);
} catch (const ShapeError& error) {
  return absl::InvalidArgumentError(
      absl::StrCat("it cannot be written in PyTorch: ", error.what()));
}

std::string EncodeTorchWeights(const TorchModel& written, const Model& model) {
  const auto frozen = model.parameters().frozen();
  Safetensors content = {.metadata = {{"format", "pt"}}};
  std::deque<std::vector<float>> copies;
  for (auto next_frozen = frozen.begin(); const auto& [name, entry, transposed] : written.weights) {
    std::span<const float> values =
        entry->init.frozen ? next_frozen++->second : model.parameters().values(*entry);
    std::vector<int64_t> shape;
    shape.reserve(entry->shape.rank());
    for (int axis = 0; axis < entry->shape.rank(); ++axis) shape.push_back(entry->shape[axis]);
    if (transposed) {
      std::vector<float>& copy = copies.emplace_back(values.size());
      for (int64_t row = 0; row < shape[0]; ++row) {
        for (int64_t column = 0; column < shape[1]; ++column)
          copy[column * shape[0] + row] = values[row * shape[1] + column];
      }
      values = copy;
      std::swap(shape[0], shape[1]);
    }
    content.tensors[name] = TensorBytes::Of(std::move(shape), values);
  }
  return EncodeSafetensors(content);
}

}  // namespace ablate
