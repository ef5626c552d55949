// Token ids: their padding is not scored, and their width is not guessed.

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/random.h"
#include "tests/tasks/support.h"

namespace ablate {
namespace {

using Ids = std::vector<int64_t>;

// 300 rows of 4 to 12 ids from 1 to 50, each as `write` has it.
std::string IdRows(const std::function<std::string(Ids)>& write) {
  Random random(0);
  std::string rows;
  for (int row = 0; row < 300; ++row) {
    Ids ids(4 + random.Below(9));
    for (int64_t& id : ids) id = 1 + random.Below(50);
    rows += write(ids);
  }
  return rows;
}

Ids Padded(Ids ids, int64_t pad, bool left = false) {
  ids.insert(left ? ids.begin() : ids.end(), 16 - ids.size(), pad);
  return ids;
}

std::string Record(const Ids& ids, const Ids& mask = {}) {
  return absl::StrCat(R"({"input_ids": [)", absl::StrJoin(ids, ","),
                      mask.empty() ? "" : R"(], "attention_mask": [)", absl::StrJoin(mask, ","),
                      "]}\n");
}

std::string Bytes(const Ids& ids, int width, bool big_endian = false) {
  std::string bytes;
  for (const int64_t id : ids) {
    for (int i = 0; i < width; ++i)
      bytes += static_cast<char>(id >> 8 * (big_endian ? width - 1 - i : i));
  }
  return bytes;
}

std::string Modelled(std::string_view name, std::string_view content, std::string_view more = "") {
  const auto task =
      TryTask("language_model", absl::StrCat("tokenizer: tokens, length: 8, data: {path: ",
                                             WriteScratch(name, content), more, "}"));
  return task.ok() ? Fingerprint(**task) : std::string(task.status().message());
}

TEST(PaddingTest, PaddedRowsAreTheirCleanTwins) {
  const std::string clean =
      Modelled("ids.jsonl", IdRows([](const Ids& ids) { return Record(ids); }));
  ASSERT_EQ(clean.size(), 64) << clean;
  for (const bool left : {false, true}) {
    for (const int64_t pad : {0, 50256, -100, -1}) {
      EXPECT_EQ(Modelled("ids.jsonl",
                         IdRows([&](const Ids& ids) { return Record(Padded(ids, pad, left)); })),
                clean)
          << pad << left;
    }
    const auto masked = [left](const Ids& ids) {
      return Record(Padded(ids, 7, left), Padded(Ids(ids.size(), 1), 0, left));
    };
    EXPECT_EQ(Modelled("ids.jsonl", IdRows(masked)), clean) << "7 is a real id too";
  }
  const auto in_table = [](const Ids& ids) {
    return absl::StrCat("[", absl::StrJoin(Padded(ids, 7), ".0 "), "],[",
                        absl::StrJoin(Padded(Ids(ids.size(), 1), 0), " "), "]\n");
  };
  EXPECT_EQ(Modelled("ids.csv", "input_ids,attention_mask\n" + IdRows(in_table)), clean);
  EXPECT_NE(Modelled("ids.jsonl", IdRows([](const Ids& ids) { return Record(Padded(ids, 0)); }),
                     ", padding: none"),
            clean);
  EXPECT_SAYS(Modelled("ids.jsonl", Record({1, 2, 3}, {1, 1})),
              "ids.jsonl:1: it has 3 ids, and an attention_mask of 2");
}

TEST(PaddingTest, RunsWithinAFileNeedTheKeyThatSettlesThem) {
  const std::string flat = IdRows([](const Ids& ids) { return Bytes(Padded(ids, 0), 2); });
  EXPECT_SAYS(Modelled("ids.bin", flat), "put `padding: 0` under `data`");
  EXPECT_EQ(Modelled("ids.bin", flat, ", padding: 0"),
            Modelled("ids.bin", IdRows([](const Ids& ids) { return Bytes(ids, 2); })));

  Random random(0);
  const std::string coins = IdRows([&](const Ids&) {
    Ids ids(64);
    for (int64_t& id : ids) id = random.Below(2);
    return Record(ids);
  });
  EXPECT_EQ(Modelled("ids.jsonl", coins), Modelled("ids.jsonl", coins, ", padding: none"))
      << "runs by chance";
}

TEST(PaddingTest, DecodedPaddingIsNoText) {
  const auto seen = [](std::string_view pad) {
    const std::string rows =
        IdRows([&](const Ids& ids) { return absl::StrCat(absl::StrJoin(ids, " "), pad, "\n"); });
    return Fingerprint(
        *MakeTask("language_model", "data: " + WriteScratch("decoded.csv", "text\n" + rows)));
  };
  EXPECT_EQ(seen(" [PAD] [PAD]"), seen(""));
  EXPECT_EQ(seen("<pad><pad>"), seen(""));
}

TEST(IdWidthTest, AWidthInDoubtIsRefused) {
  const auto draw = [](int64_t least, int64_t vocabulary, bool skewed) {
    Random random(vocabulary);
    Ids ids(3000);
    for (int64_t& id : ids)
      id = least +
           random.Below(skewed ? 1 + random.Below(1 + random.Below(vocabulary)) : vocabulary);
    return ids;
  };
  for (const bool skewed : {false, true}) {
    for (const int64_t vocabulary : {5, 65, 256, 300, 2048, 50257, 65536}) {
      EXPECT_EQ(Modelled("ids.bin", Bytes(draw(0, vocabulary, skewed), 2)).size(), 64)
          << vocabulary;
      if (vocabulary < 50000) {
        EXPECT_SAYS(Modelled("ids.bin", Bytes(draw(0, vocabulary, skewed), 2, /*big_endian=*/true)),
                    "`format: uint16`")
            << vocabulary;
      }
    }
    for (const Ids& ids : {draw(0, 65, skewed), draw(0, 128'256, skewed),
                           draw(0, 1'000'000, skewed), draw(65'536, 300, skewed)}) {
      EXPECT_SAYS(Modelled("ids.bin", Bytes(ids, 4)), "`format: uint32`");
    }
    const Ids small = draw(0, 65, skewed);
    EXPECT_SAYS(Modelled("ids.bin", Bytes(small, 1)), "`format: uint8`");
    EXPECT_EQ(Modelled("ids.bin", Bytes(small, 1), ", format: uint8"),
              Modelled("ids.bin", Bytes(small, 2)));
  }
}

}  // namespace
}  // namespace ablate
