#include "harness/task/batch.h"

#include <algorithm>
#include <numeric>

namespace ablate {
namespace {

template <typename T>
std::vector<T> Choose(const std::vector<T>& all, int64_t rows, std::span<const int64_t> chosen) {
  if (all.empty()) return {};
  const int64_t row_size = std::ssize(all) / rows;
  std::vector<T> part;
  part.reserve(chosen.size() * row_size);
  for (const int64_t row : chosen) {
    part.insert(part.end(), all.begin() + row * row_size, all.begin() + (row + 1) * row_size);
  }
  return part;
}

Sequences Choose(const Sequences& all, std::span<const int64_t> chosen) {
  return {.length = all.length,
          .lengths = Choose(all.lengths, all.rows(), chosen),
          .tokens = Choose(all.tokens, all.rows(), chosen),
          .vectors = Choose(all.vectors, all.rows(), chosen),
          .shifts = Choose(all.shifts, all.rows(), chosen)};
}

}  // namespace

int64_t Batch::CountScored() const {
  return std::ssize(targets) - std::ranges::count(targets, kUnscored);
}

Batch Batch::Rows(int64_t begin, int64_t end) const {
  std::vector<int64_t> chosen(end - begin);
  std::iota(chosen.begin(), chosen.end(), begin);
  return Rows(chosen);
}

Batch Batch::Rows(std::span<const int64_t> chosen) const {
  return {.source = Choose(source, chosen),
          .input = Choose(input, chosen),
          .targets = Choose(targets, rows(), chosen),
          .target_values = Choose(target_values, rows(), chosen)};
}

}  // namespace ablate
