#include "harness/graph/helpers.h"

#include <algorithm>
#include <ranges>

#include "absl/base/no_destructor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/embedded.h"

namespace ablate::graph {
namespace {

// No annotation in that file holds a comma or a round bracket.
std::vector<Helper::Parameter> ParametersOf(std::string_view definition) {
  const size_t open = definition.find('(') + 1;
  std::vector<Helper::Parameter> parameters;
  for (const std::string_view written : absl::StrSplit(
           definition.substr(open, definition.find(')') - open), ',', absl::SkipWhitespace())) {
    const std::pair<std::string_view, std::string_view> sides = absl::StrSplit(written, " = ");
    parameters.push_back(
        {std::string(absl::StripAsciiWhitespace(written.substr(0, written.find(':')))),
         std::string(absl::StripAsciiWhitespace(sides.second))});
  }
  return parameters;
}

// Two empty lines part them, and each comes after those that it uses.
std::vector<Helper> ReadHelpers() {
  std::vector<Helper> helpers;
  for (const std::string_view source :
       absl::StrSplit(FindEmbeddedFile("harness/graph/ops.py")->content, "\n\n\n")) {
    std::string_view rest = source;
    const bool is_function = absl::ConsumePrefix(&rest, "def ");
    if (!is_function && !absl::ConsumePrefix(&rest, "class ")) continue;
    helpers.push_back({std::string(rest.substr(0, rest.find_first_of("(:"))),
                       is_function ? ParametersOf(rest) : std::vector<Helper::Parameter>(),
                       std::string(absl::StripTrailingAsciiWhitespace(source))});
  }
  return helpers;
}

const std::vector<Helper>& Helpers() {
  static const absl::NoDestructor<std::vector<Helper>> kHelpers(ReadHelpers());
  return *kHelpers;
}

// Or hands it to another function.
bool Calls(std::string_view code, const Helper& helper) {
  if (absl::StrContains(code, absl::StrCat("(", helper.name, ","))) return true;
  const std::string call = helper.name + "(";
  for (size_t at = code.find(call, 1); at != std::string_view::npos; at = code.find(call, at + 1)) {
    const char before = code[at - 1];
    if (!absl::ascii_isalnum(before) && before != '_' && before != '.') return true;
  }
  return false;
}

}  // namespace

const Helper* FindHelper(std::string_view name) {
  const auto found = std::ranges::find(Helpers(), name, &Helper::name);
  return found == Helpers().end() ? nullptr : &*found;
}

std::string HelpersFor(std::string_view code) {
  std::string sources;
  for (const Helper& helper : std::views::reverse(Helpers())) {
    if (Calls(code, helper) || Calls(sources, helper))
      sources.insert(0, absl::StrCat(helper.source, "\n\n\n"));
  }
  return sources;
}

}  // namespace ablate::graph
