#include "harness/graph/code.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "harness/graph/helpers.h"

namespace ablate::graph {
namespace {

// The marks are control characters, which no name or text of a user's keeps.
constexpr char kReferenceBegin = '\1';
constexpr char kReferenceEnd = '\2';
constexpr char kConstantBegin = '\3';
constexpr char kLiteralBegin = '\4';
constexpr char kConstantEnd = '\5';

constexpr size_t kColumns = 100;

constexpr int kComparisonLevel = 1;
constexpr int kPrefixLevel = 7;
constexpr int kPowerLevel = 8;
constexpr int kAtomLevel = 9;

struct Infix {
  std::string_view text;
  int level;
};

// clang-format off
constexpr auto kInfixes = std::to_array<Infix>({
    {" < ", 1}, {" <= ", 1}, {" > ", 1}, {" >= ", 1}, {" == ", 1}, {" != ", 1}, {" | ", 2},
    {" ^ ", 3}, {" & ", 4}, {" + ", 5}, {" - ", 5}, {" * ", 6}, {" / ", 6}, {" // ", 6}, {" % ", 6},
    {" @ ", 6}, {" ** ", kPowerLevel}});

constexpr auto kReserved = std::to_array<std::string_view>({
    "False", "None", "True", "and", "as", "assert", "async", "await", "break", "class", "continue",
    "def", "del", "elif", "else", "except", "finally", "for", "from", "global", "if", "import", "in",
    "is", "lambda", "nonlocal", "not", "or", "pass", "raise", "return", "try", "while", "with", "yield",
    "abs", "bool", "float", "int", "map", "max", "min", "range", "round", "super", "tuple",
    "F", "Tensor", "context", "math", "nn", "self", "torch"});
// clang-format on

int BracketStep(char c) {
  return c == '(' || c == '[' || c == '{' ? 1 : c == ')' || c == ']' || c == '}' ? -1 : 0;
}

// That of its loosest operator outside brackets.
int LevelOf(std::string_view expression) {
  if (expression.starts_with('"')) return kAtomLevel;
  const std::string_view start = expression.starts_with(kConstantBegin)
                                     ? expression.substr(expression.find(kLiteralBegin) + 1)
                                     : expression;
  int level = start.starts_with('-') || start.starts_with('~') ? kPrefixLevel : kAtomLevel;
  int depth = 0;
  for (size_t i = 0; i < expression.size(); ++i) {
    depth += BracketStep(expression[i]);
    if (depth > 0 || expression[i] != ' ') continue;
    for (const Infix& infix : kInfixes) {
      if (expression.substr(i).starts_with(infix.text)) level = std::min(level, infix.level);
    }
  }
  return level;
}

int LevelNeededBetween(std::string_view before, std::string_view after) {
  if (after.starts_with('.') || after.starts_with('[') || after.starts_with('(')) return kAtomLevel;
  int level =
      before.ends_with('-') || before.ends_with('~') || before.ends_with('*') ? kPrefixLevel : 0;
  for (const auto& [text, own] : kInfixes) {
    if (before.ends_with(text))
      level = std::max(level, own == kPowerLevel ? kPrefixLevel : own + 1);
    // Python needs none in (a * b) @ c, but a reader does.
    const bool brackets_its_like = own == kPowerLevel || own == kComparisonLevel || text == " @ ";
    if (after.starts_with(text)) level = std::max(level, brackets_its_like ? own + 1 : own);
  }
  return level;
}

std::string ReplaceBetween(std::string_view code, char open, char close,
                           absl::FunctionRef<std::string(std::string_view)> expression) {
  std::string result;
  for (size_t begin = code.find(open); begin != std::string_view::npos; begin = code.find(open)) {
    const size_t end = code.find(close, begin);
    const std::string inner = expression(code.substr(begin + 1, end - begin - 1));
    result += code.substr(0, begin);
    code.remove_prefix(end + 1);
    result +=
        LevelOf(inner) < LevelNeededBetween(result, code) ? absl::StrCat("(", inner, ")") : inner;
  }
  return result.append(code);
}

int NumberIn(std::string_view digits) {
  int value = -1;
  return absl::SimpleAtoi(digits, &value) ? value : -1;
}

std::string_view TypeOfLiteral(std::string_view literal) {
  if (literal == "True" || literal == "False") return "bool";
  if (literal.starts_with('[')) return "list";
  return literal.find_first_not_of("-0123456789") == std::string_view::npos ? "int" : "float";
}

// The last place up to the margin after which the line may go on in the next: inside brackets, and
// as little deep as is near.
size_t BreakIn(std::string_view line, int depth) {
  size_t best = 0;
  double best_merit = -1e9;
  bool quoted = false;
  for (size_t i = 0; i + 1 < std::min(line.size(), kColumns); ++i) {
    if (line[i] == '"' && (i == 0 || line[i - 1] != '\\')) quoted = !quoted;
    if (quoted) continue;
    depth += BracketStep(line[i]);
    const bool opens = line[i] == '(' && line[i + 1] != ')';
    if (depth == 0 || (line[i] != ',' && !opens) || line[i + 1] == ')') continue;
    const double merit = static_cast<double>(i) - 25.0 * depth - (opens ? 15 : 0);
    if (merit > best_merit) std::tie(best, best_merit) = std::pair(i + 1, merit);
  }
  return best;
}

std::string Wrapped(std::string_view whole) {
  const size_t indent = whole.find_first_not_of(' ');
  if (whole.size() <= kColumns || whole[indent] == '"' || whole[indent] == '#')
    return std::string(whole);
  std::string result;
  std::string line(whole);
  const std::string margin(indent + (whole.substr(indent).starts_with("def ") ? 8 : 4), ' ');
  for (int depth = 0; line.size() > kColumns;) {
    const size_t cut = BreakIn(line, depth);
    if (cut <= margin.size()) break;
    bool quoted = false;
    for (size_t i = 0; i < cut; ++i) {
      if (line[i] == '"' && (i == 0 || line[i - 1] != '\\')) quoted = !quoted;
      if (!quoted) depth += BracketStep(line[i]);
    }
    absl::StrAppend(&result, line.substr(0, cut), "\n");
    line = absl::StrCat(margin, absl::StripLeadingAsciiWhitespace(line.substr(cut)));
  }
  return result + line;
}

}  // namespace

std::string Reference(int value) {
  return absl::StrFormat("%c%d%c", kReferenceBegin, value, kReferenceEnd);
}

std::vector<int> ReferencesIn(std::string_view code) {
  std::vector<int> values;
  Substitute(code, [&](int value) {
    values.push_back(value);
    return "";
  });
  return values;
}

int SoleReference(std::string_view code) {
  if (!code.starts_with(kReferenceBegin) || code.find(kReferenceEnd) + 1 != code.size()) return -1;
  return NumberIn(code.substr(1, code.size() - 2));
}

std::string Substitute(std::string_view code,
                       absl::FunctionRef<std::string(int value)> expression) {
  return ReplaceBetween(code, kReferenceBegin, kReferenceEnd,
                        [&](std::string_view digits) { return expression(NumberIn(digits)); });
}

std::string Fill(std::string_view pattern,
                 absl::FunctionRef<std::string(std::string_view name)> expression) {
  return pattern.starts_with('"') ? std::string(pattern)
                                  : ReplaceBetween(pattern, '{', '}', expression);
}

std::string Marked(std::string_view name, std::string_view literal) {
  return absl::StrFormat("%c%s%c%s%c", kConstantBegin, FreeName(name, {}), kLiteralBegin, literal,
                         kConstantEnd);
}

std::string Marked(std::string_view name, int64_t number) {
  return Marked(name, absl::StrCat(number));
}

std::string Marked(std::string_view name, double number) {
  return Marked(name, RealLiteral(number));
}

std::string ReplaceConstants(
    std::string_view code,
    absl::FunctionRef<std::string(size_t place, const MarkedConstant&)> replace) {
  std::string result;
  for (size_t place = 0, begin = code.find(kConstantBegin); begin != std::string_view::npos;
       begin = code.find(kConstantBegin)) {
    const size_t middle = code.find(kLiteralBegin, begin);
    const size_t end = code.find(kConstantEnd, middle);
    result += code.substr(0, begin);
    result += replace(place++, {std::string(code.substr(begin + 1, middle - begin - 1)),
                                std::string(code.substr(middle + 1, end - middle - 1))});
    code.remove_prefix(end + 1);
  }
  return result.append(code);
}

std::vector<MarkedConstant> ConstantsIn(std::string_view code) {
  std::vector<MarkedConstant> constants;
  ReplaceConstants(code, [&](size_t, const MarkedConstant& constant) {
    constants.push_back(constant);
    return "";
  });
  return constants;
}

std::string Skeleton(std::string_view code) {
  return ReplaceConstants(
      code, [](size_t, const MarkedConstant&) { return std::string(1, kConstantBegin); });
}

SharedCode Share(std::span<const std::string> pieces, std::set<std::string> taken,
                 absl::FunctionRef<std::string(const std::vector<std::string>& literals)> choose) {
  std::vector<std::vector<MarkedConstant>> constants;
  for (const std::string& piece : pieces) constants.push_back(ConstantsIn(piece));
  SharedCode shared = {.arguments = std::vector<std::vector<std::string>>(pieces.size())};

  std::map<std::vector<std::string>, int> known;  // one parameter serves constants that agree
  shared.code = ReplaceConstants(pieces[0], [&](size_t place, const MarkedConstant& first) {
    std::vector<std::string> literals;
    literals.reserve(constants.size());
    for (const auto& own : constants) literals.push_back(own[place].literal);
    if (std::ranges::count(literals, first.literal) == std::ssize(literals))
      return Marked(first.name, first.literal);
    if (std::string chosen = choose(literals); !chosen.empty()) return chosen;
    const auto [found, is_new] = known.emplace(literals, known.size());
    if (is_new) {
      const std::string& name = shared.names.emplace_back(FreeName(first.name, taken));
      taken.insert(name);
      shared.parameters.push_back(absl::StrCat(name, ": ", TypeOfLiteral(first.literal)));
      for (size_t i = 0; i < pieces.size(); ++i)
        shared.arguments[i].push_back(Marked(first.name, literals[i]));
    }
    return Reference(found->second);
  });
  return shared;
}

std::set<std::string> WordsOf(std::string_view code) {
  std::set<std::string> words;
  std::string word;
  for (const char c : absl::StrCat(code, " ")) {
    if (absl::ascii_isalnum(c) || c == '_') {
      word += c;
    } else if (!word.empty()) {
      words.insert(std::exchange(word, ""));
    }
  }
  return words;
}

std::string RealLiteral(double number, bool exact) {
  if (std::isnan(number)) return "torch.nan";
  if (std::isinf(number)) return number > 0 ? "torch.inf" : "-torch.inf";
  std::array<char, 32> buffer;
  const bool as_float = !exact && std::isnormal(static_cast<float>(number));
  char* const end =
      as_float ? std::to_chars(buffer.begin(), buffer.end(), static_cast<float>(number)).ptr
               : std::to_chars(buffer.begin(), buffer.end(), number).ptr;
  const std::string digits(buffer.data(), end);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

std::string FreeName(std::string_view wanted, const std::set<std::string>& taken) {
  std::string stem;
  for (size_t i = 0; i < wanted.size(); ++i) {
    const std::string_view pair = wanted.substr(i, 2);
    if (pair.size() == 2 && pair >= "α" && pair <= "ω") {
      stem += pair;
      ++i;
    } else if (absl::ascii_isalnum(wanted[i])) {
      stem += wanted[i];
    } else if (!stem.empty() && !stem.ends_with('_')) {
      stem += '_';
    }
  }
  if (stem.empty() || absl::ascii_isdigit(stem[0]))
    stem.insert(0, stem.empty() ? "value" : "value_");
  if (std::ranges::count(kReserved, stem) > 0 || FindHelper(stem) != nullptr) stem += '_';
  std::string name = stem;
  for (int number = 2; taken.contains(name); ++number)
    name = absl::StrCat(stem, stem.ends_with('_') ? "" : "_", number);
  return name;
}

std::string Docstring(std::string_view text) {
  std::string line = absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}});
  std::ranges::replace_if(line, absl::ascii_iscntrl, ' ');
  return absl::StrCat(R"(""")", line, R"(""")");
}

std::string Indented(std::string_view lines) {
  std::string result;
  for (const std::string_view line : absl::StrSplit(absl::StripSuffix(lines, "\n"), '\n')) {
    absl::StrAppend(&result, line.empty() ? "" : "    ", line, "\n");
  }
  return result;
}

std::string Finished(std::string_view code) {
  const std::string plain = ReplaceConstants(
      code, [](size_t, const MarkedConstant& constant) { return constant.literal; });
  std::string result;
  for (const std::string_view line : absl::StrSplit(absl::StripSuffix(plain, "\n"), '\n'))
    absl::StrAppend(&result, Wrapped(line), "\n");
  return result;
}

}  // namespace ablate::graph
