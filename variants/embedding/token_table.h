#ifndef VARIANTS_EMBEDDING_TOKEN_TABLE_H_
#define VARIANTS_EMBEDDING_TOKEN_TABLE_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "harness/model/component.h"

namespace ablate {

// A vector for each of `tokens`. With a `share` below 1 it is the product of a table that much
// narrower and a projection, which keeps the entries' deviation.
struct TokenTable {
  TokenTable() = default;
  TokenTable(const Site& site, std::string_view name, int64_t tokens, double share = 1,
             bool only_output = false) {
    const int64_t width = site.dims.width;
    const int64_t rank = std::max(1L, std::lround(width * share));
    rows = site.Declare(
        name, {tokens, rank},
        only_output ? site.OutputInit(Role::kTable, width) : site.MatrixInit(Role::kTable, width));
    if (share < 1) {
      projection = site.Declare(absl::StrCat(name, "_projection"), {width, rank},
                                Init::Normal(1 / std::sqrt(rank)));
    }
  }

  // A negative id reads zeros.
  Tensor Read(const Indices& ids) const {
    const Tensor narrow = GatherRows(rows, ids);
    return projection ? MatMulTransposed(narrow, projection) : narrow;
  }

  Tensor Logits(const Tensor& h) const {
    return MatMulTransposed(projection ? MatMul(h, projection) : h, rows);
  }

  Parameter rows;        // [tokens, rank]
  Parameter projection;  // [width, rank], or absent
};

}  // namespace ablate

#endif  // VARIANTS_EMBEDDING_TOKEN_TABLE_H_
