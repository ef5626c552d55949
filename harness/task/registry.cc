#include "harness/task/registry.h"

#include <algorithm>
#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/log/check.h"

namespace ablate {
namespace {

std::vector<TaskKind>& Registered() {
  static absl::NoDestructor<std::vector<TaskKind>> kinds;
  return *kinds;
}

}  // namespace

bool RegisterTaskKind(TaskKind kind, std::source_location where) {
  CHECK(FindTaskKind(kind.name) == nullptr) << "two task kinds are named " << kind.name;
  kind.source_file = where.file_name();
  const auto place = std::ranges::upper_bound(Registered(), kind.name, {}, &TaskKind::name);
  Registered().insert(place, std::move(kind));
  return true;
}

const std::vector<TaskKind>& TaskKinds() { return Registered(); }

const TaskKind* FindTaskKind(std::string_view name) {
  const auto found = std::ranges::find(Registered(), name, &TaskKind::name);
  return found == Registered().end() ? nullptr : &*found;
}

}  // namespace ablate
