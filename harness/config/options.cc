#include "harness/config/options.h"

#include <algorithm>
#include <utility>

#include "absl/log/check.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/json.h"
#include "base/names.h"
#include "harness/config/yaml.h"

namespace ablate {
namespace {

// `value`, as if it were written where `place` is.
Node Placed(Node value, const Node& place) {
  value.key = place.key;
  value.file = place.file;
  value.line = place.line;
  return value;
}

absl::Status CheckBounds(const Node& given, double value, const OptionSpec& spec) {
  if (value >= spec.least && value <= spec.most) return absl::OkStatus();
  const bool low = value < spec.least;
  return given.Error(absl::StrCat(spec.name, " must be at ", low ? "least " : "most ",
                                  Node::Real(low ? spec.least : spec.most).text, ", but found ",
                                  given.text));
}

absl::StatusOr<Node> CheckScalar(const Node& given, const OptionSpec& spec) {
  if (spec.type == OptionType::kBool) {
    ABSL_ASSIGN_OR_RETURN(const bool value, given.AsBool());
    return Node::Bool(value);
  }
  if (spec.type == OptionType::kInt || spec.type == OptionType::kIntList) {
    ABSL_ASSIGN_OR_RETURN(const int64_t value, given.AsInt());
    ABSL_RETURN_IF_ERROR(CheckBounds(given, static_cast<double>(value), spec));
    return Node::Int(value);
  }
  if (spec.type == OptionType::kReal || spec.type == OptionType::kRealList) {
    ABSL_ASSIGN_OR_RETURN(const double value, given.AsReal());
    ABSL_RETURN_IF_ERROR(CheckBounds(given, value, spec));
    return Node::Real(value);
  }
  ABSL_ASSIGN_OR_RETURN(const std::string text, given.AsText());
  const std::vector<std::string> choices = spec.Choices();
  if (!choices.empty() && std::ranges::find(choices, text) == choices.end()) {
    return given.Error(UnknownName(spec.name, text, choices));
  }
  return Node::Text(text);
}

bool IsList(OptionType type) {
  return type == OptionType::kIntList || type == OptionType::kRealList ||
         type == OptionType::kTextList;
}

Node Fallback(const OptionSpec& spec, const Node& owner) {
  absl::StatusOr<Node> value = ParseYaml(spec.fallback, "default");
  if (value.ok()) value = CheckOption(*value, spec);
  CHECK_OK(value) << "in option " << spec.name;
  return Placed(*std::move(value), owner);
}

template <typename T>
std::vector<T> Each(const Node& list, absl::StatusOr<T> (Node::*read)() const) {
  std::vector<T> values;
  values.reserve(list.children.size());
  for (const Node& item : list.children) values.push_back(*(item.*read)());
  return values;
}

}  // namespace

std::vector<std::string> OptionSpec::Choices() const {
  return absl::StrSplit(choices, '|', absl::SkipEmpty());
}

absl::StatusOr<Node> CheckOption(const Node& given, const OptionSpec& spec) {
  if (spec.type == OptionType::kTree) return given;
  if (!IsList(spec.type)) {
    ABSL_ASSIGN_OR_RETURN(Node value, CheckScalar(given, spec));
    return Placed(std::move(value), given);
  }
  if (given.IsNull()) return given.Error(absl::StrCat(spec.name, " needs a value"));
  Node list = Placed(Node::List(), given);
  for (Node item : given.Items()) {
    item.key = spec.name;
    ABSL_ASSIGN_OR_RETURN(Node value, CheckScalar(item, spec));
    list.children.push_back(Placed(std::move(value), item));
  }
  return list;
}

std::vector<std::string> OptionNames(std::span<const OptionSpec> specs) {
  std::vector<std::string> names;
  for (const OptionSpec& spec : specs) names.emplace_back(spec.name);
  return names;
}

absl::StatusOr<Options> Options::Parse(const Node& given, std::span<const OptionSpec> specs,
                                       std::string_view owner) {
  ABSL_RETURN_IF_ERROR(given.CheckKeys(OptionNames(specs), absl::StrCat(owner, " option")));
  Options options;
  options.values_ = Placed(Node::Map(), given);
  for (const OptionSpec& spec : specs) {
    if (const Node* written = given.Find(spec.name)) {
      ABSL_ASSIGN_OR_RETURN(Node value, CheckOption(*written, spec));
      options.values_.Set(spec.name, std::move(value));
    } else if (!spec.fallback.empty()) {
      options.values_.Set(spec.name, Fallback(spec, given));
    } else {
      continue;
    }
    options.types_.push_back(spec.type);
    if (!spec.fallback.empty() &&
        (given.Find(spec.name) == nullptr ||
         ToJson(options.values_.children.back()) == ToJson(Fallback(spec, given)))) {
      options.at_default_.emplace_back(spec.name);
    }
  }
  return options;
}

void Options::SetCompiled(std::any compiled, Node identifying) {
  compiled_ = std::move(compiled);
  identifying_ = std::move(identifying);
}

Node Options::IdentifyingValues() const {
  if (identifying_) return *identifying_;
  Node values = values_;
  std::erase_if(values.children, [this](const Node& option) {
    return std::ranges::count(at_default_, option.key) > 0;
  });
  return values;
}

const Node& Options::Value(std::string_view name, OptionType type) const {
  const Node* value = values_.Find(name);
  CHECK(value != nullptr) << "option " << name << " is undeclared or has no value";
  CHECK(types_[value - values_.children.data()] == type)
      << "option " << name << " is of another type";
  return *value;
}

bool Options::Has(std::string_view name) const { return values_.Find(name) != nullptr; }

bool Options::Bool(std::string_view name) const { return *Value(name, OptionType::kBool).AsBool(); }

int64_t Options::Int(std::string_view name) const { return *Value(name, OptionType::kInt).AsInt(); }

double Options::Real(std::string_view name) const {
  return *Value(name, OptionType::kReal).AsReal();
}

const std::string& Options::Text(std::string_view name) const {
  return Value(name, OptionType::kText).text;
}

std::vector<int64_t> Options::Ints(std::string_view name) const {
  return Each(Value(name, OptionType::kIntList), &Node::AsInt);
}

std::vector<double> Options::Reals(std::string_view name) const {
  return Each(Value(name, OptionType::kRealList), &Node::AsReal);
}

std::vector<std::string> Options::Texts(std::string_view name) const {
  return Each(Value(name, OptionType::kTextList), &Node::AsText);
}

const Node& Options::Tree(std::string_view name) const { return Value(name, OptionType::kTree); }

absl::Status Options::Error(std::string_view name, std::string_view cause) const {
  const Node* value = values_.Find(name);
  return (value == nullptr ? values_ : *value).Error(cause);
}

}  // namespace ablate
