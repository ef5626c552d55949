#include "base/embedded.h"

#include <vector>

#include "base/files.h"
#include "gtest/gtest.h"

namespace ablate {
namespace {

TEST(EmbeddedTest, ListsFilesByPrefixInOrderWithTheirContent) {
  const std::vector<EmbeddedFile> files = EmbeddedFiles("tests/base/embedded/");
  ASSERT_EQ(files.size(), 2U);
  EXPECT_EQ(files[0].path, "tests/base/embedded/empty.txt");
  EXPECT_EQ(files[0].content, "");
  EXPECT_EQ(files[1].content, ReadFile("tests/base/embedded/sample.txt").value());
}

TEST(EmbeddedTest, FindsFilesOfOtherRepositoriesByWholePath) {
  EXPECT_NE(FindEmbeddedFile("absl/status/status.h"), nullptr);
  EXPECT_EQ(FindEmbeddedFile("absl/status"), nullptr);
}

TEST(EmbeddedDeathTest, RefusesTwoFilesUnderOnePath) {
  const EmbeddedFile other[] = {{"tests/base/embedded/sample.txt", "other"}};
  EXPECT_DEATH(AddEmbeddedFiles(other), "two different files");
}

}  // namespace
}  // namespace ablate
