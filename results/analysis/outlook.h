#ifndef RESULTS_ANALYSIS_OUTLOOK_H_
#define RESULTS_ANALYSIS_OUTLOOK_H_

#include <vector>

#include "results/analysis/report.h"

namespace ablate {

// From the analysed tables of the suite `proxy`, by the rule in docs/outlook.md. It reads only
// scores and costs, and never what a variant is called or made of.
std::vector<Outlook> OutlookOf(const Report& report);

}  // namespace ablate

#endif  // RESULTS_ANALYSIS_OUTLOOK_H_
