#include "tests/harness/probe/bench.h"

#include <algorithm>
#include <utility>

#include "absl/log/check.h"
#include "harness/config/yaml.h"
#include "harness/model/component.h"
#include "harness/task/registry.h"
#include "harness/variant/variants.h"

namespace ablate {
namespace {

class Identity final : public Stack {
 public:
  Identity(const Site&, const Options&) {}

  StackResult Forward(const Tensor& x, Context& context) const override {
    return {.states = {x, context.lengths}, .layers = {x}};
  }
};

const bool kRegistered = Register<Identity>({.name = "identity", .summary = "No layers."});

class GaussianTask final : public Task {
 public:
  GaussianTask(int64_t length, int64_t width)
      : info_{.shape = {.input_width = width,
                        .prediction = Prediction::kRowValues,
                        .outputs = 1,
                        .max_length = length},
              .metric = "loss"} {}

  const TaskInfo& info() const override { return info_; }

  Batch TrainingBatch(Random random, int64_t step, int64_t rows) const override {
    random = random.Fork(step);
    const int64_t size = info_.shape.max_length * info_.shape.input_width;
    Batch batch = {.input = {.length = info_.shape.max_length}};
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t i = 0; i < size; ++i) batch.input.vectors.push_back(random.Normal());
      batch.input.lengths.push_back(batch.input.length);
      batch.targets.push_back(0);
      batch.target_values.push_back(batch.input.vectors[row * size]);
    }
    return batch;
  }

  std::vector<Batch> CurveBatches() const override { return {TrainingBatch(Random(77), 0, 8)}; }

  Scores Evaluate(Split, Predictor& model) const override {
    const std::vector batches = {TrainingBatch(Random(77), 1, 1500),
                                 TrainingBatch(Random(77), 2, 548)};
    return {.metrics = {{"loss", ScoreBatches(batches, model).loss}}};
  }

 private:
  TaskInfo info_;
};

Options Parsed(std::string_view text, std::span<const OptionSpec> specs) {
  return Options::Parse(ParseYaml(text, "test").value(), specs, "test").value();
}

}  // namespace

std::unique_ptr<Task> MakeGaussianTask(int64_t length, int64_t width) {
  return std::make_unique<GaussianTask>(length, width);
}

std::unique_ptr<Task> LoadTask(std::string_view kind, std::string_view options,
                               Architecture architecture) {
  const TaskKind& found = *Registry<TaskKind>::Find(kind);
  return found.load(Parsed(options, found.options), {architecture}).value();
}

Probe MakeProbe(std::string_view kind, std::string_view options) {
  const ProbeKind& found = *std::ranges::find(Registry<ProbeKind>::All(), kind, &ProbeKind::name);
  return {&found, Parsed(options, found.options)};
}

Bench::Bench(std::unique_ptr<Task> made, std::string_view variant, std::string_view model_keys,
             const TrainingConfig& training, int64_t seed)
    : task(std::move(made)),
      spec{.task = task.get(),
           .model = ResolveVariant(variant, model_keys).value(),
           .shape = task->info().shape,
           .training = training,
           .seed = seed},
      model(StartingModel(spec).value()),
      inference(*model, 1),
      run{.task = *task,
          .trained = inference,
          .training = training,
          .batches = Random(seed).Fork("batches"),
          .random = Random(seed),
          .untrained = [this](const TaskShape& shape) {
            RunSpec other = spec;
            other.shape = shape;
            return StartingModel(other);
          }} {}

Metrics Bench::Measure(std::string_view kind, std::string_view options) const {
  const Probe probe = MakeProbe(kind, options);
  Metrics metrics;
  CHECK_OK(probe.kind->measure(probe.options, run, metrics));
  return metrics;
}

std::vector<double> SlopesOf(Inference& model, int64_t length) {
  const int64_t size = length * model.model().task().input_width;
  Batch units = {.input = {.length = length,
                           .lengths = std::vector<int32_t>(size + 1, length),
                           .vectors = std::vector<float>((size + 1) * size)},
                 .targets = std::vector<int32_t>(size + 1),
                 .target_values = std::vector<float>(size + 1)};
  for (int64_t i = 0; i < size; ++i) units.input.vectors[i * size + i] = 1;
  const std::vector<float> outputs = model.Predict(units).values;
  std::vector<double> slopes(size);
  for (int64_t i = 0; i < size; ++i) slopes[i] = outputs[i] - outputs[size];
  return slopes;
}

}  // namespace ablate
