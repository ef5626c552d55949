#include <algorithm>
#include <cmath>
#include <iostream>
#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/json.h"
#include "harness/cli/command.h"
#include "harness/model/registry.h"
#include "harness/suite/suite.h"
#include "harness/suite/variants.h"
#include "harness/task/registry.h"

namespace ablate {
namespace {

constexpr size_t kColumns = 100;
constexpr std::array<std::string_view, 8> kOptionTypeNames = {
    "boolean", "integer", "number", "text", "integers", "numbers", "texts", "YAML"};

struct Entry {
  std::string name;
  std::string summary;
  std::string slot;                     // of a component
  std::span<const OptionSpec> options;  // of a component or a task kind
  std::string settings;                 // of a variant
  std::string paper;                    // likewise
  std::string cost;                     // of a suite
};

std::string FlowYaml(const Node& node) {
  if (!node.IsMap() && !node.IsList()) return node.text;
  std::vector<std::string> items;
  items.reserve(node.children.size());
  for (const Node& child : node.children) {
    items.push_back(absl::StrCat(node.IsMap() ? child.key + ": " : "", FlowYaml(child)));
  }
  return absl::StrCat(node.IsMap() ? "{" : "[", absl::StrJoin(items, ", "),
                      node.IsMap() ? "}" : "]");
}

// What the variant changes, on one line.
std::string SettingsOf(const NamedVariant& variant) {
  Node settings = Node::Map();
  for (const Node& child : variant.definition.children) {
    if (child.key == "summary" || child.key == "paper") continue;
    for (const Node& leaf : child.key == "model" ? child.children : std::vector{child}) {
      settings.Set(leaf.key, leaf);
    }
  }
  const std::string text = FlowYaml(settings);
  return text.substr(1, text.size() - 2);
}

absl::StatusOr<std::vector<Entry>> Entries(std::string_view what) {
  std::vector<Entry> entries;
  if (what == "variants") {
    ABSL_ASSIGN_OR_RETURN(const std::vector<NamedVariant> variants, BuiltInVariants());
    for (const NamedVariant& variant : variants) {
      entries.push_back({.name = variant.name,
                         .summary = variant.summary,
                         .settings = SettingsOf(variant),
                         .paper = variant.paper});
    }
  } else if (what == "components") {
    for (const ComponentKind& kind : ComponentKinds()) {
      entries.push_back({std::string(kind.name), std::string(kind.summary),
                         std::string(kSlotNames[static_cast<size_t>(kind.slot)]), kind.options});
    }
  } else if (what == "tasks") {
    for (const TaskKind& kind : TaskKinds()) {
      entries.push_back({std::string(kind.name), std::string(kind.summary), "", kind.options});
    }
  } else {
    ABSL_ASSIGN_OR_RETURN(const std::vector<BuiltInSuite> suites, BuiltInSuites());
    for (const BuiltInSuite& suite : suites) {
      entries.push_back({.name = suite.name, .summary = suite.summary, .cost = suite.cost});
    }
  }
  return entries;
}

// "integer, at least 1", "one of a, b".
std::string ValuesOf(const OptionSpec& option) {
  if (!option.choices.empty()) {
    return absl::StrCat("one of ", absl::StrReplaceAll(option.choices, {{"|", ", "}}));
  }
  std::string text(kOptionTypeNames[static_cast<size_t>(option.type)]);
  if (std::isfinite(option.least))
    absl::StrAppend(&text, ", at least ", Node::Real(option.least).text);
  if (std::isfinite(option.most))
    absl::StrAppend(&text, ", at most ", Node::Real(option.most).text);
  return text;
}

std::string AsJson(const std::vector<Entry>& entries) {
  Json list = Json::Array();
  for (const Entry& entry : entries) {
    Json json = Json::Object{{"name", entry.name}, {"summary", entry.summary}};
    if (!entry.slot.empty()) json.Set("slot", entry.slot);
    if (!entry.settings.empty()) json.Set("settings", entry.settings);
    if (!entry.paper.empty()) json.Set("paper", entry.paper);
    if (!entry.cost.empty()) json.Set("cost", entry.cost);
    Json options;
    for (const OptionSpec& option : entry.options) {
      options.Append(Json::Object{{"name", option.name},
                                  {"values", ValuesOf(option)},
                                  {"default", option.fallback.empty() ? Json() : option.fallback},
                                  {"summary", option.doc}});
    }
    if (!options.is_null()) json.Set("options", options);
    list.Append(json);
  }
  return list.Pretty() + "\n";
}

// `text` beside `label`, wrapped into the columns after `indent`.
std::string Hanging(std::string_view label, size_t indent, std::string_view text) {
  std::string lines;
  std::string line(label);
  for (const std::string_view word :
       absl::StrSplit(text, absl::ByAnyChar(" \n"), absl::SkipEmpty())) {
    if (line.size() > indent && line.size() + word.size() >= kColumns) {
      absl::StrAppend(&lines, line, "\n");
      line.clear();
    }
    line.resize(std::max(indent, line.size() + 1), ' ');
    line += word;
  }
  return absl::StrCat(lines, line, "\n");
}

std::string AsText(const std::vector<Entry>& entries) {
  size_t indent = 0;
  for (const Entry& entry : entries) indent = std::max(indent, entry.name.size() + 2);
  std::string text;
  std::string_view slot;
  for (const Entry& entry : entries) {
    if (entry.slot != slot) absl::StrAppend(&text, slot.empty() ? "" : "\n", entry.slot, ":\n");
    slot = entry.slot;
    const std::string margin = slot.empty() ? "" : "  ";
    const size_t column = indent + margin.size();
    text += Hanging(margin + entry.name, column, entry.summary);
    if (!entry.cost.empty()) text += Hanging("", column, "Cost: " + entry.cost);
    for (const OptionSpec& option : entry.options) {
      const std::string label =
          absl::StrCat(std::string(column, ' '), "- ", option.name,
                       option.fallback.empty() ? "" : "=", option.fallback, ":");
      text += Hanging(label, column + 2, option.doc);
    }
  }
  return text;
}

std::string Prose(std::string_view text) {
  return absl::StrReplaceAll(text, {{"|", "\\|"}, {"\n", " "}, {"<", "&lt;"}, {"*", "\\*"}});
}

std::string Code(std::string_view text) {
  return text.empty() ? "" : absl::StrCat("`", absl::StrReplaceAll(text, {{"|", "\\|"}}), "`");
}

std::string OptionTable(std::span<const OptionSpec> options) {
  if (options.empty()) return "";
  std::string table = "\n| Option | Values | Default | Meaning |\n|---|---|---|---|\n";
  for (const OptionSpec& option : options) {
    absl::StrAppendFormat(&table, "| %s | %s | %s | %s |\n", Code(option.name), ValuesOf(option),
                          Code(option.fallback), Prose(option.doc));
  }
  return table;
}

std::string AsMarkdown(std::string_view what, const std::vector<Entry>& entries) {
  std::string page =
      absl::StrFormat("# Built-in %s\n\nGenerated by `ablate list %s --format md`.\n", what, what);
  if (what == "variants") page += "\n| Name | Idea | Options | Paper |\n|---|---|---|---|\n";
  if (what == "suites") page += "\n| Name | What it compares | Cost |\n|---|---|---|\n";
  std::string_view slot;
  for (const Entry& entry : entries) {
    if (what == "variants") {
      absl::StrAppendFormat(&page, "| %s | %s | %s | %s |\n", Code(entry.name),
                            Prose(entry.summary), Code(entry.settings), Prose(entry.paper));
    } else if (what == "suites") {
      absl::StrAppendFormat(&page, "| %s | %s | %s |\n", Code(entry.name), Prose(entry.summary),
                            Prose(entry.cost));
    } else {
      if (entry.slot != slot) absl::StrAppend(&page, "\n## ", entry.slot, "\n");
      slot = entry.slot;
      absl::StrAppend(&page, slot.empty() ? "\n## " : "\n### ", Code(entry.name), "\n\n",
                      Prose(entry.summary), "\n", OptionTable(entry.options));
    }
  }
  return page;
}

absl::Status List(const Arguments& arguments) {
  const std::string what = arguments.Text("WHAT");
  const std::string format = arguments.Text("--format");
  ABSL_ASSIGN_OR_RETURN(const std::vector<Entry> entries, Entries(what));
  std::cout << (format == "json" ? AsJson(entries)
                : format == "md" ? AsMarkdown(what, entries)
                                 : AsText(entries));
  return absl::OkStatus();
}

const bool kRegistered = RegisterCommand({
    .name = "list",
    .summary = "List the built-in variants, components, task kinds or suites.",
    .flags = {{"WHAT", FlagType::kText, "What to list.", "", "variants|components|tasks|suites",
               true},
              {"--format", FlagType::kText, "How to print it.", "text", "text|md|json"}},
    .examples = {"ablate list variants", "ablate list components --format md",
                 "ablate list suites --format json"},
    .run = List,
});

}  // namespace
}  // namespace ablate
