#include "harness/variant/suite_variants.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "harness/variant/catalogue.h"
#include "harness/variant/fields.h"

namespace ablate {
namespace {

// Defines the entry if it is a mapping. Gives the scalar that names it.
absl::StatusOr<Node> DefineIfInline(Node entry, VariantCatalogue& catalogue) {
  if (!entry.IsMap()) return entry;
  if (entry.Find("name") == nullptr) return entry.Error("a suite's own variant needs a `name`");
  Node name = *entry.Find("name");
  ABSL_RETURN_IF_ERROR(ReadDisplayName(name).status());
  std::erase_if(entry.children, [](const Node& child) { return child.key == "name"; });
  ABSL_RETURN_IF_ERROR(Patch::Parse(entry, name.text).status());
  ABSL_RETURN_IF_ERROR(catalogue.Define(name.text, entry));
  return name;
}

// Scalars that name the rows, the baseline first; they may repeat or be "all".
absl::StatusOr<std::vector<Node>> ReadVariantNames(const Options& keys,
                                                   const SuiteOverrides& overrides,
                                                   VariantCatalogue& catalogue) {
  std::vector<Node> names = {Node::Text(catalogue.default_name())};
  if (keys.Has("baseline")) {
    ABSL_ASSIGN_OR_RETURN(names.front(), DefineIfInline(keys.Tree("baseline"), catalogue));
  }
  for (const Node& entry : keys.Tree("variants").Items()) {
    ABSL_ASSIGN_OR_RETURN(names.emplace_back(), DefineIfInline(entry, catalogue));
  }
  const Node& changes = keys.Tree("variant_options");
  if (!changes.IsMap() && !changes.IsNull()) {
    return changes.Error("variant_options must map variants' names to their settings");
  }
  for (const Node& entry : changes.children) ABSL_RETURN_IF_ERROR(catalogue.Amend(entry));
  ABSL_RETURN_IF_ERROR(catalogue.Parts(names.front()).status());  // the baseline is never "all"
  if (!overrides.variants.empty()) names.resize(1);
  for (const std::string& name : overrides.variants) names.push_back(Node::Text(name));
  return names;
}

SuiteVariant Combination(std::span<const NamedVariant* const> parts) {
  SuiteVariant row;
  std::vector<std::string_view> summaries;
  for (const NamedVariant* part : parts) {
    row.parts.push_back(part->name);
    if (!part->summary.empty()) summaries.push_back(part->summary);
    if (!part->paper.empty()) row.papers.push_back(part->paper);
  }
  row.name = absl::StrJoin(row.parts, "+");
  row.summary = absl::StrJoin(summaries, " ");
  return row;
}

absl::StatusOr<StudyDesign> ReadDesign(const Node& design, const Node& baseline,
                                       VariantCatalogue& catalogue) {
  ABSL_RETURN_IF_ERROR(design.CheckKeys(
      std::vector<std::string>(kDesignKindNames.begin(), kDesignKindNames.end()), "design"));
  if (design.children.size() != 1)
    return design.Error("design takes one of leave_one_out and factorial");
  const Node& parts = design.children.front();
  StudyDesign read = {.kind = EnumOfKey<DesignKind>(kDesignKindNames, parts.key)};
  if (parts.Items().size() < 2 || parts.Items().size() > MaxParts(read.kind)) {
    return parts.Error(absl::StrCat(parts.key, " takes 2 to ", MaxParts(read.kind), " variants"));
  }
  ABSL_ASSIGN_OR_RETURN(const auto in_baseline, catalogue.Parts(baseline));
  for (const Node& entry : parts.Items()) {
    ABSL_ASSIGN_OR_RETURN(const Node name, DefineIfInline(entry, catalogue));
    ABSL_ASSIGN_OR_RETURN(const auto named, catalogue.Parts(name));
    if (std::ranges::find_first_of(named, in_baseline) != named.end()) {
      return entry.Error(
          absl::StrCat("the baseline has '", name.text,
                       "' already; a design adds its parts to a baseline without them"));
    }
    read.parts.push_back(Combination(named).name);
  }
  return read;
}

}  // namespace

absl::StatusOr<std::vector<PatchStack>> ReadVariants(VariantCatalogue& catalogue,
                                                     ResolvedSuite& suite) {
  const Options& keys = suite.keys;
  const SuiteOverrides& overrides = suite.overrides;
  ABSL_ASSIGN_OR_RETURN(std::vector<Node> names, ReadVariantNames(keys, overrides, catalogue));
  if (keys.Has("design")) {
    ABSL_ASSIGN_OR_RETURN(suite.design, ReadDesign(keys.Tree("design"), names.front(), catalogue));
    if (!overrides.variants.empty()) suite.design = {};
    for (const std::string& row : suite.design.Rows()) {
      const Node& where = keys.Tree("design");
      names.push_back(
          {.kind = Node::Kind::kScalar, .text = row, .file = where.file, .line = where.line});
    }
  }
  if (std::erase_if(names, [](const Node& name) { return name.text == "all"; }) > 0) {
    for (const NamedVariant& named : catalogue.Variants()) names.push_back(Node::Text(named.name));
  }
  std::vector<PatchStack> stacks;
  std::set<std::string> seen;
  for (const Node& name : names) {
    ABSL_ASSIGN_OR_RETURN(const auto parts, catalogue.Parts(name));
    SuiteVariant row = Combination(parts);
    if (!seen.insert(row.name).second) continue;
    suite.variants.push_back(std::move(row));
    ABSL_ASSIGN_OR_RETURN(stacks.emplace_back(), catalogue.Stack(names.front(), name));
  }
  return stacks;
}

absl::Status AddCaveats(const PatchStack& baseline, std::vector<RowConfig>& rows) {
  if (baseline.caveats.children.empty()) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(const RowConfig plain, ResolvePatches({.root = baseline.root}));
  const Json by_default = ToJson(plain.model);
  const Json in_baseline = ToJson(rows.front().model);
  for (const Node& caveat : baseline.caveats.children) {
    if (in_baseline[caveat.key] != by_default[caveat.key]) continue;
    const auto slot = EnumOfKey<size_t>(kSlotNames, caveat.key);
    for (RowConfig& row : rows) {
      if (row.model.components.at(slot).kind != plain.model.components[slot].kind)
        row.notes.push_back(Note::Inform("caveat", caveat.text));
    }
  }
  return absl::OkStatus();
}

}  // namespace ablate
