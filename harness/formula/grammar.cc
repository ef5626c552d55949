// The syntax alone. No rule has an attribute: each piece of text goes to the PostfixWriter as it is
// matched. So no alternative may fail once one of its actions has run.

#include "harness/formula/grammar.h"

#define BOOST_PARSER_DISABLE_TRACE
#include <boost/parser/parser.hpp>
#include <string>

#include "harness/formula/postfix_writer.h"
#include "harness/formula/source.h"

namespace ablate::formula {
namespace {

namespace bp = boost::parser;
using Writer = PostfixWriter;

struct On {
  void operator()(auto& context) const {
    const auto matched = bp::_where(context);
    (bp::_globals(context).*take)({matched.begin(), matched.end()});
  }

  void (Writer::*take)(std::string_view);
};

constexpr auto OneOf(const auto& characters) { return bp::omit[bp::char_(characters)]; }
constexpr auto NoneOf(const auto& characters) {
  return bp::omit[bp::char_ - bp::char_(characters)];
}

// Whatever is not ASCII counts as a letter, so that Greek names work.
constexpr auto kLetter = NoneOf(" \t\r\n!\"#$%&'()*+,-./:;<=>?@[\\]^`{|}~");
constexpr auto kDigit = OneOf("0123456789");
constexpr auto kDigits = kDigit >> *OneOf("0123456789_");
constexpr auto kExponent = OneOf("eE") >> -OneOf("+-") >> kDigits;
constexpr auto kModule =
    bp::lit("torch.") | "nn." | "functional." | "linalg." | "special." | "F." | "math." | "self.";
constexpr auto kSingleEquals = '=' >> !bp::lit('=');

// Rules cut the size of the types, and with that the time to compile.
// NOLINTBEGIN(readability-identifier-naming): Boost.Parser pairs a rule with NAME_def.
constexpr bp::rule<struct NameTag> name = "name";
constexpr bp::rule<struct NumberTag> number = "number";
constexpr bp::rule<struct ExpressionTag> expression = "expression";
constexpr bp::rule<struct ItemsTag> items = "items";

constexpr auto name_def = bp::lexeme[*kModule >> !kDigit >> +kLetter];
constexpr auto number_def =
    bp::lexeme[((kDigits >> -('.' >> -kDigits)) | ('.' >> kDigits)) >> -kExponent];

constexpr auto kText = bp::lexeme[('\'' >> *NoneOf("'") >> '\'') | ('"' >> *NoneOf("\"") >> '"')];
constexpr auto kBracketed =
    items >> (OneOf(")]")[On{&Writer::Close}] | bp::eps[On{&Writer::ExpectOperator}]);
constexpr auto kAtom = number[On{&Writer::Number}] | kText[On{&Writer::Text}] |
                       (((-name >> '(') | '[')[On{&Writer::Open}] >> kBracketed) |
                       (name | "...")[On{&Writer::Name}] | bp::eps[On{&Writer::ExpectValue}];
constexpr auto kTrailer =
    ((('.' >> name >> '(') | '[')[On{&Writer::OpenAfterValue}] >> kBracketed) |
    ('.' >> name)[On{&Writer::Attribute}];
constexpr auto kOperand = *OneOf("-+~*")[On{&Writer::Prefix}] >> kAtom >> *kTrailer;
constexpr auto kInfix = bp::lit("**") | "//" | "<=" | ">=" | "==" | "!=" | OneOf("-+*/%@<>&|");

constexpr auto expression_def = kOperand % kInfix[On{&Writer::Infix}];

// Arguments, subscripts, a tuple or a list.
constexpr auto kBound = &(OneOf(",:)]\n;") | bp::eoi) | expression;
constexpr auto kItem = -(name >> bp::lexeme[kSingleEquals])[On{&Writer::Keyword}] >>
                       kBound % bp::lit(':')[On{&Writer::Colon}];
constexpr auto items_def = kItem % bp::lit(',')[On{&Writer::Comma}];

BOOST_PARSER_DEFINE_RULES(name, number, expression, items);
// NOLINTEND(readability-identifier-naming)

constexpr auto kReturn = bp::lexeme["return" >> !kLetter];
constexpr auto kTargets = name % ',' >> bp::lexeme[kSingleEquals];
constexpr auto kUpdate = name >> bp::lexeme[OneOf("-+*/@") >> '='];
constexpr auto kEnd = OneOf("\n;") | bp::eoi;
constexpr auto kStatement =
    -(kReturn[On{&Writer::Return}] | kTargets[On{&Writer::Assign}] |
      kUpdate[On{&Writer::Update}]) >>
    items >> (kEnd[On{&Writer::EndStatement}] | bp::eps[On{&Writer::ExpectOperator}]);

}  // namespace

std::vector<Term> Parse(std::string_view text) {
  const std::string joined = JoinLines(text);
  Writer writer(joined);
  const char* next = joined.data();
  const char* const end = next + joined.size();
  const auto statement = bp::with_globals(bp::omit[kStatement], writer);
  while (next != end && bp::prefix_parse(next, end, statement, bp::char_(" \t\r"))) {
  }
  return writer.Finish();
}

}  // namespace ablate::formula
