// Usage: write_fake_study FOLDER (VARIANTS TASKS SEEDS | awkward | ladder)
// Writes made-up records and their report, for the browser test and for timing `ablate report`.

#include <cstdint>
#include <string>

#include "absl/log/check.h"
#include "results/report/publish.h"
#include "tests/results/fake_study.h"

int main(int argc, char** argv) {
  CHECK(argc == 3 || argc == 5) << "usage: write_fake_study FOLDER (VARIANTS TASKS SEEDS | KIND)";
  ablate::FakeStudy study(argv[1]);
  if (argc == 5) {
    ablate::FillWithEverything(std::stoll(argv[2]), std::stoll(argv[3]), std::stoll(argv[4]),
                               study);
  } else {
    (argv[2] == std::string("ladder") ? ablate::FillWithLadder
                                      : ablate::FillWithAwkwardRows)(study);
  }
  CHECK_OK(study.store.SavePlan(study.plan));
  CHECK_OK(ablate::PublishReport(argv[1]));
  return 0;
}
