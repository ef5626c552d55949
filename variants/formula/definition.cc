#include "variants/formula/definition.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/names.h"

namespace ablate::formula {
namespace {

constexpr size_t kMaxDeclarations = 64;

// In ParameterRole's order.
constexpr auto kRoleNames = std::to_array<std::string_view>(
    {"embedding", "hidden", "output", "position", "other", "gain", "bias"});

absl::Status RefuseCutFormula(const Node& map) {
  for (const Node& entry : map.children) {
    if (!entry.IsNull() || entry.key.find_first_of(")=") == std::string::npos) continue;
    return entry.Error(absl::StrCat("inside { }, YAML ends a formula at the comma before '",
                                    entry.key, "'; put the formula in quotes"));
  }
  return absl::OkStatus();
}

class Reader {
 public:
  Reader(const Node& given, const ComponentKind& kind) : given_(given), kind_(kind) {}

  absl::StatusOr<Options> Read() {
    ABSL_RETURN_IF_ERROR(RefuseCutFormula(given_));
    ABSL_RETURN_IF_ERROR(ReadConstants());
    ABSL_ASSIGN_OR_RETURN(const std::span<const Node> parameters, Declarations("parameters"));
    for (const Node& parameter : parameters) ABSL_RETURN_IF_ERROR(ReadParameter(parameter));
    ABSL_RETURN_IF_ERROR(ReadFormulas());
    for (const Node& declared : declared_) {
      if (used_.contains(declared.key)) continue;
      return declared.Error(
          absl::StrCat("'", declared.key, "' is declared, but no formula uses it"));
    }
    ABSL_ASSIGN_OR_RETURN(Options options, Options::Parse(given_, kind_.options, "formula"));
    options.SetCompiled(std::move(definition_), std::move(meaning_));
    return options;
  }

 private:
  bool IsTaken(std::string_view name) const {
    const auto has_input = [&](const Point& point) {
      return point.slot == kind_.slot && std::ranges::count(point.inputs, name, &Input::name) > 0;
    };
    return std::ranges::count(kSizeNames, name) > 0 || name == "batch" || name == "length" ||
           FindConstant(name) != nullptr || std::ranges::any_of(Points(), has_input) ||
           std::ranges::count(declared_, name, &Node::key) > 0;
  }

  absl::StatusOr<std::span<const Node>> Declarations(std::string_view key) {
    const Node* map = given_.Find(key);
    if (map == nullptr || map->IsNull()) return std::span<const Node>();
    if (!map->IsMap()) return map->Error(absl::StrCat(key, " must map names to values"));
    if (map->children.size() > kMaxDeclarations) {
      return map->Error(absl::StrCat("a formula may have at most ", kMaxDeclarations, " ", key));
    }
    for (const Node& entry : map->children) {
      const auto breaks_name = [](char c) {
        return c != '_' && (absl::ascii_ispunct(c) || absl::ascii_isspace(c));
      };
      if (entry.key.empty() || absl::ascii_isdigit(entry.key[0]) ||
          std::ranges::any_of(entry.key, breaks_name)) {
        return entry.Error(absl::StrCat("'", entry.key, "' is no name: use letters, digits and _"));
      }
      if (IsTaken(entry.key))
        return entry.Error(absl::StrCat("the name '", entry.key, "' is taken"));
      declared_.push_back(entry);
    }
    return map->children;
  }

  // Each is an option too, with its declared value as the default. So `tune` can reach it.
  absl::Status ReadConstants() {
    ABSL_ASSIGN_OR_RETURN(const std::span<const Node> declared, Declarations("constants"));
    std::vector<std::string> keys = OptionNames(kind_.options);
    const std::vector<std::string> options = keys;
    Node constants = Node::Map();
    for (const Node& constant : declared) {
      if (constant.key == "kind" || std::ranges::count(options, constant.key) > 0) {
        return constant.Error(absl::StrCat("the name '", constant.key, "' is taken"));
      }
      keys.push_back(constant.key);
      const Node* chosen = given_.Find(constant.key);
      ABSL_ASSIGN_OR_RETURN(const double value, (chosen != nullptr ? *chosen : constant).AsReal());
      definition_.constants[constant.key] = value;
    }
    ABSL_RETURN_IF_ERROR(given_.CheckKeys(keys, "formula option"));
    for (const auto& [name, value] : definition_.constants) constants.Set(name, Node::Real(value));
    std::erase_if(given_.children,
                  [&](const Node& option) { return definition_.constants.contains(option.key); });
    if (constants.children.empty()) return absl::OkStatus();
    given_.Set("constants", constants);
    meaning_.Set("constants", constants);
    return absl::OkStatus();
  }

  Scope NumberScope(std::string place) const {
    Scope scope = {std::move(place), {kSizeNames.begin(), kSizeNames.end()}};
    for (const auto& [name, value] : definition_.constants) scope.names.push_back(name);
    return scope;
  }

