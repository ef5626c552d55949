#include "harness/formula/postfix_writer.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "harness/formula/error.h"

namespace ablate::formula {
namespace {

constexpr int kComparison = 1;
constexpr int kPrefix = 6;
constexpr int kPower = 7;

struct InfixOperator {
  std::string_view symbol, function;
  int precedence;
};

// clang-format off
constexpr auto kInfixOperators = std::to_array<InfixOperator>({
    {"<", "lt", kComparison}, {"<=", "le", kComparison}, {"==", "eq", kComparison},
    {">", "gt", kComparison}, {">=", "ge", kComparison}, {"!=", "ne", kComparison},
    {"|", "logical_or", 2}, {"&", "logical_and", 3}, {"+", "add", 4}, {"-", "sub", 4},
    {"*", "mul", 5}, {"/", "div", 5}, {"//", "floor_divide", 5}, {"%", "remainder", 5},
    {"@", "matmul", 5}, {"**", "pow", kPower}});

constexpr auto kAbsentKeywords = std::to_array<std::string_view>({
    "and", "assert", "class", "def", "del", "elif", "else", "for", "from", "if", "import", "in",
    "is", "lambda", "not", "or", "raise", "try", "while", "with", "yield"});
// clang-format on

const InfixOperator& Find(std::string_view symbol) {
  return *std::ranges::find(kInfixOperators, symbol, &InfixOperator::symbol);
}

// Without the white space and the given marks around it.
std::string_view Trim(std::string_view piece, std::string_view marks = "") {
  const std::string all = absl::StrCat(" \t\r", marks);
  piece.remove_prefix(std::min(piece.find_first_not_of(all), piece.size()));
  return piece.substr(0, piece.find_last_not_of(all) + 1);
}

// "linalg" of "torch.linalg.norm".
std::string ModuleOf(std::string_view name) {
  const size_t dot = name.rfind('.');
  if (dot == std::string_view::npos) return "";
  return std::string(Trim(name.substr(0, dot).substr(name.substr(0, dot).rfind('.') + 1)));
}

Term WrittenAs(Term::Form form, Term term) {
  term.form = form;
  return term;
}

void RefuseKeyword(std::string_view word, size_t offset) {
  if (std::ranges::count(kAbsentKeywords, word) == 0) return;
  throw TextError(offset, absl::StrCat("a formula has no '", word,
                                       "': it is assignments and a result. To choose, use "
                                       "where(condition, a, b) with &, | and ~"));
}

}  // namespace

size_t PostfixWriter::Offset(std::string_view piece) const {
  return std::min(text_.find_first_not_of(" \t\r", piece.data() - text_.data()), text_.size());
}

Term PostfixWriter::CallAt(std::string_view piece, std::string_view function,
                           size_t arguments) const {
  return {.kind = Term::Kind::kCall,
          .offset = Offset(piece),
          .text = std::string(function),
          .names = std::vector<std::string>(arguments)};
}

std::string PostfixWriter::CheckedName(std::string_view piece) const {
  const std::string_view name = Trim(piece.substr(piece.rfind('.') + 1));
  RefuseKeyword(name, Offset(piece));
  return std::string(name);
}

void PostfixWriter::Write(Term term) {
  terms_.push_back(std::move(term));
  frames_.back().has_value = true;
}

void PostfixWriter::WriteOperators(int least_precedence) {
  std::vector<Waiting>& waiting = frames_.back().operators;
  for (; !waiting.empty() && waiting.back().precedence >= least_precedence; waiting.pop_back()) {
    Write(waiting.back().call);
  }
}

void PostfixWriter::Number(std::string_view piece) {
  Term term = {.kind = Term::Kind::kNumber, .offset = Offset(piece)};
  term.is_whole = piece.find_first_of(".eE") == std::string_view::npos;
  if (!absl::SimpleAtod(absl::StrReplaceAll(piece, {{"_", ""}}), &term.number)) {
    Unexpected(piece, "a number");
  }
  Write(std::move(term));
}

void PostfixWriter::Text(std::string_view piece) {
  const std::string_view quoted = Trim(piece);
  Write({Term::Kind::kText, Offset(piece), std::string(quoted.substr(1, quoted.size() - 2))});
}

void PostfixWriter::Name(std::string_view piece) {
  if (Trim(piece) == "...") return Write({Term::Kind::kName, Offset(piece), "..."});
  Write({.kind = Term::Kind::kName,
         .offset = Offset(piece),
         .text = CheckedName(piece),
         .module = ModuleOf(piece)});
}

void PostfixWriter::Attribute(std::string_view piece) {
  Write(CallAt(Trim(piece, "."), "." + CheckedName(piece), 1));
}

// A call takes a tuple as it takes its items, so * has nothing to do.
void PostfixWriter::Prefix(std::string_view piece) {
  const std::string_view symbol = Trim(piece);
  if (symbol == "+") return;
  const std::string_view function = symbol == "-" ? "neg" : symbol == "~" ? "logical_not" : "*";
  frames_.back().operators.push_back(
      {WrittenAs(Term::Form::kOperator, CallAt(piece, function, 1)), kPrefix});
}

void PostfixWriter::Infix(std::string_view piece) {
  const InfixOperator& found = Find(Trim(piece));
  const bool leans_right = found.precedence == kPower || found.precedence == kComparison;
  WriteOperators(found.precedence + (leans_right ? 1 : 0));
  std::vector<Waiting>& waiting = frames_.back().operators;
  if (found.precedence == kComparison && !waiting.empty()) {
    throw TextError(Offset(piece), "comparisons do not chain; write (a < b) & (b < c)");
  }
  waiting.push_back(
      {WrittenAs(Term::Form::kOperator, CallAt(piece, found.function, 2)), found.precedence});
}

void PostfixWriter::Open(std::string_view piece) {
  const std::string_view written = Trim(piece, "([");
  if (written.empty()) {
    const Frame::Kind kind = Trim(piece) == "(" ? Frame::Kind::kGroup : Frame::Kind::kList;
    const Term::Form form = kind == Frame::Kind::kList ? Term::Form::kList : Term::Form::kPlain;
    frames_.push_back({kind, WrittenAs(form, CallAt(piece, "()", 0))});
    return;
  }
  Term call = CallAt(piece, CheckedName(written), 0);
  call.module = ModuleOf(written);
  // norm(x) is the model's, and torch.norm(x) a vector's length.
  if (call.text == "norm" && !call.module.empty() && call.module != "self") {
    call.text = call.module == "linalg" ? "linalg.norm" : "vector_norm";
  }
  frames_.push_back({Frame::Kind::kCall, std::move(call)});
}

void PostfixWriter::OpenAfterValue(std::string_view piece) {
  if (Trim(piece) == "[")
    return frames_.push_back({Frame::Kind::kSubscript, CallAt(piece, "[]", 1)});
  // The method is the function of its first argument, except that a.where(c, b) is where(c, a, b).
  const std::string_view written = Trim(piece, ".(");
  const std::string name = CheckedName(written);
  const std::string function = name == "norm" ? "vector_norm" : name == "where" ? ".where" : name;
  frames_.push_back(
      {Frame::Kind::kCall, WrittenAs(Term::Form::kMethod, CallAt(written, function, 1))});
}

void PostfixWriter::Keyword(std::string_view piece) {
  if (frames_.back().kind != Frame::Kind::kCall) {
    throw TextError(Offset(piece), "a statement has one '=', and only a call has keywords");
  }
  frames_.back().keyword = CheckedName(Trim(piece, "="));
}

void PostfixWriter::EndBound(std::string_view piece) {
  WriteOperators(0);
  if (!frames_.back().has_value) Write({Term::Kind::kName, Offset(piece), "None"});
  frames_.back().has_value = false;
}

void PostfixWriter::Colon(std::string_view piece) {
  if (frames_.back().kind != Frame::Kind::kSubscript || ++frames_.back().colons > 2) {
    throw TextError(Offset(piece), "':' belongs in a slice, as in x[start:stop:step]");
  }
  EndBound(piece);
}

// Whether there was one.
bool PostfixWriter::EndItem(std::string_view piece) {
  Frame& frame = frames_.back();
  if (frame.colons == 0 && !frame.has_value) {
    if (!frame.keyword.empty()) ExpectValue(piece);
    return false;
  }
  if (frame.keyword.empty() && !frame.call.names.empty() && !frame.call.names.back().empty()) {
    throw TextError(terms_.back().offset, "an argument by position follows one by keyword");
  }
  EndBound(piece);
  if (frame.colons > 0) terms_.push_back(CallAt(piece, ":", std::exchange(frame.colons, 0) + 1));
  frame.call.names.push_back(std::exchange(frame.keyword, ""));
  return true;
}

void PostfixWriter::Comma(std::string_view piece) {
  if (!EndItem(piece)) ExpectValue(piece);
  frames_.back().has_comma = true;
}

void PostfixWriter::EndFrame(std::string_view piece) {
  EndItem(piece);
  const Frame& frame = frames_.back();
  if (frame.kind == Frame::Kind::kSubscript && frame.call.names.size() == 1) ExpectValue(piece);
  const bool only_groups =
      frame.kind == Frame::Kind::kGroup && frame.call.names.size() == 1 && !frame.has_comma;
  // x[i,] has a tuple around i, which matters if i is a tuple itself.
  if (frame.kind == Frame::Kind::kSubscript && frame.has_comma && frame.call.names.size() == 2) {
    terms_.push_back(WrittenAs(Term::Form::kList, frame.call));
  } else if (!only_groups) {
    terms_.push_back(frame.call);
  }
}

void PostfixWriter::Close(std::string_view piece) {
  EndFrame(piece);
  frames_.pop_back();
  frames_.back().has_value = true;
}

void PostfixWriter::Return(std::string_view) { returns_ = true; }

void PostfixWriter::Assign(std::string_view piece) {
  Term store = {.kind = Term::Kind::kStore, .offset = Offset(piece)};
  for (const std::string_view target : absl::StrSplit(Trim(piece, "="), ',')) {
    if (absl::StrContains(target, '.')) {
      throw TextError(Offset(target), "a formula keeps no state, so it assigns to plain names");
    }
    store.names.push_back(CheckedName(target));
  }
  statement_end_.push_back(std::move(store));
}

void PostfixWriter::Update(std::string_view piece) {
  const std::string_view start = Trim(piece, "=");
  const std::string_view symbol = start.substr(start.size() - 1);
  const std::string_view target = start.substr(0, start.size() - 1);
  terms_.push_back({Term::Kind::kName, Offset(target), CheckedName(target)});
  statement_end_.push_back(CallAt(symbol, Find(symbol).function, 2));
  Assign(target);
  statement_end_.back().form = Term::Form::kOperator;
}

void PostfixWriter::EndStatement(std::string_view piece) {
  const size_t start = Offset(text_.substr(statement_at_));
  statement_at_ = piece.data() + piece.size() - text_.data();
  if (!frames_.back().has_value && !frames_.back().has_comma) {
    if (returns_ || !statement_end_.empty()) ExpectValue(piece);
    return;
  }
  if (result_at_) {
    throw TextError(*result_at_,
                    "only the last line may give the result. Assign this to a name, "
                    "or put brackets around an expression of several lines");
  }
  frames_.back().call = {Term::Kind::kCall, start, "()", 0, frames_.back().call.names};
  EndFrame(piece);
  if (statement_end_.empty()) result_at_ = start;
  terms_.insert(terms_.end(), statement_end_.begin(), statement_end_.end());
  statement_end_.clear();
  frames_.back() = {};
  returns_ = false;
}

void PostfixWriter::Unexpected(std::string_view piece, std::string_view expected) const {
  const size_t offset = Offset(piece);
  const std::string_view rest = text_.substr(offset);
  const auto ends_word = [](char c) {
    return c != '_' && (absl::ascii_ispunct(c) || absl::ascii_isspace(c));
  };
  const std::string_view word =
      rest.substr(0, std::max<size_t>(1, std::ranges::find_if(rest, ends_word) - rest.begin()));
  RefuseKeyword(word, offset);
  const std::string found =
      word.empty() || word == "\n" ? "the end of the line" : absl::StrCat("'", word, "'");
  std::string_view hint;
  if (word == "^") hint = "; a power is written **";
  if (word == "=") hint = "; only a plain name can be assigned to";
  if (word == "(") hint = "; only a function can be called";
  if (!absl::StrContains(Trim(text_, "\n"), '\n') && !statement_end_.empty() && !word.empty() &&
      !ends_word(word[0])) {
    hint = "; YAML keeps several lines apart only after a '|'";
  }
  throw TextError(offset, absl::StrCat("expected ", expected, ", but found ", found, hint));
}

void PostfixWriter::ExpectValue(std::string_view piece) { Unexpected(piece, "a value"); }

void PostfixWriter::ExpectOperator(std::string_view piece) { Unexpected(piece, "an operator"); }

std::vector<Term> PostfixWriter::Finish() {
  if (result_at_) return std::move(terms_);
  if (terms_.empty()) throw TextError(0, "the formula is empty");
  throw TextError(terms_.back().offset,
                  absl::StrCat("the formula gives no result; end it with `return ",
                               terms_.back().names.front(), "`"));
}

}  // namespace ablate::formula
