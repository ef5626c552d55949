#include "harness/formula/source.h"

#include <algorithm>
#include <vector>

#include "harness/formula/error.h"
#include "harness/formula/syntax.h"

namespace ablate::formula {

std::string JoinLines(std::string_view text) {
  if (text.size() > kMaxFormulaBytes) {
    throw TextError(0, "a formula may have at most " + std::to_string(kMaxFormulaBytes) + " bytes");
  }
  std::string joined(text);
  std::vector<size_t> open;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '#') {
      const size_t end = std::min(text.find('\n', i), text.size());
      joined.replace(i, end - i, end - i, ' ');
      i = end - 1;
    } else if (c == '\'' || c == '"') {
      const size_t end = text.find(c, i + 1);
      if (end >= text.find('\n', i)) throw TextError(i, "this quote never closes");
      i = end;
    } else if (text.substr(i).starts_with("\\\n")) {
      joined.replace(i++, 2, "  ");
    } else if (c == '\n' && !open.empty()) {
      joined[i] = ' ';
    } else if (c == '(' || c == '[') {
      open.push_back(i);
      if (open.size() > kMaxNesting) {
        throw TextError(i, "brackets may nest at most " + std::to_string(kMaxNesting) + " deep");
      }
    } else if (c == ')' || c == ']') {
      if (open.empty() || text[open.back()] != (c == ')' ? '(' : '[')) {
        throw TextError(i, std::string("this '") + c + "' matches no open bracket");
      }
      open.pop_back();
    }
  }
  if (!open.empty()) throw TextError(open.back(), "this bracket never closes");
  return joined;
}

}  // namespace ablate::formula