  absl::StatusOr<Formula> Compile(const Node& text, const Scope& scope) {
    if (text.IsList() || text.IsMap()) {
      return text.Error(
          "YAML reads this formula as a list or a map; put it in quotes, or after a '|'");
    }
    ABSL_ASSIGN_OR_RETURN(Formula formula, Formula::Compile(text, scope));
    used_.insert(formula.inputs().begin(), formula.inputs().end());
    return formula;
  }

  absl::Status ReadParameter(const Node& written) {
    const Node* shape = written.IsList() ? &written : written.Find("shape");
    if (written.IsMap()) {
      ABSL_RETURN_IF_ERROR(RefuseCutFormula(written));
      ABSL_RETURN_IF_ERROR(
          written.CheckKeys(std::vector<std::string>{"shape", "init", "role"}, "parameter key"));
    }
    if (shape == nullptr || shape->IsMap() || shape->IsNull()) {
      return written.Error(absl::StrCat("write '", written.key,
                                        "' as [rows, columns], or as {shape: [width], init: 1}"));
    }
    ParameterDefinition parameter = {written};
    std::vector<std::string> meaning;
    for (const Node& size : shape->Items()) {
      ABSL_ASSIGN_OR_RETURN(parameter.shape.emplace_back(), Compile(size, NumberScope("a shape")));
      meaning.push_back(parameter.shape.back().Meaning());
    }
    if (const Node* init = written.Find("init")) {
      Scope scope = NumberScope("an init");
      scope.names.insert(scope.names.end(), {"zeros", "ones"});
      scope.services = {Service::kInit};
      ABSL_ASSIGN_OR_RETURN(parameter.init, Compile(*init, scope));
      meaning.push_back("init " + parameter.init->Meaning());
    }
    if (const Node* role = written.Find("role")) {
      const auto found = std::ranges::find(kRoleNames, role->text);
      if (found == kRoleNames.end()) {
        return role->Error(UnknownName(
            "role", role->text, std::vector<std::string>(kRoleNames.begin(), kRoleNames.end())));
      }
      parameter.role = static_cast<ParameterRole>(found - kRoleNames.begin());
      meaning.push_back("role " + role->text);
    }
    if (parameter.shape.size() < 2 && !parameter.init && parameter.role != ParameterRole::kGain &&
        parameter.role != ParameterRole::kBias) {
      return written.Error(
          absl::StrCat("'", written.key,
                       "' is no matrix, so it needs an init, as in {shape: [width], init: 1}"));
    }
    parameter_meanings_[written.key] = absl::StrJoin(meaning, ", ");
    definition_.parameters.push_back(std::move(parameter));
    return absl::OkStatus();
  }

  absl::Status ReadFormulas() {
    Node parameters = Node::Map();
    for (const auto& [name, text] : parameter_meanings_) parameters.Set(name, Node::Text(text));
    if (!parameters.children.empty()) meaning_.Set("parameters", parameters);
    std::vector<std::string_view> keys;
    for (const Point& point : Points()) {
      if (point.slot != kind_.slot) continue;
      keys.push_back(point.key);
      const Node* text = given_.Find(point.key);
      if (text == nullptr) continue;
      Scope scope = NumberScope(absl::StrCat("the ", SlotName(point.slot), "'s formula"));
      if (point.result.starts_with('b')) scope.names.insert(scope.names.end(), {"batch", "length"});
      for (const Input& input : point.inputs) scope.names.emplace_back(input.name);
      for (const auto& [name, meaning] : parameter_meanings_) scope.names.push_back(name);
      scope.services = point.services;
      ABSL_ASSIGN_OR_RETURN(Formula formula, Compile(*text, scope));
      meaning_.Set(point.key, Node::Text(formula.Meaning()));
      definition_.formulas.emplace(point.key, PointFormula{&point, std::move(formula)});
    }
    if (!definition_.formulas.empty()) return absl::OkStatus();
    return given_.Error(absl::StrCat("a formula needs `", absl::StrJoin(keys, "` or `"), "`"));
  }

  Node given_;
  const ComponentKind& kind_;
  Definition definition_;
  Node meaning_ = Node::Map();
  std::map<std::string, std::string> parameter_meanings_;
  std::vector<Node> declared_;
  std::set<std::string> used_;
};

}  // namespace

ComponentKind FormulaKind(Slot slot) {
  ComponentKind kind = {
      .name = "formula",
      .summary = "Written in the suite, in the language of `ablate list ops`.",
      .options = {{"parameters", OptionType::kTree, "",
                   "Trained tensors by name: a shape, or shape, init and role."},
                  {"constants", OptionType::kTree, "",
                   "Numbers by name. Each becomes an option, which `tune` can vary."}},
      .compile = [](const Node& given, const ComponentKind& own) {
        return Reader(given, own).Read();
      }};
  for (const Point& point : Points()) {
    if (point.slot == slot)
      kind.options.push_back({point.key, OptionType::kText, "", point.summary});
  }
  return kind;
}

}  // namespace ablate::formula
