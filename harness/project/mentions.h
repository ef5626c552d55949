#ifndef HARNESS_PROJECT_MENTIONS_H_
#define HARNESS_PROJECT_MENTIONS_H_

#include <filesystem>
#include <set>
#include <string>
#include <string_view>

namespace ablate {

// What a file of code or configuration names.
struct Mentions {
  std::set<std::string> modules;  // may stand for code without its ending: "model" for model.py
  std::set<std::string> names;    // stand for a file or a folder of just that name
  std::set<std::string> paths;    // with a slash in them
  bool imports_anything = false;  // by a name that it works out as it runs
  std::string code;               // its text without comments
};

// Python is read closely, so that only imports and strings count. Elsewhere any word does. Names on
// a line that writes a file are left out.
Mentions MentionsOf(const std::filesystem::path& file);
Mentions MentionsOfWord(std::string_view word);  // of a command

}  // namespace ablate

#endif  // HARNESS_PROJECT_MENTIONS_H_
