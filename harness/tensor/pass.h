#ifndef HARNESS_TENSOR_PASS_H_
#define HARNESS_TENSOR_PASS_H_

#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "harness/tensor/tensor.h"

namespace ablate {

class Arena;
class FrozenChoices;
struct Profile;

struct PassOptions {
  bool differentiate = false;
  FrozenChoices* choices = nullptr;
  Profile* profile = nullptr;
};

// One run of a model on the calling thread. While it lives, ops take their memory from its arena
// and, if it differentiates, write their derivatives on its tape.
class Pass {
 public:
  Pass(Arena& arena, const PassOptions& options);
  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;
  ~Pass();

  static Pass& Current();

  // Finds the gradient of `objective`, a single number, using up the tape and freeing as it goes.
  // With `tape_length`, it stops at the ops that came before the tape had that length.
  void Backward(const Tensor& objective, size_t tape_length = 0);
  size_t tape_length() const { return tape_.size(); }

  Arena& arena() const { return arena_; }

  // Twice the multiply-adds of the forward products so far. Pointwise work is not counted.
  double flops() const { return flops_; }

  // The model's parameters as this pass sees them; see ParameterStore::Bind.
  std::vector<Tensor> parameters;

 private:
  friend class Op;
  friend class ProfileZone;

  struct Entry {
    std::string_view component, op;
    Gradient output;
    std::vector<Gradient> inputs;  // in a shape-only pass, which counts their memory
    absl::AnyInvocable<void(const float*)> derivative;
  };

  Arena& arena_;
  const PassOptions options_;
  Pass* const outer_;
  std::vector<Entry> tape_;
  std::string_view component_ = "other";
  double flops_ = 0;
};

// Charges the ops in its scope to `component`, whose text must outlive the profile.
class ProfileZone {
 public:
  explicit ProfileZone(std::string_view component)
      : outer_(std::exchange(Pass::Current().component_, component)) {}
  ProfileZone(const ProfileZone&) = delete;
  ProfileZone& operator=(const ProfileZone&) = delete;
  ~ProfileZone() { Pass::Current().component_ = outer_; }

 private:
  std::string_view outer_;
};

}  // namespace ablate

#endif  // HARNESS_TENSOR_PASS_H_
