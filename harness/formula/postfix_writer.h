#ifndef HARNESS_FORMULA_POSTFIX_WRITER_H_
#define HARNESS_FORMULA_POSTFIX_WRITER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/formula/syntax.h"

namespace ablate::formula {

// Puts the pieces that the grammar matches into postfix order, by Python's precedences. Each method
// is given its piece of the text, and may throw TextError.
class PostfixWriter {
 public:
  explicit PostfixWriter(std::string_view text) : text_(text), frames_(1) {}

  void Number(std::string_view piece);
  void Text(std::string_view piece);
  void Name(std::string_view piece);
  void Attribute(std::string_view piece);  // .name
  void Prefix(std::string_view piece);
  void Infix(std::string_view piece);

  void Open(std::string_view piece);            // name( or ( or [
  void OpenAfterValue(std::string_view piece);  // .name( or [
  void Keyword(std::string_view piece);         // name=
  void Colon(std::string_view piece);
  void Comma(std::string_view piece);
  void Close(std::string_view piece);

  void Return(std::string_view piece);
  void Assign(std::string_view piece);  // a, b =
  void Update(std::string_view piece);  // a +=
  void EndStatement(std::string_view piece);

  [[noreturn]] void ExpectValue(std::string_view piece);
  [[noreturn]] void ExpectOperator(std::string_view piece);

  std::vector<Term> Finish();

 private:
  struct Waiting {
    Term call;
    int precedence;
  };

  // An open bracket, or the statement.
  struct Frame {
    enum class Kind : uint8_t { kGroup, kList, kCall, kSubscript };
    Kind kind = Kind::kGroup;
    Term call;  // its `names` grow with each item
    bool has_comma = false;

    // Of the present item.
    std::vector<Waiting> operators;
    std::string keyword;
    bool has_value = false;  // since its start or its last colon
    int colons = 0;
  };

  size_t Offset(std::string_view piece) const;
  Term CallAt(std::string_view piece, std::string_view function, size_t arguments) const;
  std::string CheckedName(std::string_view piece) const;
  void Write(Term term);
  void WriteOperators(int least_precedence);
  void EndBound(std::string_view piece);
  bool EndItem(std::string_view piece);
  void EndFrame(std::string_view piece);
  [[noreturn]] void Unexpected(std::string_view piece, std::string_view expected) const;

  std::string_view text_;
  std::vector<Term> terms_;
  std::vector<Frame> frames_;
  std::vector<Term> statement_end_;  // what stores the statement's value
  bool returns_ = false;
  std::optional<size_t> result_at_;  // where the statement that gave the result starts
  size_t statement_at_ = 0;
};

}  // namespace ablate::formula

#endif  // HARNESS_FORMULA_POSTFIX_WRITER_H_
