#include "results/document/latex_text.h"

#include <map>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/text_encoding.h"
#include "results/document/wording.h"

namespace ablate {
namespace {

constexpr int kLongestUnbroken = 12;  // characters of a long word

// Pairs of a character and what sets it.
constexpr std::string_view kTextCommands =
    R"(\ \textbackslash{} ~ \textasciitilde{} ^ \textasciicircum{} < \textless{} > \textgreater{} )"
    R"(| \textbar{} [ {[} ] {]} * {*} ` {`} # \# $ \$ % \% & \& _ \_ { \{ } \} † \dag{} § \S{} )"
    R"(‡ \ddag{} … \dots{} – \textendash{} — \textemdash{} ‘ {`} ’ ' “ {``} ” {''})";
constexpr std::string_view kMathCommands =
    R"(± \pm × \times · \cdot − - ≈ \approx ≤ \leq ≥ \geq → \to ∞ \infty √ \surd ² {}^2 ³ {}^3 )"
    R"(₀ {}_0 ₁ {}_1 ₂ {}_2 ₃ {}_3 )"
    R"(α \alpha β \beta γ \gamma δ \delta ε \varepsilon ζ \zeta η \eta θ \theta ι \iota κ \kappa )"
    R"(λ \lambda μ \mu µ \mu ν \nu ξ \xi ο o π \pi ρ \rho σ \sigma ς \varsigma τ \tau υ \upsilon )"
    R"(φ \varphi χ \chi ψ \psi ω \omega Γ \Gamma Δ \Delta Θ \Theta Λ \Lambda Ξ \Xi Π \Pi Σ \Sigma )"
    R"(Υ \Upsilon Φ \Phi Ψ \Psi Ω \Omega)";
// Those that LaTeX's default encoding can set as they are.
constexpr std::string_view kAccentedLetters =
    "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝßàáâãäåæçèéêëìíîïñòóôõöøùúûüýÿĆćČčĚěĞğİıŁłŃńŇňŐőŒœŘřŚśŞşŠšŮůŰűŹźŻż"
    "Žž";

const std::map<std::string_view, std::string>& Commands() {
  static const auto kCommands = [] {
    std::map<std::string_view, std::string> commands;
    for (const auto& [pairs, mode] : {std::pair(kTextCommands, ""), {kMathCommands, "$"}}) {
      const std::vector<std::string_view> words = absl::StrSplit(pairs, ' ');
      for (size_t i = 0; i < words.size(); i += 2)
        commands[words[i]] = absl::StrCat(mode, words[i + 1], mode);
    }
    for (const std::string_view letter : CodePoints(kAccentedLetters)) commands[letter] = letter;
    return commands;
  }();
  return kCommands;
}

std::string EscapeCharacter(std::string_view point) {
  if (const auto command = Commands().find(point); command != Commands().end())
    return command->second;
  if (point.size() == 1) return std::string(point);
  std::string_view rest = point;
  return absl::StrFormat("\\ablatechar{%s}{%04X}", point, TakeCodePoint(rest));
}

std::string EscapeWord(std::string_view word) {
  const bool breaks = LatexWidth(word) > kLongestLatexWord;
  std::string escaped;
  char last = 'a';
  int unbroken = 0;
  for (const std::string_view point : CodePoints(word)) {
    const bool starts_part =
        !absl::ascii_isalnum(last) && last != '.' && absl::ascii_isalnum(point[0]);
    if (breaks && !escaped.empty() &&
        (starts_part || point.size() > 1 || ++unbroken > kLongestUnbroken)) {
      escaped += "\\allowbreak{}";
      unbroken = 0;
    }
    if (last == '-' && point == "-") escaped += "{}";  // or they make a dash
    escaped += EscapeCharacter(point);
    last = point[0];
  }
  return escaped;
}

}  // namespace

std::string EscapeLatex(std::string_view text) {
  return absl::StrJoin(absl::StrSplit(Printable(text), ' '), " ",
                       [](std::string* out, std::string_view word) { *out += EscapeWord(word); });
}

double LatexWidth(std::string_view text) {
  double width = 0;
  for (const std::string_view point : CodePoints(text)) {
    width += point.size() > 1                           ? (Commands().contains(point) ? 8.7 : 42)
             : absl::StrContains("MW", point)           ? 8.8
             : absl::StrContains("mw+-=<>%#&@", point)  ? 7.2
             : absl::ascii_isupper(point[0])            ? 6.7
             : absl::StrContains(" .,:;[]!'ijl", point) ? 2.9
             : absl::StrContains("()frst", point)       ? 3.4
             : absl::StrContains("bdhnpu", point)       ? 4.8
                                                        : 4.5;
  }
  return width;
}

}  // namespace ablate
