#ifndef TASKS_METRICS_NGRAMS_H_
#define TASKS_METRICS_NGRAMS_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace ablate {

using Words = std::vector<std::string>;
using NgramCounts = std::map<std::string, int64_t>;

Words WordsOf(std::string_view text);
NgramCounts CountNgrams(const Words& words, int64_t order);

// How many n-grams the two share, counting repeats.
int64_t CountShared(const NgramCounts& a, const NgramCounts& b);

}  // namespace ablate

#endif  // TASKS_METRICS_NGRAMS_H_
