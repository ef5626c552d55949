#ifndef TESTS_HARNESS_SWEEP_FIXTURE_H_
#define TESTS_HARNESS_SWEEP_FIXTURE_H_

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/process/subprocess.h"
#include "gtest/gtest.h"
#include "results/store/plan.h"
#include "results/store/record.h"

namespace ablate {

// AddressSanitizer has memory of its own, and holds freed memory back.
#ifdef __SANITIZE_ADDRESS__
inline constexpr bool kIsSanitized = true;
#else
inline constexpr bool kIsSanitized = false;
#endif

// A model and a task whose runs take milliseconds. A test adds its variants.
inline constexpr std::string_view kTinySuite = R"(
seeds: 2
model: {layers: 1, width: 16, heads: 2, ffn_width: 32, dropout: 0.1}
training: {steps: 12, batch: 4, learning_rate: 3e-3}
tasks: [{kind: language_model, name: text, data: {path: text.txt}, length: 8, held_out_bytes: 256}]
)";

// Tuning, pre-training and fine-tuning, with a variant that is slow enough to be caught midway.
inline constexpr std::string_view kTransferSuite = R"(
seeds: 2
model: {layers: 1, width: 16, heads: 2, ffn_width: 32, dropout: 0.1}
training: {steps: 12, batch: 4, learning_rate: 3e-3}
variants: [{name: slow, model: {position: learned, feed_forward: {kind: faulty, fault: slow}}}]
tasks:
  - {kind: language_model, name: text, data: {path: text.txt}, length: 8, held_out_bytes: 256}
  - {kind: classification, name: labels, data: {path: labels.csv}, length: 16, init_from: text,
     training: {learning_rate: [3e-3, 3e-2]}}
)";

// The same for rounds of seeds and joint tuning.
inline constexpr std::string_view kRoundsSuite = R"(
seeds: auto
max_seeds: 5
max_tuning_seeds: 2
model: {layers: 1, width: 16, heads: 2, ffn_width: 32, dropout: 0.1}
training: {steps: 12, batch: 4, learning_rate: 3e-3}
tune: {training.learning_rate: 1e-2, training.weight_decay: [0, 0.5]}
variants: [{name: slow, model: {feed_forward: {kind: faulty, fault: slow}}}, {name: stuck, training: {learning_rate: 1e-5}}]
tasks: [{kind: language_model, name: text, data: {path: text.txt}, length: 8, held_out_bytes: 256, margin: 1e-6}]
)";

// Runs `ablate`, with the faulty component linked in, in a folder of the test's own.
class ProgramTest : public testing::Test {
 protected:
  struct Outcome {
    int status = -1;     // -1 if a signal ended it
    std::string output;  // standard output and error

    // Whether it ended so and said this.
    testing::AssertionResult Is(int expected_status, std::string_view said = "") const;
  };

  void SetUp() override;
  void TearDown() override;

  static void Write(const std::string& path, std::string_view text);
  static void WriteTinySuite(std::string_view more);  // as suite.yaml

  // `arguments` are split as by a shell.
  std::unique_ptr<Subprocess> Start(std::string_view arguments,
                                    std::string_view program = "faulty_ablate") const;
  static Outcome Finish(Subprocess& process);
  Outcome Ablate(std::string_view arguments) const { return Finish(*Start(arguments)); }

  // Runs a line of shell, in which $ABLATE is the program.
  Outcome Shell(std::string_view line) const;

  // A file of this package.
  std::string DataPath(std::string_view name) const {
    return runfiles_ / "tests/harness/sweep" / name;
  }

  // `ablate run suite.yaml --no-check ...`, into runs/suite unless the arguments say otherwise.
  Outcome Sweep(std::string_view arguments = "") const;

  // The report's rows and the plan's cells, by "task/variant" or "task/size/variant".
  static std::map<std::string, Json> Rows(const std::string& folder = "runs/suite");
  static std::map<std::string, PlanRow> Cells(const std::string& folder = "runs/suite");
  static RunRecord Record(const PlanRun& run, const std::string& folder = "runs/suite");

  // Every score and every point of every curve, in full. Each row must be `ok`.
  static std::string AllBits(const std::string& folder = "runs/suite");

  static std::vector<std::string> FilesIn(const std::string& folder);

  // Processes that run in the current folder, other than this one.
  static int CountNeighbours();

  // Polls until `holds`; false if a generous limit passes first.
  static bool Eventually(const std::function<bool()>& holds);

 private:
  std::filesystem::path runfiles_;
};

}  // namespace ablate

#endif  // TESTS_HARNESS_SWEEP_FIXTURE_H_
