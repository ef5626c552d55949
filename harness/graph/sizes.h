#ifndef HARNESS_GRAPH_SIZES_H_
#define HARNESS_GRAPH_SIZES_H_

#include <optional>
#include <span>
#include <string>

#include "harness/graph/trace.h"

namespace ablate::graph {

// A size that varies, and code that gives it.
struct KnownSize {
  Size size;
  std::string code;
};

std::optional<std::string> FindSize(const Size& wanted, std::span<const KnownSize> known);

// Arithmetic on those that gives `wanted` in every pass: k a + c, k a b + c, a + b + c or
// (a + c) // k.
std::optional<std::string> DeriveSize(const Size& wanted, std::span<const KnownSize> known);

}  // namespace ablate::graph

#endif  // HARNESS_GRAPH_SIZES_H_
