#ifndef HARNESS_TENSOR_SHAPE_ERROR_H_
#define HARNESS_TENSOR_SHAPE_ERROR_H_

#include <sstream>
#include <stdexcept>
#include <string_view>

namespace ablate {

// Thrown by an op whose inputs do not fit it. Model::Build turns it into an InvalidArgument.
class ShapeError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

  std::string_view slot;  // of the innermost component that was running
};

// Out of line, and with no arguments built until it is called, so that a passing check is cheap.
template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void ThrowShapeError(const Parts&... parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw ShapeError(message.str());
}

}  // namespace ablate

// Throws unless `condition` holds. The message names the op and the shapes:
//   CHECK_SHAPES(x.dim(-1) == w.dim(0), "matmul of ", x.shape(), " and ", w.shape());
#define CHECK_SHAPES(condition, ...) ((condition) ? void() : ::ablate::ThrowShapeError(__VA_ARGS__))

#endif  // HARNESS_TENSOR_SHAPE_ERROR_H_
