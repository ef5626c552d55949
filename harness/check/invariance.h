#ifndef HARNESS_CHECK_INVARIANCE_H_
#define HARNESS_CHECK_INVARIANCE_H_

#include <cstdint>
#include <vector>

#include "harness/check/subject.h"

// The checks on what an output may depend on. Each changes a batch and compares the outputs.
namespace ablate::check {

// A sample batch and what the subject makes of it.
struct Trial {
  Trial(Subject& subject, Mode mode, int64_t number = 0)
      : subject(subject),
        mode(mode),
        batch(subject.Sample(number)),
        outputs(subject.Observe(batch, mode)) {}

  Subject& subject;
  Mode mode;
  Batch batch;
  std::vector<Outputs> outputs;
};

// A row's outputs depend neither on the other rows nor on whether there are any.
Fault CheckRows(const Trial& trial);

// They depend neither on what the padding holds nor on how much there is.
Fault CheckPadding(const Trial& trial);

// A decoder's outputs depend neither on later tokens nor on how many there are.
Fault CheckCausality(const Trial& trial);

// A decoder's outputs do depend on its encoder's input.
Fault CheckEncoderUse(const Trial& trial);

// A decoder that is fed a few tokens at a time scores them as it does all at once.
Fault CheckStepwise(const Trial& trial);

}  // namespace ablate::check

#endif  // HARNESS_CHECK_INVARIANCE_H_
