#include "tasks/metrics/script.h"

#include <cstdint>

#include "base/text/unicode.h"

namespace ablate {
namespace {

// With its combining marks.
std::string_view TakeCharacter(std::string_view& text) {
  size_t size = CharacterBoundary(text, 1);
  while (FirstLetter(text.substr(size)) == Letter::kMark) size = CharacterBoundary(text, size + 1);
  const std::string_view character = text.substr(0, size);
  text.remove_prefix(size);
  return character;
}

}  // namespace

Script Script::Of(std::span<const std::string> references) {
  int64_t letters = 0;
  int64_t ascii = 0;
  int64_t unspaced = 0;
  int64_t gaps = 0;  // spaces between two unspaced letters
  for (std::string_view rest : references) {
    while (!rest.empty()) {
      const Letter letter = FirstLetter(TakeCharacter(rest));
      letters += letter != Letter::kNone ? 1 : 0;
      ascii += letter == Letter::kAscii ? 1 : 0;
      if (letter != Letter::kUnspaced) continue;
      ++unspaced;
      gaps += rest.starts_with(' ') && FirstLetter(rest.substr(1)) == Letter::kUnspaced ? 1 : 0;
    }
  }
  // A segmenter leaves a space after every few characters, and then the usual words are right.
  return {.beyond_ascii = 20 * (letters - ascii) > letters,
          .unspaced = 20 * unspaced > letters && 5 * gaps < unspaced};
}

std::string Script::SpaceOut(std::string_view text) const {
  if (!unspaced) return std::string(text);
  std::string spaced;
  while (!text.empty()) {
    const std::string_view character = TakeCharacter(text);
    const Letter letter = FirstLetter(character);
    const bool alone =  // their punctuation too
        letter == Letter::kUnspaced || (letter == Letter::kNone && character.size() > 2);
    spaced.append(alone ? " " : "").append(character).append(alone ? " " : "");
  }
  return spaced;
}

}  // namespace ablate
