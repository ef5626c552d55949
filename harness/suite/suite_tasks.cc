#include "harness/suite/suite_tasks.h"

#include <algorithm>
#include <array>
#include <functional>
#include <string_view>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/names.h"
#include "harness/config/specs.h"
#include "harness/suite/keys.h"
#include "harness/suite/task_extras.h"

namespace ablate {
namespace {

constexpr size_t kMaxNameBytes = 200;
constexpr size_t kMaxTasks = 2000;

absl::StatusOr<const TaskKind*> FindKind(const Node& kind) {
  ABSL_ASSIGN_OR_RETURN(const std::string name, kind.AsText());
  if (const TaskKind* found = Registry<TaskKind>::Find(name)) return found;
  std::vector<std::string> names;
  for (const TaskKind& other : Registry<TaskKind>::All()) names.emplace_back(other.name);
  return kind.Error(UnknownName("task kind", name, names));
}

// A key that no kind has is likely the misspelt `kind`.
absl::Status MissingKind(const Node& entry) {
  std::vector<std::string> keys = OptionNames(kTaskKeys);
  for (const TaskKind& kind : Registry<TaskKind>::All()) {
    for (const OptionSpec& option : kind.options) keys.emplace_back(option.name);
  }
  ABSL_RETURN_IF_ERROR(entry.CheckKeys(keys, "task key"));
  return entry.Error("a task needs a `kind`; `ablate list tasks` shows them");
}

// The keys of `entry` that `specs` has.
absl::StatusOr<Options> ReadOptions(Node entry, std::span<const OptionSpec> specs,
                                    std::string_view owner) {
  std::erase_if(entry.children, [&](const Node& child) {
    return std::ranges::count(specs, child.key, &OptionSpec::name) == 0;
  });
  return Options::Parse(entry, specs, owner);
}

absl::StatusOr<std::string> ReadName(const Node& entry) {
  const Node* kind = entry.Find("kind");
  if (kind == nullptr) return MissingKind(entry);
  ABSL_RETURN_IF_ERROR(FindKind(*kind).status());
  const Node* name = entry.Find("name");
  return ReadDisplayName(name == nullptr ? *kind : *name);
}

absl::StatusOr<SuiteTask> ReadTask(const Node& entry) {
  SuiteTask task = {.entry = entry};
  ABSL_ASSIGN_OR_RETURN(task.name, ReadName(entry));
  ABSL_ASSIGN_OR_RETURN(task.kind, FindKind(*entry.Find("kind")));
  std::vector<std::string> names = OptionNames(task.kind->options);
  for (const OptionSpec& key : kTaskKeys) names.emplace_back(key.name);
  ABSL_RETURN_IF_ERROR(entry.CheckKeys(names, absl::StrCat(task.kind->name, " key")));
  ABSL_ASSIGN_OR_RETURN(task.options, ReadOptions(entry, task.kind->options, task.kind->name));
  ABSL_ASSIGN_OR_RETURN(const Options keys, ReadOptions(entry, kTaskKeys, "task"));
  if (keys.Has("margin")) task.margin = keys.Real("margin");
  if (keys.Has("all_or_nothing")) task.all_or_nothing = keys.Bool("all_or_nothing");
  if (keys.Has("match")) task.match = EnumOfKey<Match>(kMatchNames, keys.Text("match"));
  if (const Node* source = entry.Find("init_from")) {
    ABSL_ASSIGN_OR_RETURN(task.init_from, ReadDisplayName(*source));
  }
  if (const Node* probes = entry.Find("probes")) {
    ABSL_ASSIGN_OR_RETURN(task.probes, ReadProbes(*probes));
  }
  if (const Node* published = entry.Find("published")) {
    ABSL_ASSIGN_OR_RETURN(task.published, ReadPublished(*published));
  }
  return task;
}

// Puts tasks in an order in which they can run.
class TaskOrder {
 public:
  absl::Status Add(SuiteTask written) {
    if (std::ranges::count(names_, written.name) > 0) {
      return written.entry.Error(
          absl::StrCat("two tasks are named '", written.name, "'; give each its own `name`"));
    }
    if (names_.size() == kMaxTasks) {
      return written.entry.Error(absl::StrCat("a suite may have at most ", kMaxTasks, " tasks"));
    }
    names_.push_back(written.name);
    tasks_.push_back(std::move(written));
    return absl::OkStatus();
  }

