#ifndef HARNESS_KERNELS_DESTINATION_H_
#define HARNESS_KERNELS_DESTINATION_H_

namespace ablate::kernels {

// Where a kernel puts a result: over what is there, or added to it. Null `data` skips the result.
struct Destination {
  float* data = nullptr;
  bool accumulate = false;
};

}  // namespace ablate::kernels

#endif  // HARNESS_KERNELS_DESTINATION_H_
