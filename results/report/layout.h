#ifndef RESULTS_REPORT_LAYOUT_H_
#define RESULTS_REPORT_LAYOUT_H_

#include "results/analysis/report.h"
#include "results/document/document.h"

// Which sections each format has, and in what order.
namespace ablate {

Document TerminalLayout(const Report& report);
Document ShortLayout(const Report& report);  // what a sweep prints: less the tuning and the ranks
Document LatexLayout(const Report& report);  // the terminal's tables alone
Document MarkdownLayout(const Report& report);  // with no pictures, so that it stands alone
// For HTML, and for Markdown with pictures. `with_files` if the report's other files lie beside it.
Document PageLayout(const Report& report, bool with_files);

}  // namespace ablate

#endif  // RESULTS_REPORT_LAYOUT_H_
