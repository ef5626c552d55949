#include "harness/run/safetensors.h"

#include <bit>
#include <deque>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "gtest/gtest.h"

namespace ablate {
namespace {

std::string FileOf(std::string_view header, std::string_view data) {
  const uint64_t length = header.size();
  return absl::StrCat(std::string_view(reinterpret_cast<const char*>(&length), sizeof(length)),
                      header, data);
}

// Any bit patterns, NaN among them, and any rank, with empty tensors too.
Safetensors RandomContent(Random& random, std::deque<std::vector<float>>& storage) {
  Safetensors content;
  for (int64_t tensor = random.Below(5); tensor > 0; --tensor) {
    std::vector<int64_t> shape(random.Below(4));
    int64_t size = 1;
    for (int64_t& extent : shape) size *= extent = random.Below(4);
    std::vector<float>& values = storage.emplace_back(size);
    for (float& value : values) value = std::bit_cast<float>(static_cast<uint32_t>(random.Bits()));
    content.tensors[absl::StrCat("layer/\"é\\", random.Below(100))] =
        TensorBytes::Of(shape, values);
  }
  if (random.Below(2) == 0) content.metadata["note\n"] = absl::StrCat(random.Bits());
  return content;
}

TEST(Safetensors, WritesThePublishedLayout) {
  const std::vector<float> values = {1, -2};
  const std::string expected = FileOf(R"({"w":{"dtype":"F32","shape":[1,2],"data_offsets":[0,8]}})",
                                      std::string_view("\0\0\x80\x3f\0\0\0\xc0", 8));
  EXPECT_EQ(EncodeSafetensors({.tensors = {{"w", TensorBytes::Of({1, 2}, values)}}}), expected);
}

TEST(Safetensors, RoundTripsAndRefusesEveryOtherLength) {
  for (int seed = 0; seed < 200; ++seed) {
    Random random(seed);
    std::deque<std::vector<float>> storage;
    const Safetensors content = RandomContent(random, storage);
    const std::string file = EncodeSafetensors(content);
    ASSERT_TRUE(ParseSafetensors(file).value() == content) << seed;
    EXPECT_FALSE(ParseSafetensors(file.substr(0, random.Below(std::ssize(file)))).ok()) << seed;
    EXPECT_FALSE(ParseSafetensors(file + "x").ok()) << seed;
  }
}

TEST(Safetensors, WhatSurvivesDamageLiesWithinTheFile) {
  int refused = 0;
  for (int seed = 0; seed < 3000; ++seed) {
    Random random(seed);
    std::deque<std::vector<float>> storage;
    std::string file = EncodeSafetensors(RandomContent(random, storage));
    constexpr std::string_view kBytes = "0123456789-e.,[]{}\"\xff";
    file[random.Below(std::ssize(file))] = kBytes[random.Below(kBytes.size())];
    const absl::StatusOr<Safetensors> content = ParseSafetensors(file);
    if (!content.ok()) {
      ASSERT_TRUE(absl::IsDataLoss(content.status())) << seed;
      ++refused;
      continue;
    }
    for (const auto& [name, tensor] : content->tensors) {
      size_t bytes = sizeof(float);
      for (const int64_t extent : tensor.shape) bytes *= extent;
      ASSERT_EQ(tensor.bytes.size(), bytes) << seed;
      ASSERT_LE(tensor.bytes.data() - file.data() + bytes, file.size()) << seed;
    }
  }
  EXPECT_GT(refused, 1000);
}

TEST(Safetensors, SaysWhatIsWrong) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {R"([])", "not a JSON object"},
      {R"({"w":{"dtype":"F16","shape":[2],"data_offsets":[0,4]}})", "'w' is not of type F32"},
      {R"({"w":{"dtype":"F32","shape":[-1],"data_offsets":[0,4]}})", "no valid shape"},
      {R"({"w":{"dtype":"F32","shape":[2],"data_offsets":[0,8]}})", "outside the file"},
      {R"({"w":{"dtype":"F32","shape":[4611686018427387905],"data_offsets":[0,4]}})", "not match"},
      {R"({"a":{"dtype":"F32","shape":[],"data_offsets":[0,4]},
           "b":{"dtype":"F32","shape":[],"data_offsets":[0,4]}})",
       "overlap"},
      {R"({"__metadata__":{"a":1}})", "more than strings"}};
  for (const auto& [header, cause] : cases) {
    const absl::Status status = ParseSafetensors(FileOf(header, "abcd")).status();
    EXPECT_TRUE(absl::StrContains(status.message(), cause)) << status;
  }
}

}  // namespace
}  // namespace ablate
