#ifndef VARIANTS_FORMULA_INSTANCE_H_
#define VARIANTS_FORMULA_INSTANCE_H_

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "harness/model/component.h"
#include "variants/formula/parameters.h"
#include "variants/formula/trial.h"
#include "variants/mixer/attention_core.h"

namespace ablate::formula {

// What a formula's caller has besides tensors. Each is null where the slot has none.
struct Caller {
  const Context* view = nullptr;
  Context* context = nullptr;  // the same, where it may be changed
  const Residual::Branch* branch = nullptr;
};

// One formula at its place in a model, with its parameters and the parts that it calls.
class Instance {
 public:
  // Absent if the definition has nothing under `key`. Instances given the same `parameters` share
  // them. Throws ShapeError, which Model::Build reports.
  Instance(const Site& site, const Options& options, std::string_view key,
           Parameters* parameters = nullptr);

  explicit operator bool() const { return code_ != nullptr; }
  bool decodes_stepwise() const { return decodes_stepwise_; }

  // `inputs` are the point's leading ones.
  Tensor operator()(std::vector<Tensor> inputs, const Caller& caller) const;
  Tensor Run(const std::vector<Tensor>& inputs, const Lengths& lengths, const Caller& caller) const;

 private:
  class LiveHost;

  struct Attention {
    AttentionCore core;
    AttentionHooks hooks;
  };

  void MakeParts(const Site& site, const Needs& needs);

  std::shared_ptr<const PointFormula> code_;
  Numbers numbers_;
  Parameters parameters_;
  int64_t min_length_ = 1;
  bool decodes_stepwise_ = true;
  std::vector<Part<Norm>> norms_;
  std::vector<Part<Activation>> activations_;
  std::vector<Attention> attentions_;
  std::vector<Dropout> dropouts_;
  Dropout branch_dropout_;
};

}  // namespace ablate::formula

#endif  // VARIANTS_FORMULA_INSTANCE_H_
