#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/output_files.h"
#include "harness/cli/command.h"
#include "harness/cli/progress.h"
#include "harness/probe/heatmaps.h"
#include "harness/sweep/stored_runs.h"
#include "harness/task/held_out.h"
#include "results/document/outputs.h"
#include "results/document/pictures.h"
#include "results/document/wording.h"

namespace ablate {
namespace {

int64_t LengthOf(const Batch& batch, int64_t row) {
  return std::max(batch.input.lengths[row],
                  batch.source.rows() > 0 ? batch.source.lengths[row] : 0);
}

// So that their maps line up: of the lengths that are not rare, the nearest to the training length.
Batch ExamplesOfOneLength(const Task& task, int64_t most) {
  constexpr int64_t kRare = 8;
  const auto flaws = [&](const Batch& batch) {
    return std::tuple(batch.rows() < std::min(kRare, most),
                      std::abs(LengthOf(batch, 0) - task.info().training_length), -batch.rows());
  };
  Batch best;
  for (const Batch& batch : TestBatches(task)) {
    std::map<int64_t, std::vector<int64_t>> by_length;
    for (int64_t row = 0; row < batch.rows(); ++row) by_length[LengthOf(batch, row)].push_back(row);
    for (const auto& [length, rows] : by_length) {
      Batch alike = batch.Rows(std::span(rows).first(std::min(most, std::ssize(rows))));
      if (best.rows() == 0 || flaws(alike) < flaws(best)) best = std::move(alike);
    }
  }
  return best;
}

void AddHeatmaps(const std::string& name, const Model& model, const Task& task,
                 const Arguments& arguments, Document& document) {
  const int64_t positions = arguments.Int("--positions");
  DocumentSection table = {.title = name, .charts = PositionCharts(model, positions)};
  table.paragraphs = {table.charts.empty() ? "Its positions leave the input alone."
                                           : "Blue is above zero, and orange below."};
  document.sections.push_back(std::move(table));

  const Batch sample = ExamplesOfOneLength(task, arguments.Int("--examples"));
  if (sample.rows() == 0) return;
  DocumentSection maps = {.title = name + ": attention",
                          .minor = true,
                          .charts = AttentionCharts(model, sample, positions)};
  maps.paragraphs = {
      maps.charts.empty()
          ? "It forms no attention weights."
          : absl::StrCat("The mean weights over ", Counted(sample.rows(), "test example"), " of ",
                         Counted(LengthOf(sample, 0), "position"), ". The longest in training has ",
                         task.info().training_length, ".")};
  document.sections.push_back(std::move(maps));
}

absl::Status Draw(const Arguments& arguments) {
  RunChoice choice = {.folder = arguments.Text("DIR"),
                      .variants = arguments.Texts("--variants"),
                      .tasks = arguments.Texts("--tasks")};
  if (arguments.Has("--seed")) choice.seed = arguments.Int("--seed");
  Document document = {.title = "Positions and attention in trained models"};
  Progress progress;
  ABSL_RETURN_IF_ERROR(VisitStoredRuns(choice, progress, [&](const StoredRun& run) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const auto model, run.TrainedModel());
    AddHeatmaps(run.row.Name(), *model, *run.spec.task, arguments, document);
    return absl::OkStatus();
  }));
  if (document.sections.empty()) {
    return absl::NotFoundError(absl::StrCat(choice.folder, " holds no such run that ended well"));
  }
  const std::string out = arguments.Has("--out") ? arguments.Text("--out") : choice.folder;
  ABSL_RETURN_IF_ERROR(WriteOutputs(out, RenderPages(std::move(document), "probe"), IsOurOutput));
  std::cout << Printable(out) << "/probe.html\n";
  return absl::OkStatus();
}

const bool kRegistered = RegisterCommand({
    .name = "probe",
    .summary = "Draw trained models' position tables, their similarity, and attention maps.",
    .flags = {{.name = "DIR",
               .type = FlagType::kText,
               .help = "A folder that `run` wrote. Runs without kept weights are trained again.",
               .required = true},
              {"--variants", FlagType::kList, "Only these."},
              {"--tasks", FlagType::kList, "Only these."},
              {"--seed", FlagType::kInt, "The run to draw. By default, each row's first."},
              {"--positions", FlagType::kInt, "The most positions to show.", "64"},
              {"--examples", FlagType::kInt, "The most test examples to average over.", "32"},
              {"--out", FlagType::kText, "Where probe.html and probe.md go. By default, DIR."}},
    .examples = {"ablate probe runs/quick --variants vanilla,rope --tasks language_model",
                 "ablate probe runs/quick --variants vanilla --tasks recall --examples 1"},
    .run = Draw,
});

}  // namespace
}  // namespace ablate
