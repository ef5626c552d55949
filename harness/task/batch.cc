#include "harness/task/batch.h"

#include <algorithm>

namespace ablate {
namespace {

template <typename T>
std::vector<T> SliceRows(const std::vector<T>& all, int64_t rows, int64_t begin, int64_t end) {
  if (all.empty()) return {};
  const int64_t row_size = std::ssize(all) / rows;
  return {all.begin() + begin * row_size, all.begin() + end * row_size};
}

Sequences SliceRows(const Sequences& all, int64_t begin, int64_t end) {
  return {.length = all.length,
          .lengths = SliceRows(all.lengths, all.rows(), begin, end),
          .tokens = SliceRows(all.tokens, all.rows(), begin, end),
          .vectors = SliceRows(all.vectors, all.rows(), begin, end)};
}

}  // namespace

int64_t Batch::CountScored() const {
  return std::ssize(targets) - std::ranges::count(targets, kUnscored);
}

Batch Batch::Rows(int64_t begin, int64_t end) const {
  return {.source = SliceRows(source, begin, end),
          .input = SliceRows(input, begin, end),
          .targets = SliceRows(targets, rows(), begin, end),
          .target_values = SliceRows(target_values, rows(), begin, end)};
}

}  // namespace ablate
