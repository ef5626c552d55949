#include <algorithm>
#include <iostream>
#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "harness/bench/benchmarks.h"
#include "harness/bench/shapes.h"
#include "harness/bench/step_profile.h"
#include "harness/cli/command.h"
#include "harness/kernels/platform.h"
#include "harness/suite/suite.h"
#include "harness/variant/fields.h"
#include "harness/variant/resolved_suite.h"
#include "harness/variant/variants.h"
#include "results/document/outputs.h"

namespace ablate {
namespace {

// The variant at `shape`, or at each of --lengths.
absl::Status AddCases(const std::string& variant, BenchShape shape, const Arguments& arguments,
                      std::vector<StepCase>& cases) {
  const auto add = [&](std::string_view suffix) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(
        StepCase next,
        MakeBenchCase(variant, shape, arguments.Text("--architecture"), arguments.Text("--suite")));
    next.name += suffix;
    next.training.precision = EnumOfKey<Precision>(kPrecisionKeys, arguments.Text("--precision"));
    if (next.training.precision == Precision::kBf16) next.name += "/bf16";
    next.training.shards = arguments.Int("--shards");
    if (std::ranges::count(cases, next.name, &StepCase::name) == 0) cases.push_back(next);
    return absl::OkStatus();
  };
  if (!arguments.Has("--lengths")) return add("");
  for (const std::string& length : arguments.Texts("--lengths")) {
    if (!absl::SimpleAtoi(length, &shape.length) || shape.length < 1 || shape.length > 1 << 20) {
      return absl::InvalidArgumentError(
          absl::StrCat("--lengths: '", length, "' is not a whole number from 1 to 1048576"));
    }
    ABSL_RETURN_IF_ERROR(add(absl::StrCat("/length:", shape.length)));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>> ChooseVariants(const Arguments& arguments) {
  if (arguments.Has("--variants")) return ExpandAll(arguments.Texts("--variants"));
  if (!arguments.Has("--suite")) return std::vector<std::string>{"vanilla"};
  ABSL_ASSIGN_OR_RETURN(const ResolvedSuite suite,
                        ResolveSuite(LoadSuite(arguments.Text("--suite"))));
  std::vector<std::string> names(suite.variants.size());
  std::ranges::transform(suite.variants, names.begin(), &SuiteVariant::name);
  return names;
}

absl::StatusOr<std::vector<StepCase>> ChooseCases(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> variants, ChooseVariants(arguments));
  std::vector<StepCase> cases;
  for (const std::string& shape_name : arguments.Texts("--shapes")) {
    const BenchShape& shape = *std::ranges::find(kBenchShapes, shape_name, &BenchShape::name);
    for (const std::string& variant : variants) {
      const absl::Status status = AddCases(variant, shape, arguments, cases);
      if (!absl::IsFailedPrecondition(status)) {
        ABSL_RETURN_IF_ERROR(status);
      } else {
        std::cerr << variant << ": n/a: " << status.message() << '\n';
      }
    }
  }
  if (cases.empty()) return absl::InvalidArgumentError("nothing to time; try --architecture");
  return cases;
}

absl::StatusOr<std::vector<NamedWorkload>> ChooseWorkloads(const Arguments& arguments,
                                                           const std::vector<StepCase>& cases) {
  const int threads = arguments.Int("--threads");
  const auto wants = [&](const char* what) {
    return std::ranges::count(arguments.Texts("--measure"), what) > 0;
  };
  if (wants("decode") && arguments.Text("--architecture") == "encoder") {
    return absl::InvalidArgumentError("an encoder cannot decode");
  }
  std::vector<NamedWorkload> workloads;
  if (wants("limit")) {
    const auto precision = EnumOfKey<Precision>(kPrecisionKeys, arguments.Text("--precision"));
    workloads.push_back({precision == Precision::kBf16 ? "limit/matmul/bf16" : "limit/matmul",
                         [=] { return MatMulWorkload(precision, threads); }});
  }
  for (const StepCase& c : cases) {
    if (wants("train_step")) {
      workloads.push_back(
          {"train_step/" + c.name, [&c, threads] { return TrainingWorkload(c, threads); }});
    }
    if (wants("score")) {
      workloads.push_back(
          {"score/" + c.name, [&c, threads] { return ScoringWorkload(c, threads); }});
    }
    if (wants("decode")) {
      workloads.push_back(
          {"decode/" + c.name, [&c, threads] { return DecodingWorkload(c, threads); }});
    }
  }
  return workloads;
}

absl::Status Bench(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<StepCase> cases, ChooseCases(arguments));
  if (arguments.Text("--precision") == "bf16" && !HasBf16Products()) {
    std::cerr << "note: " << kEmulatedBf16Note << "\n";
  }
  const BenchSettings settings = {static_cast<int>(arguments.Int("--threads")),
                                  arguments.Int("--repetitions"), arguments.Real("--min-time")};
  if (arguments.Has("--profile")) {
    if (arguments.Has("--out")) return absl::InvalidArgumentError("--profile writes no --out file");
    for (const StepCase& step_case : cases) {
      std::cout << ProfileStep(step_case, settings.repetitions * settings.min_seconds) << '\n';
    }
    return absl::OkStatus();
  }
  ABSL_RETURN_IF_ERROR(CheckOutputFile(arguments.Text("--out")));
  ABSL_ASSIGN_OR_RETURN(const auto workloads, ChooseWorkloads(arguments, cases));
  const std::string json = RunBenchmarks(workloads, settings);
  return arguments.Has("--out") ? WriteOutputFile(arguments.Text("--out"), json) : absl::OkStatus();
}

const bool kRegistered = RegisterCommand(
    {.name = "bench",
     .summary = "Time training steps and inference at standard shapes.",
     .flags =
         {
             {"--variants", FlagType::kList,
              "Variants, or all. By default vanilla, or the suite's."},
             {"--suite", FlagType::kText, "Take the variants and the baseline from this suite."},
             {"--shapes", FlagType::kList, "Sizes of model and batch.", "tiny,small",
              "tiny|small|long|medium|proxy"},
             {"--measure", FlagType::kList, "What to time; limit is the fastest matrix product.",
              "train_step", "train_step|score|decode|limit"},
             {"--lengths", FlagType::kList, "Sequence lengths, in place of each shape's own."},
             {"--architecture", FlagType::kText, "The kind of model.", "decoder",
              "decoder|encoder|encoder_decoder"},
             {"--precision", FlagType::kText, "Of the products' operands.", "fp32", "fp32|bf16"},
             {"--threads", FlagType::kInt, "Threads; at most one works on each shard.", "1"},
             {"--shards", FlagType::kInt, "Parts of a training batch.", "2"},
             {"--repetitions", FlagType::kInt, "Timings of each benchmark.", "9"},
             {"--min-time", FlagType::kReal, "Seconds in each timing.", "0.1", "", false, 0.001},
             {"--profile", FlagType::kSwitch, "Show where a step goes, on one thread, instead."},
             {"--out", FlagType::kText, "Write Google Benchmark's JSON to this file."},
         },
     .examples = {"ablate bench --variants vanilla,swiglu --shapes small --out bench.json",
                  "ablate bench --measure score,decode --threads 2",
                  "ablate bench --variants sliding_window --shapes long --lengths 1024,4096",
                  "ablate bench --variants switch --shapes small --profile"},
     .run = Bench});

}  // namespace
}  // namespace ablate