  // Indices of the tasks `wanted`, each after those that it starts from.
  absl::StatusOr<std::vector<size_t>> Order(std::span<const std::string> wanted) const {
    const auto answers_to = [](const std::string& name, const SuiteTask& written) {
      return !name.empty() && (name == written.name || name == written.series.name);
    };
    for (const std::string& name : wanted) {
      if (std::ranges::any_of(tasks_, std::bind_front(answers_to, name))) continue;
      return Find(name, {.file = "--tasks"}).status();
    }
    std::vector<size_t> order;
    for (size_t i = 0; i < tasks_.size(); ++i) {
      ABSL_ASSIGN_OR_RETURN(const std::vector<size_t> lineage, Lineage(i));
      const auto asks_for = [&](const std::string& name) { return answers_to(name, tasks_[i]); };
      if (!wanted.empty() && std::ranges::none_of(wanted, asks_for)) continue;
      for (const size_t task : lineage) {
        if (std::ranges::count(order, task) == 0) order.push_back(task);
      }
    }
    return order;
  }

  const SuiteTask& operator[](size_t index) const { return tasks_[index]; }

 private:
  absl::StatusOr<size_t> Find(const std::string& name, const Node& where) const {
    const auto found = std::ranges::find(names_, name);
    if (found == names_.end()) return where.Error(UnknownName("task", name, names_));
    return found - names_.begin();
  }

  // The task, preceded by all that it starts from.
  absl::StatusOr<std::vector<size_t>> Lineage(size_t index) const {
    std::vector<size_t> lineage = {index};
    std::string chain = names_[index];
    while (const Node* source = tasks_[lineage.front()].entry.Find("init_from")) {
      ABSL_ASSIGN_OR_RETURN(const size_t earlier, Find(source->text, *source));
      absl::StrAppend(&chain, " -> ", source->text);
      if (std::ranges::count(lineage, earlier) > 0) {
        return source->Error(absl::StrCat("init_from makes a cycle: ", chain));
      }
      lineage.insert(lineage.begin(), earlier);
    }
    return lineage;
  }

  std::vector<std::string> names_;
  std::vector<SuiteTask> tasks_;
};

}  // namespace

absl::StatusOr<std::vector<SuiteTask>> ReadSuiteTasks(const Node& tasks,
                                                      std::span<const std::string> wanted) {
  if (tasks.Items().empty()) return tasks.Error("a suite needs at least one task");
  if (tasks.IsMap()) return tasks.Error("tasks must be a list: start each task with '- '");
  TaskOrder all;
  for (Node entry : tasks.Items()) {
    if (entry.IsScalar()) entry.Set("kind", entry);
    ABSL_ASSIGN_OR_RETURN(const std::string name, ReadName(entry));
    ABSL_ASSIGN_OR_RETURN(const std::vector<SeriesEntry> series, ExpandSeries(entry, name));
    for (const SeriesEntry& member : series) {
      ABSL_ASSIGN_OR_RETURN(SuiteTask written, ReadTask(member.entry));
      written.series = member.place;
      ABSL_RETURN_IF_ERROR(all.Add(std::move(written)));
    }
  }
  ABSL_ASSIGN_OR_RETURN(const std::vector<size_t> order, all.Order(wanted));
  std::vector<SuiteTask> kept;
  kept.reserve(order.size());
  for (const size_t index : order) kept.push_back(all[index]);
  return kept;
}

absl::StatusOr<std::string> ReadDisplayName(const Node& name) {
  ABSL_ASSIGN_OR_RETURN(std::string text, name.AsText());
  if (text.empty() || text.size() > kMaxNameBytes ||
      std::ranges::any_of(text, absl::ascii_iscntrl)) {
    return name.Error(absl::StrCat("a name must be one line of 1 to ", kMaxNameBytes, " bytes"));
  }
  return text;
}

}  // namespace ablate
