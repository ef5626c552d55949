#ifndef TESTS_HARNESS_TRAINING_SMALL_CASE_H_
#define TESTS_HARNESS_TRAINING_SMALL_CASE_H_

#include <memory>
#include <string_view>

#include "harness/bench/shapes.h"
#include "harness/model/model.h"

namespace ablate {

// An initialised model of odd sizes, with a batch of random tokens.
struct SmallCase {
  explicit SmallCase(std::string_view variant, std::string_view architecture = "decoder",
                     double dropout = 0)
      : step_case(MakeBenchCase(variant, {"odd", 2, 24, 3, 19, 5, 13}, architecture).value()) {
    step_case.model.dropout = dropout;
    model = Model::Build(step_case.model, step_case.shape).value();
    model->Initialize(Random(1));
  }

  StepCase step_case;
  TrainingConfig& training = step_case.training;
  Batch& batch = step_case.batches[0];
  std::unique_ptr<Model> model;
};

}  // namespace ablate

#endif  // TESTS_HARNESS_TRAINING_SMALL_CASE_H_
