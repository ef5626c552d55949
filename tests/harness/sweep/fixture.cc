#include "tests/harness/sweep/fixture.h"

#include <sys/wait.h>
#include <unistd.h>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/files.h"
#include "base/process/stopwatch.h"
#include "base/random.h"
#include "results/store/store.h"

namespace ablate {
namespace {

namespace fs = std::filesystem;

std::string Words(Random& random, int count) {
  const std::vector<std::string> words = {"red", "green", "blue", "cat", "dog", "sees", "the"};
  std::string text;
  for (int i = 0; i < count; ++i)
    absl::StrAppend(&text, words[random.Below(std::ssize(words))], " ");
  return text;
}

std::string RowKey(std::string_view task, std::string_view size, std::string_view variant) {
  return absl::StrCat(task, "/", size, size.empty() ? "" : "/", variant);
}

}  // namespace

testing::AssertionResult ProgramTest::Outcome::Is(int expected_status,
                                                  std::string_view said) const {
  if (status == expected_status && absl::StrContains(output, said))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "exit status " << status << ", after:\n" << output;
}

void ProgramTest::SetUp() {
  runfiles_ = fs::current_path();
  const fs::path folder =
      fs::path(testing::TempDir()) / testing::UnitTest::GetInstance()->current_test_info()->name();
  fs::remove_all(folder);
  fs::create_directories(folder);
  fs::current_path(folder);

  Random random(1);
  std::string text;
  std::string labels = "text,label\n";
  for (int line = 0; line < 300; ++line) {
    absl::StrAppend(&text, Words(random, 8), "\n");
    absl::StrAppend(&labels, line % 2 == 0 ? "cat " : "dog ", Words(random, 2), line, ",", line % 2,
                    "\n");
  }
  Write("text.txt", text);
  Write("labels.csv", labels);
  Write("trainer.sh", ReadFile(DataPath("trainer.sh")).value());
}

void ProgramTest::TearDown() { fs::current_path(runfiles_); }

void ProgramTest::Write(const std::string& path, std::string_view text) {
  ASSERT_TRUE(WriteFileAtomically(path, text).ok());
}

void ProgramTest::WriteTinySuite(std::string_view more) {
  Write("suite.yaml", absl::StrCat(kTinySuite, more));
}

std::unique_ptr<Subprocess> ProgramTest::Start(std::string_view arguments,
                                               std::string_view program) const {
  std::vector<std::string> command = SplitWords(arguments).value();
  command.insert(command.begin(), runfiles_ / "tests/harness/sweep" / program);
  return Subprocess::Start(command).value();
}

ProgramTest::Outcome ProgramTest::Finish(Subprocess& process) {
  Outcome outcome;
  while (const auto line = process.output().Receive())
    absl::StrAppend(&outcome.output, *line, "\n");
  const int status = process.WaitForExit();
  if (WIFEXITED(status)) outcome.status = WEXITSTATUS(status);
  return outcome;
}

ProgramTest::Outcome ProgramTest::Sweep(std::string_view arguments) const {
  return Ablate(absl::StrCat("run suite.yaml --no-check ", arguments));
}

std::map<std::string, Json> ProgramTest::Rows(const std::string& folder) {
  const Json report = Json::Parse(ReadFile(folder + "/report.json").value()).value();
  std::map<std::string, Json> rows;
  for (const Json& row : *report["rows"].array()) {
    const std::string* const size = row["size"].string();
    rows[RowKey(*row["task"].string(), size == nullptr ? "" : *size, *row["variant"].string())] =
        row;
  }
  return rows;
}

std::map<std::string, PlanRow> ProgramTest::Cells(const std::string& folder) {
  const StoredPlan plan = ResultStore(folder).LoadPlan().value();
  std::map<std::string, PlanRow> cells;
  for (const PlanRow& cell : plan.rows) cells[RowKey(cell.task, cell.size, cell.variant)] = cell;
  return cells;
}

RunRecord ProgramTest::Record(const PlanRun& run, const std::string& folder) {
  return ResultStore(folder).LoadRecord(run.id).value();
}

std::string ProgramTest::AllBits(const std::string& folder) {
  std::string bits;
  for (const auto& [name, row] : Rows(folder)) {
    EXPECT_TRUE(row["status"] == "ok") << name << ": " << row["status"].Compact();
    absl::StrAppend(&bits, name, " ", row["values"].Compact(), "\n");
  }
  for (const auto& [name, cell] : Cells(folder)) {
    for (const PlanRun& run : cell.runs) {
      absl::StrAppend(&bits, name, " ", run.id);
      for (const CurvePoint& point : Record(run, folder).curve) {
        absl::StrAppendFormat(&bits, " %d:%a:%a", point.step, point.training_loss,
                              point.validation_loss);
      }
      bits += "\n";
    }
  }
  return bits;
}

std::vector<std::string> ProgramTest::FilesIn(const std::string& folder) {
  std::vector<std::string> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (entry->is_regular_file(error) && entry->path().extension() != ".tmp")
      files.push_back(entry->path());
  }
  return files;
}

int ProgramTest::CountNeighbours() {
  int count = -1;
  std::error_code error;
  for (const auto& process : std::filesystem::directory_iterator("/proc")) {
    if (int id = 0; !absl::SimpleAtoi(process.path().filename().string(), &id)) continue;
    if (std::filesystem::equivalent(process.path() / "cwd", ".", error)) ++count;
  }
  return count;
}

ProgramTest::Outcome ProgramTest::Shell(std::string_view line) const {
  return Finish(
      *Subprocess::Start({"bash", "-c", std::string(line)}, {{"ABLATE", DataPath("faulty_ablate")}})
           .value());
}

bool ProgramTest::Eventually(const std::function<bool()>& holds) {
  for (const Stopwatch stopwatch; stopwatch.seconds() < 120; usleep(5000)) {
    if (holds()) return true;
  }
  return false;
}

}  // namespace ablate
