#ifndef RESULTS_DOCUMENT_OUTPUTS_H_
#define RESULTS_DOCUMENT_OUTPUTS_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace ablate {

// Whether it opens as one of our reports, pages, pictures or benchmark files does.
bool IsOurOutput(std::string_view content);

// For `--out FILE`. AlreadyExists if that would replace a file which is not such an output.
absl::Status CheckOutputFile(const std::string& path);
absl::Status WriteOutputFile(const std::string& path, std::string_view content);

}  // namespace ablate

#endif  // RESULTS_DOCUMENT_OUTPUTS_H_
