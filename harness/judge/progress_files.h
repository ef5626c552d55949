#ifndef HARNESS_JUDGE_PROGRESS_FILES_H_
#define HARNESS_JUDGE_PROGRESS_FILES_H_

#include <span>
#include <string>

#include "absl/status/status.h"
#include "harness/judge/ledger.h"

namespace ablate {

// The answer to the last of `tries`.
std::string AnswerLine(std::span<const Try> tries);
Json AnswerJson(std::span<const Try> tries);
// A sentence on what all the kept edits have gained.
std::string TotalAnswer(std::span<const Try> tries);

// results.tsv and judge.html. The first is AlreadyExists if the second would replace a user's file.
absl::Status CheckProgressFiles(const std::string& folder);
absl::Status WriteProgressFiles(std::span<const Try> tries, const std::string& folder);

}  // namespace ablate

#endif  // HARNESS_JUDGE_PROGRESS_FILES_H_
