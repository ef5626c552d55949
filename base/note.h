#ifndef BASE_NOTE_H_
#define BASE_NOTE_H_

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace ablate {

enum class Severity : uint8_t {
  kInform,    // a footnote
  kWarn,      // the report's answer repeats it beside any claim about the row
  kWithhold,  // the row gets no verdict
};
inline constexpr std::array<std::string_view, 3> kSeverityNames = {"inform", "warn", "withhold"};

// The verdicts that a note bears on. One on a task or on a baseline bears on its whole table,
// unless it only informs.
enum class NoteScope : uint8_t { kRow, kTable };
inline constexpr std::array<std::string_view, 2> kNoteScopeNames = {"row", "table"};

// Something that the reader of a result must know.
struct Note {
  std::string code;  // for programs, in lower_case: "overfit"
  Severity severity = Severity::kInform;
  NoteScope scope = NoteScope::kRow;
  std::string text;  // a clause with no full stop: "its seeds all scored the same"

  static Note Inform(std::string code, std::string text) {
    return {std::move(code), Severity::kInform, NoteScope::kRow, std::move(text)};
  }
  static Note Warn(std::string code, std::string text, NoteScope scope = NoteScope::kRow) {
    return {std::move(code), Severity::kWarn, scope, std::move(text)};
  }
  static Note Withhold(std::string code, std::string text, NoteScope scope = NoteScope::kRow) {
    return {std::move(code), Severity::kWithhold, scope, std::move(text)};
  }

  bool operator==(const Note&) const = default;
  void VisitFields(auto& field) {
    field("code", code);
    field("severity", severity, kSeverityNames);
    field("scope", scope, kNoteScopeNames);
    field("text", text);
  }
};

}  // namespace ablate

#endif  // BASE_NOTE_H_
