#include "harness/provenance/provenance.h"

#include <set>
#include <source_location>
#include <string>

#include "absl/strings/str_join.h"
#include "base/files.h"
#include "base/sha256.h"
#include "gtest/gtest.h"
#include "tests/harness/provenance/helper.h"

namespace ablate {
namespace {

std::string DigestLine(const std::string& name) {
  return Sha256(ReadFile("tests/harness/provenance/" + name).value()) + "\n";
}

TEST(SourceHashTest, CoversAPluginAndItsHelpersButNotTheEngine) {
  const std::multiset<std::string> lines = {DigestLine("plugin.cc"), DigestLine("helper.h"),
                                            DigestLine("helper.cc")};
  EXPECT_EQ(SourceHash(RememberedFile()), Sha256(absl::StrJoin(lines, "")));
}

TEST(SourceHashTest, FallsBackOnTheWholeProgram) {
  EXPECT_EQ(SourceHash(std::source_location::current().file_name()),
            Sha256(ReadFile("/proc/self/exe").value()));
}

}  // namespace
}  // namespace ablate
