#ifndef TESTS_RESULTS_SUPPORT_H_
#define TESTS_RESULTS_SUPPORT_H_

#include <gtest/gtest.h>

#include <string>
#include <string_view>

#include "base/files.h"

namespace ablate {

// A path of the running test's own.
inline std::string ScratchPath(const std::string& name = "results") {
  const testing::TestInfo* test = testing::UnitTest::GetInstance()->current_test_info();
  return testing::TempDir() + "/" + test->test_suite_name() + "." + test->name() + "/" + name;
}

inline std::string SampleFile(const std::string& name) {
  return ReadFile("tests/results/samples/" + name).value();
}

inline testing::AssertionResult Holds(std::string_view text, std::string_view part) {
  if (text.find(part) != std::string_view::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "'" << part << "' is not in:\n" << text.substr(0, 6000);
}

}  // namespace ablate

#endif  // TESTS_RESULTS_SUPPORT_H_
