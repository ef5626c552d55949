#ifndef HARNESS_PLAN_IDS_H_
#define HARNESS_PLAN_IDS_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "harness/plan/study.h"
#include "results/store/record.h"

// Each hash here covers all that decides what it stands for, and nothing else: no name, no path and
// no thread count can change a run's id. Candidates must have their summaries.
namespace ablate {

std::string HashId(std::string_view text);
std::string HashOf(Json::Array parts);

// All that a candidate's runs share, at so many steps, or at 0 if the trainer decides that.
std::string RunKey(const Candidate& candidate, int64_t steps);

// `pretraining_id` is that of the run whose weights it starts from, or empty.
std::string RunId(const Setting& setting, int64_t seed, std::string_view pretraining_id);

// As PlanRow::fingerprint. It leaves out measured steps, which only some shards know.
std::string Fingerprint(const Row& row, Budget budget);

std::string TimingId(const Candidate& candidate, int64_t threads);
std::string CheckId(const Candidate& candidate);

// The record of a run that has not begun.
RunRecord BlankRecord(const Setting& setting, int64_t seed, std::string_view pretraining_id);

}  // namespace ablate

#endif  // HARNESS_PLAN_IDS_H_
