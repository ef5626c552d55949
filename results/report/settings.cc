// What was trained, from the records' own configurations, and how to repeat it.

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/names.h"
#include "results/document/columns.h"
#include "results/document/wording.h"
#include "results/report/sections.h"

namespace ablate {
namespace {

using Settings = std::vector<std::pair<std::string, std::string>>;

// Under dotted keys, as `--set` takes them. A kind stands under its slot's own key.
void Flatten(const Json& value, const std::string& key, Settings& settings) {
  if (const Json::Object* members = value.object()) {
    for (const auto& [name, member] : *members) {
      const bool implied = name == "options" || (name == "kind" && !key.empty());
      Flatten(member, implied ? key : key.empty() ? name : absl::StrCat(key, ".", name), settings);
    }
  } else if (value.string() != nullptr) {
    settings.emplace_back(key, *value.string());
  } else if (value.number() && !value.integer()) {
    settings.emplace_back(key, absl::StrCat(*value.number()));
  } else if (!value.is_null() && value != Json(Json::Array())) {
    settings.emplace_back(key, value.Compact());
  }
}

Settings SettingsOf(const ReportRow& row) {
  Settings settings;
  for (const char* part : {"model", "training", "settings"}) {
    Flatten(row.configuration[part], part, settings);
  }
  return settings;
}

// "layers 2, width 32, position rope". The options of a model's components are left to the details.
TableCell Summary(const ReportTable& table, std::string_view part) {
  if (table.Baseline() == nullptr) return {};
  Settings settings;
  Flatten(table.Baseline()->configuration[part], "", settings);
  std::erase_if(settings, [&](const auto& setting) {
    return setting.second.empty() || (part == "model" && absl::StrContains(setting.first, '.'));
  });
  return {absl::StrJoin(settings, ", ", absl::PairFormatter(" "))};
}

std::string BudgetText(const Report& report) {
  return absl::StrCat("equal ", report.budget == "flops" ? "FLOPs" : report.budget,
                      report.match_parameters ? ", with parameters matched" : "");
}

}  // namespace

DocumentTable ChangedSettings(const ReportRow& row, const ReportRow& baseline) {
  DocumentTable table = {{{"setting", false}, {baseline.variant, false}, {row.variant, false}}};
  if (row.configuration.is_null() || baseline.configuration.is_null()) return table;
  std::map<std::string, std::pair<std::string, std::string>> sides;
  for (const auto& [key, value] : SettingsOf(baseline)) sides[key].first = value;
  for (const auto& [key, value] : SettingsOf(row)) sides[key].second = value;
  for (const auto& [key, values] : sides) {
    if (values.first != values.second)
      table.rows.push_back({{key}, {values.first}, {values.second}});
  }
  return table;
}

DocumentSection SettingsSection(const Report& report) {
  std::vector<Column<ReportTable>> columns = {
      {{"table", false}, [](const ReportTable& table) { return TableCell{table.Title()}; }}};
  for (const char* part : {"task", "model", "training", "settings"}) {
    columns.push_back(
        {{part, false}, [part](const ReportTable& table) { return Summary(table, part); }});
  }
  DocumentSection section = {.title = "Settings",
                             .table = Tabulate(report.tables, columns),
                             .listing = {"suite.yaml", report.resolved_suite}};
  if (section.table.columns.size() < 2) section.table = {};
  section.paragraphs = {absl::StrCat(
      "The baseline as it was trained, defaults included.",
      report.resolved_suite.empty()
          ? ""
          : " The suite below has the command line applied: save it, beside any files that it "
            "names, and give it to `ablate run`.")};
  return section;
}

DocumentSection ProvenanceSection(const Report& report) {
  std::vector<std::string> notes = {absl::StrCat("Baseline: ", report.baseline, ".")};
  if (!report.budget.empty()) absl::StrAppend(&notes.front(), " Budget: ", BudgetText(report), ".");
  for (const std::string& machine : report.machines) notes.push_back("Trained on " + machine + ".");
  if (!report.timing_machine.empty()) {
    notes.push_back(absl::StrCat("Steps timed on ", report.timing_machine, " with ",
                                 Counted(report.timing_threads, "thread"), "."));
  }
  std::vector<std::string> versions;
  versions.reserve(report.versions.size());
  for (const auto& [name, seen] : report.versions) {
    versions.push_back(absl::StrCat(name, " ", absl::StrJoin(seen, " and ")));
  }
  if (!versions.empty()) notes.push_back("Versions: " + absl::StrJoin(versions, ", ") + ".");
  std::map<std::string, std::string> hashes;
  for (const ReportTable& table : report.tables) {
    if (table.task.trainer.knows_data) hashes[table.task.name] = table.task.data_hash;
  }
  for (const auto& [task, hash] : hashes) {
    notes.push_back(absl::StrCat("Data of ", task, ": ", hash.empty() ? "generated" : hash, "."));
  }
  std::map<size_t, std::set<std::string>> confirmed;  // variants, by their number of seeds
  for (const ReportTable& table : report.confirmations) {
    for (const ReportRow& row : table.rows) {
      if (!row.is_baseline) confirmed[row.runs.size()].insert(row.variant);
    }
  }
  for (const auto& [seeds, variants] : confirmed) {
    notes.push_back(absl::StrCat("After the command below: ablate confirm FOLDER --variants ",
                                 ShellWord(absl::StrJoin(variants, ",")), " --seeds ", seeds));
  }
  for (const std::string& warning : report.warnings) notes.push_back("Warning: " + warning + ".");
  return {.title = "How to repeat it", .notes = notes, .command = report.command};
}

}  // namespace ablate
