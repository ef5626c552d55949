#include "base/text/delimited.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "base/random.h"

namespace ablate {
namespace {

using Cells = std::vector<std::vector<std::string>>;

std::string RandomText(Random& random, int64_t most_pieces) {
  const std::vector<std::string> pieces = {"a", "b", "é",  " ", "\"", "\"\"",
                                           ",", ";", "\t", "|", "\n"};
  std::string text;
  for (int64_t i = random.Below(most_pieces + 1); i > 0; --i) {
    text += pieces[random.Below(std::ssize(pieces))];
  }
  return text;
}

// As RFC 4180 asks, and at times where it need not.
std::string Written(const std::string& value, char separator, Random& random) {
  const bool needs_quotes =
      value.starts_with(' ') || value.find_first_of({separator, '"', '\n'}) != std::string::npos;
  if (!needs_quotes && random.Below(4) > 0) return value;
  return '"' + absl::StrReplaceAll(value, {{"\"", "\"\""}}) + '"';
}

TEST(DelimitedTest, ReadsBackWhateverAWriterQuotes) {
  const std::vector<std::string> columns = {"x", "y"};
  for (int seed = 0; seed < 2000; ++seed) {
    Random random(seed);
    const char separator = ",;\t|"[random.Below(4)];
    std::string text = std::string("y") + separator + "id" + separator + "x\n";
    std::vector<std::pair<int64_t, Cells>> expected;
    for (int64_t row = random.Below(5); row >= 0; --row) {
      const std::string x = RandomText(random, 5);
      const std::string y = RandomText(random, 5);
      expected.push_back({1 + std::ranges::count(text, '\n'), {{x}, {y}}});
      text += Written(y, separator, random) + separator + "7" + separator;
      text += Written(x, separator, random) + (random.Below(4) > 0 ? "\n" : "\n\n");
    }
    const auto rows = ReadDelimited(text, "f.csv", columns, {.quotes = true});
    ASSERT_TRUE(rows.ok()) << rows.status() << "\n" << text;
    std::vector<std::pair<int64_t, Cells>> read;
    for (const DataRow& row : *rows) read.emplace_back(row.line, row.cells);
    ASSERT_EQ(read, expected) << text;

    const auto unaided = ReadDelimited(text, "f.csv", columns);
    ASSERT_TRUE(unaided.ok() || separator == '\t') << text;
    if (!unaided.ok()) continue;  // refused as ambiguous
    ASSERT_TRUE(std::ranges::equal(*unaided, *rows, {}, &DataRow::cells, &DataRow::cells)) << text;
  }
}

TEST(DelimitedTest, AnyTextGivesWholeRowsOrAnErrorWithItsLine) {
  const std::vector<std::string> columns = {"a", "b"};
  int accepted = 0;
  for (int seed = 0; seed < 3000; ++seed) {
    Random random(seed);
    const std::string text = (seed % 2 == 0 ? "a,b\n" : "") + RandomText(random, 12);
    const int64_t lines = 1 + std::ranges::count(text, '\n');
    const auto rows = ReadDelimited(text, "f", columns);
    if (!rows.ok()) {
      const int64_t line = std::stoi(std::string(rows.status().message().substr(2)));
      ASSERT_TRUE(absl::IsInvalidArgument(rows.status()) && line >= 1 && line <= lines) << text;
      continue;
    }
    accepted += rows->empty() ? 0 : 1;
    for (const DataRow& row : *rows)
      ASSERT_TRUE(row.cells.size() == 2 && row.line <= lines) << text;
  }
  EXPECT_GT(accepted, 50);
}

TEST(DelimitedTest, QuotesInTsvStayTextUnlessTheyCouldEncloseAField) {
  const std::vector<std::string> columns = {"a"};
  const auto rows = ReadDelimited("a\tb\n\"open\t1\n\"Hi\" he said\t2", "f", columns);
  ASSERT_TRUE(rows.ok()) << rows.status();
  EXPECT_EQ(rows->at(0).cells, Cells{{"\"open"}});
  EXPECT_EQ(rows->at(1).cells, Cells{{"\"Hi\" he said"}});

  const std::string either = "a\tb\n\"open\t1\nclosed\"\t2";
  EXPECT_TRUE(ReadDelimited(either, "f", columns).status().message().starts_with("f:3: "));
  EXPECT_EQ(ReadDelimited(either, "f", columns, {.quotes = false})->size(), 2);
  EXPECT_EQ(ReadDelimited(either, "f", columns, {.quotes = true})->size(), 1);
}

TEST(DelimitedTest, RowsMayEndInCarriageReturnsWhileCellsHoldLineFeeds) {
  const std::vector<std::string> columns = {"a", "b"};
  const std::string text = "a,b\r\"one\ntwo\",1\rthree,2\r";
  EXPECT_TRUE(HasDelimitedHeader(text, columns));
  const auto rows = ReadDelimited(text, "f", columns);
  ASSERT_TRUE(rows.ok()) << rows.status();
  EXPECT_EQ(rows->at(0).cells, (Cells{{"one\ntwo"}, {"1"}}));
  EXPECT_EQ(rows->at(1).cells, (Cells{{"three"}, {"2"}}));
}

TEST(DelimitedTest, WithoutAHeaderEveryRowIsData) {
  const std::vector<std::string> columns = {"2"};
  EXPECT_EQ(ReadDelimited("1,2\n1,2\n", "f", columns, {.header = false})->size(), 2);
}

}  // namespace
}  // namespace ablate
