#include "harness/huggingface/config_fields.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace ablate {

const Node* ConfigFields::Find(std::string_view name) {
  read_.emplace(name.substr(0, name.find('.')));
  const Node* node = &config_;
  for (const std::string_view key : absl::StrSplit(name, '.')) {
    if (node == nullptr || node->IsNull()) return nullptr;
    if (!node->IsMap()) status_.Update(node->Error(absl::StrCat(node->key, " must be an object")));
    node = node->Find(key);
  }
  return node;
}

Node ConfigFields::Checked(const OptionSpec& spec, Node fallback) {
  const Node* given = Find(spec.name);
  if (given == nullptr || given->IsNull()) return fallback;
  absl::StatusOr<Node> value = CheckOption(*given, spec);
  status_.Update(value.status());
  return std::move(value).value_or(std::move(fallback));
}

bool ConfigFields::Has(std::string_view name) {
  const Node* given = Find(name);
  return given != nullptr && (given->IsScalar() || !given->children.empty());
}

bool ConfigFields::IsNull(std::string_view name) {
  const Node* given = Find(name);
  return given != nullptr && given->IsNull();
}

int64_t ConfigFields::Count(std::string_view name, int64_t fallback, double least, double most) {
  return *Checked({name, OptionType::kInt, "", "", least, most}, Node::Int(fallback)).AsInt();
}

double ConfigFields::Real(std::string_view name, double fallback, double least, double most) {
  return *Checked({name, OptionType::kReal, "", "", least, most}, Node::Real(fallback)).AsReal();
}

bool ConfigFields::Bool(std::string_view name, bool fallback) {
  return *Checked({name, OptionType::kBool}, Node::Bool(fallback)).AsBool();
}

std::string ConfigFields::Text(std::string_view name, std::string_view fallback) {
  return Checked({name, OptionType::kText}, Node::Text(fallback)).text;
}

std::vector<std::string> ConfigFields::Texts(std::string_view name) {
  const Node list = Checked({name, OptionType::kTextList}, Node::List());
  std::vector<std::string> texts;
  texts.reserve(list.children.size());
  for (const Node& item : list.children) texts.push_back(item.text);
  return texts;
}

void ConfigFields::Ignore(std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) read_.emplace(name);
}

void ConfigFields::Refuse(std::string_view name, std::string_view why, std::string_view key) {
  const Node* given = Find(name);
  const absl::Status error =
      (given != nullptr ? *given : config_)
          .Error(absl::StrCat(
              "cannot honour ", name,
              given != nullptr && given->IsScalar() ? " = " + given->text : "", ": ", why,
              key.empty() ? ""
                          : absl::StrCat("; to go without it, set `", key, "` beside `from`")));
  (key.empty() ? status_ : refusals_[std::string(key)]).Update(error);
}

std::vector<std::string> ConfigFields::Unread() const {
  std::vector<std::string> names;
  for (const Node& field : config_.children) {
    if (!read_.contains(field.key)) names.push_back(field.key);
  }
  return names;
}

}  // namespace ablate
