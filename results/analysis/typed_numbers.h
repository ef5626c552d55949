#ifndef RESULTS_ANALYSIS_TYPED_NUMBERS_H_
#define RESULTS_ANALYSIS_TYPED_NUMBERS_H_

#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/text/rows.h"

namespace ablate {

// A column of numbers as people and spreadsheets write them: 1234.5, 1,234.5, 1.234,5, 1 234,5,
// 93%, 1.2E-03 or nan. The whole column settles the decimal mark; where it cannot, as for 1,234
// alone, that is an error.
absl::StatusOr<std::vector<double>> ReadNumbers(std::span<const DataRow> rows, size_t column,
                                                std::string_view file);

}  // namespace ablate

#endif  // RESULTS_ANALYSIS_TYPED_NUMBERS_H_
