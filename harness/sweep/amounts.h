#ifndef HARNESS_SWEEP_AMOUNTS_H_
#define HARNESS_SWEEP_AMOUNTS_H_

#include <cstdint>
#include <string>
#include <string_view>

namespace ablate {

// "4.2 s", "85 s", "12 min", "3.5 h".
std::string FormatSeconds(double seconds);

// "640 MB", "1.5 GB", in powers of 1,000.
std::string FormatBytes(int64_t bytes);

// "1 run", "2 runs".
std::string FormatCount(int64_t count, std::string_view noun);

}  // namespace ablate

#endif  // HARNESS_SWEEP_AMOUNTS_H_
