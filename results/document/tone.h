#ifndef RESULTS_DOCUMENT_TONE_H_
#define RESULTS_DOCUMENT_TONE_H_

#include <array>
#include <cstdint>
#include <string_view>

namespace ablate {

enum class Tone : uint8_t { kPlain, kGood, kBad, kMuted, kNeutral };

// Its class in charts/palette.css.
inline std::string_view ToneClass(Tone tone) {
  constexpr std::array<std::string_view, 5> kClasses = {"plain", "good", "bad", "muted", "neutral"};
  return kClasses[static_cast<size_t>(tone)];
}

}  // namespace ablate

#endif  // RESULTS_DOCUMENT_TONE_H_
