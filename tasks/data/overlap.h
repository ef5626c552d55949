#ifndef TASKS_DATA_OVERLAP_H_
#define TASKS_DATA_OVERLAP_H_

#include <string_view>

namespace ablate {

// Estimates the share of `held_out` that occurs word for word in `other`: in a long passage, a long
// line or a whole record. Both are running text, or if `ids` token ids. One pass over `other`.
double SharedShare(std::string_view held_out, std::string_view other, bool ids);

}  // namespace ablate

#endif  // TASKS_DATA_OVERLAP_H_
