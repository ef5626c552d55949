#ifndef BASE_AMOUNTS_H_
#define BASE_AMOUNTS_H_

#include <cstdint>
#include <string>

namespace ablate {

// "4.2 s", "85 s", "12 min", "3.5 h".
std::string FormatSeconds(double seconds);

// "640 MB", "1.5 GB", in powers of 1,000.
std::string FormatBytes(int64_t bytes);

}  // namespace ablate

#endif  // BASE_AMOUNTS_H_
