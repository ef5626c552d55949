// Feeds a fuzz target its seeds without a fuzzer, so that the target keeps building and passing.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "gtest/gtest.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace ablate {
namespace {

// From a buffer of the input's exact size, so that AddressSanitizer sees a read past its end.
int Replay(std::string_view input) {
  const std::vector<uint8_t> bytes(input.begin(), input.end());
  return LLVMFuzzerTestOneInput(bytes.data(), bytes.size());
}

TEST(FuzzTarget, SurvivesItsSeedsWholeAndCutShort) {
  const char* folder = std::getenv("FUZZ_SEEDS");
  ASSERT_NE(folder, nullptr);
  int seeds = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    SCOPED_TRACE(entry.path());
    const std::string seed = ReadFile(entry.path()).value();
    EXPECT_EQ(Replay(seed), 0);
    for (size_t size = 1; size < seed.size(); size += 1 + seed.size() / 200) {
      EXPECT_EQ(Replay(std::string_view(seed).substr(0, size)), 0);
    }
    ++seeds;
  }
  EXPECT_GT(seeds, 0);
}

}  // namespace
}  // namespace ablate
