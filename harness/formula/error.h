#ifndef HARNESS_FORMULA_ERROR_H_
#define HARNESS_FORMULA_ERROR_H_

#include <cstddef>
#include <stdexcept>
#include <string>

#include "harness/tensor/shape_error.h"

namespace ablate::formula {

// A fault at one byte of a formula's text.
struct TextError : std::runtime_error {
  TextError(size_t offset, const std::string& cause) : std::runtime_error(cause), offset(offset) {}

  size_t offset;
};

// A slice with nothing in it, as x[:, :-1] is on a row of one position.
struct EmptySlice : ShapeError {
  using ShapeError::ShapeError;
};

}  // namespace ablate::formula

#endif  // HARNESS_FORMULA_ERROR_H_
