#ifndef TASKS_METRICS_SCRIPT_H_
#define TASKS_METRICS_SCRIPT_H_

#include <span>
#include <string>
#include <string_view>

namespace ablate {

// Where the metrics' usual words, which were made for English, would miss the text's.
struct Script {
  bool beyond_ascii = false;  // ROUGE's words have letters and digits of any alphabet
  bool unspaced = false;      // a character of a script without spaces is a word

  // Each is set if it concerns at least a twentieth of the letters.
  static Script Of(std::span<const std::string> references);

  // `text`, with spaces around each character that is a word.
  std::string SpaceOut(std::string_view text) const;
};

}  // namespace ablate

#endif  // TASKS_METRICS_SCRIPT_H_
