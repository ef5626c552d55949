#ifndef HARNESS_SWEEP_IDENTITY_H_
#define HARNESS_SWEEP_IDENTITY_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "harness/sweep/study.h"
#include "results/store/plan.h"
#include "results/store/record.h"

namespace ablate {

// Each hash here covers all that decides what it stands for, and nothing else: no name, no path and
// no thread count can change a run's id. Rows must have been described (survey.h).

std::string HashId(std::string_view text);

// Of a row whose steps are known: all that its runs share.
std::string RunKey(const Study& study, size_t row);

// `pretraining_id` is that of the run whose weights it starts from, or empty.
std::string RunId(std::string_view run_key, int64_t seed, double learning_rate,
                  std::string_view pretraining_id);

// As PlanCell::fingerprint. It leaves out measured steps, which only some shards know.
std::string Fingerprint(const Study& study, size_t row);

std::string TimingId(const Study& study, size_t row, int64_t threads);
std::string CheckId(const Study& study, size_t row);

// The record of a run that has not begun.
RunRecord BlankRecord(const Study& study, size_t row, const PlanRun& run,
                      std::string_view pretraining_id);

}  // namespace ablate

#endif  // HARNESS_SWEEP_IDENTITY_H_
