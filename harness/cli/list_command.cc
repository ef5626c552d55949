#include <algorithm>
#include <array>
#include <cmath>
#include <iostream>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/json.h"
#include "harness/cli/command.h"
#include "harness/cli/studies.h"
#include "harness/formula/function.h"
#include "harness/model/registry.h"
#include "harness/probe/registry.h"
#include "harness/suite/suite.h"
#include "harness/task/registry.h"
#include "harness/training/optimizer.h"
#include "harness/variant/variants.h"
#include "results/document/columns.h"
#include "results/document/document.h"

namespace ablate {
namespace {

constexpr std::array<std::string_view, 8> kOptionTypeNames = {
    "boolean", "integer", "number", "text", "integers", "numbers", "texts", "YAML"};

struct Entry {
  std::string name;
  std::string summary;
  std::string slot;                     // of a component
  std::span<const OptionSpec> options;  // of a component, a task kind or a probe
  std::string settings;                 // of a variant
  std::string paper;                    // likewise
  std::string cost;                     // of a suite
  std::string group;                    // of an op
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

// "cat(tensors, dim=0), concat"; "x.shape"; "x[...]".
std::string Spelling(const formula::FunctionInfo& function) {
  const std::string_view name = function.names.front();
  const std::string_view list = function.signature.substr(function.signature.rfind('('));
  std::string text = name == "[]"     ? "x[...]"
                     : name[0] == '.' ? absl::StrCat("x", name)
                                      : absl::StrCat(name, list);
  for (const std::string_view alias : std::span(function.names).subspan(1)) {
    absl::StrAppend(&text, ", ", alias[0] == '.' ? "x" : "", alias);
  }
  return text;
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
    for (const ComponentKind& kind : Components::All()) {
      entries.push_back({std::string(kind.name), std::string(kind.summary),
                         std::string(SlotName(kind.slot)), kind.options});
    }
  } else if (what == "tasks") {
    for (const TaskKind& kind : Registry<TaskKind>::All()) {
      entries.push_back({std::string(kind.name), std::string(kind.summary), "", kind.options});
    }
  } else if (what == "optimizers") {
    for (const OptimizerKind& kind : Registry<OptimizerKind>::All()) {
      entries.push_back(
          {std::string(kind.name), std::string(kind.summary), "optimizer", kind.options});
    }
    for (const ScheduleKind& kind : Registry<ScheduleKind>::All()) {
      entries.push_back(
          {std::string(kind.name), std::string(kind.summary), "schedule", kind.options});
    }
  } else if (what == "ops") {
    for (const formula::FunctionInfo& function : formula::Functions()) {
      if (function.summary.empty()) continue;
      entries.push_back({.name = Spelling(function),
                         .summary = std::string(function.summary),
                         .group = std::string(function.group)});
    }
  } else if (what == "probes") {
    for (const ProbeKind& kind : Registry<ProbeKind>::All()) {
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
    if (!entry.group.empty()) json.Set("group", entry.group);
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

// One table. A terminal has no room for the details.
DocumentSection Overview(const std::vector<Entry>& entries, bool detailed) {
  std::vector columns = {TextColumn("Name", &Entry::name), TextColumn("Idea", &Entry::summary),
                         TextColumn("Cost", &Entry::cost)};
  if (detailed)
    columns.insert(columns.end() - 1,
                   {TextColumn("Options", &Entry::settings), TextColumn("Paper", &Entry::paper)});
  return {.title = absl::StrCat("All ", entries.size()), .table = Tabulate(entries, columns)};
}

DocumentSection WithOptions(const Entry& entry) {
  const auto column = [](const char* title, auto text) {
    return Column<OptionSpec>{{title, false}, [text](const OptionSpec& option) {
                                return TableCell{std::string(std::invoke(text, option))};
                              }};
  };
  return {.title = absl::StrCat(entry.slot, entry.slot.empty() ? "" : ": ", entry.name),
          .paragraphs = {entry.summary},
          .table = TabulateAll<OptionSpec>(
              entry.options,
              {column("Option", &OptionSpec::name), column("Values", ValuesOf),
               column("Default", &OptionSpec::fallback), column("Meaning", &OptionSpec::doc)})};
}

std::vector<DocumentSection> Language(const std::vector<Entry>& ops) {
  std::vector<DocumentSection> sections = {
      {.title = "Syntax",
       .paragraphs = {
           "A formula is Python with PyTorch's names and meaning: assignments, then a result with "
           "or without `return`. The operators are `+ - * / // % ** @`, comparisons and `& | ~`, "
           "and shapes broadcast. There are no loops and no `if`.",
           "A function may be written `mean(x, -1)`, `x.mean(-1)` or `torch.mean(x, dim=-1)`; "
           "`F.`, `math.` and `self.` may stand before a name too.",
           "The numbers are `width`, `ffn_width`, `heads`, `kv_heads`, `head_width`, `layers`, "
           "`layer`, `batch`, `length`, `max_length`, `causal`, `pi` and `inf`. `ablate list "
           "components` gives the tensors of each slot."}}};
  for (auto first = ops.begin(); first != ops.end();) {
    const auto last = std::ranges::find_if(
        first, ops.end(), [&](const Entry& op) { return op.group != first->group; });
    sections.push_back({.title = first->group,
                        .table = Tabulate(std::vector(first, last),
                                          std::vector{TextColumn("Function", &Entry::name),
                                                      TextColumn("Meaning", &Entry::summary)})});
    first = last;
  }
  return sections;
}

Document AsDocument(std::string_view what, const std::vector<Entry>& entries, bool detailed) {
  Document document = {.title = absl::StrCat("Built-in ", what)};
  if (what == "variants" || what == "suites") {
    document.sections.push_back(Overview(entries, detailed));
  } else if (what == "ops") {
    document.sections = Language(entries);
  } else {
    for (const Entry& entry : entries) document.sections.push_back(WithOptions(entry));
  }
  return document;
}

absl::Status List(const Arguments& arguments) {
  const std::string what = arguments.Text("WHAT");
  const std::string format = arguments.Text("--format");
  if (what == "studies") {
    ABSL_ASSIGN_OR_RETURN(
        const std::string text,
        ListStudies(arguments.Has("DIR") ? arguments.Text("DIR") : "runs", format));
    std::cout << text;
    return absl::OkStatus();
  }
  if (arguments.Has("DIR")) return absl::InvalidArgumentError("only `list studies` takes a folder");
  ABSL_ASSIGN_OR_RETURN(const std::vector<Entry> entries, Entries(what));
  if (format == "json") {
    std::cout << AsJson(entries);
  } else if (format == "md") {
    std::cout << RenderMarkdown(AsDocument(what, entries, /*detailed=*/true))
              << "\nGenerated by `ablate list " << what << " --format md`.\n";
  } else {
    std::cout << RenderText(AsDocument(what, entries, /*detailed=*/false), /*colour=*/false);
  }
  return absl::OkStatus();
}

const bool kRegistered = RegisterCommand({
    .name = "list",
    .summary =
        "List your studies, or built-in variants, components, ops, optimizers, tasks and so on.",
    .flags = {{"WHAT", FlagType::kText, "What to list.", "",
               "variants|components|ops|optimizers|tasks|probes|suites|studies", true},
              {"DIR", FlagType::kText,
               "studies: where to look for results folders, if not in runs."},
              {"--format", FlagType::kText, "How to print it.", "text", "text|md|json"}},
    .examples = {"ablate list variants", "ablate list components --format md",
                 "ablate list suites --format json", "ablate list studies"},
    .run = List,
});

}  // namespace
}  // namespace ablate
