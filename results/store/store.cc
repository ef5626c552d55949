#include "results/store/store.h"

#include <algorithm>
#include <filesystem>

#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/files.h"
#include "base/sha256.h"
#include "results/store/fields.h"

namespace ablate {
namespace {

std::string ShortHash(std::string_view text) { return Sha256(text).substr(0, 16); }

absl::Status CheckId(std::string_view id) {
  if (IsStorableId(id)) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("'", id, "' cannot name a stored file"));
}

// Folders by the first two characters keep each one small enough for a network file system.
std::string RecordPath(std::string_view folder, std::string_view id) {
  return absl::StrCat(folder, "/records/", id.substr(0, 2), "/", id, ".json");
}

std::string TimingPath(std::string_view folder, std::string_view id, const Machine& machine) {
  return absl::StrCat(folder, "/timings/", ShortHash(machine.Type()), "/", id, ".json");
}

// Shared by the shards of one command, whatever each of them has tuned so far.
std::string PartsFolder(std::string_view folder, const StoredPlan& plan) {
  std::string study = absl::StrCat(plan.seeds, "\n", plan.request.Compact());
  for (const PlanRow& row : plan.rows) {
    absl::StrAppend(&study, "\n", row.task, "\t", row.size, "\t", row.variant, "\t",
                    row.fingerprint);
  }
  return absl::StrCat(folder, "/plans/", ShortHash(study));
}

// Sorted; empty if the folder cannot be read.
std::vector<std::filesystem::path> Entries(const std::string& folder) {
  std::vector<std::filesystem::path> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    paths.push_back(entry->path());
  }
  std::ranges::sort(paths);
  return paths;
}

// Gives the copy's path, or nothing if there is no such file.
absl::StatusOr<std::string> KeepCopy(const std::string& path, std::string_view folder,
                                     std::string_view name) {
  const absl::StatusOr<std::string> text = ReadFile(path);
  if (!text.ok()) return "";
  std::string copy = absl::StrCat(folder, "/replaced/", name, ".", ShortHash(*text), ".json");
  ABSL_RETURN_IF_ERROR(WriteFileAtomically(copy, *text));
  return copy;
}

template <typename T>
absl::StatusOr<T> Load(const std::string& path, absl::StatusOr<T> (*parse)(std::string_view)) {
  ABSL_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  absl::StatusOr<T> parsed = parse(text);
  if (parsed.ok()) return parsed;
  if (absl::IsFailedPrecondition(parsed.status())) {
    return absl::FailedPreconditionError(absl::StrCat(path, ": ", parsed.status().message()));
  }
  return absl::DataLossError(absl::StrCat(path, " is damaged: ", parsed.status().message()));
}

}  // namespace

absl::Status ResultStore::SaveRecord(const RunRecord& record) const {
  ABSL_RETURN_IF_ERROR(CheckId(record.id));
  const std::string path = RecordPath(folder_, record.id);
  ABSL_RETURN_IF_ERROR(KeepCopy(path, folder_, record.id).status());
  return WriteFileAtomically(path, SerializeRecord(record));
}

absl::Status ResultStore::RetireRecord(std::string_view id) const {
  ABSL_RETURN_IF_ERROR(CheckId(id));
  ABSL_RETURN_IF_ERROR(KeepCopy(RecordPath(folder_, id), folder_, id).status());
  std::error_code ignored;
  std::filesystem::remove(RecordPath(folder_, id), ignored);
  return absl::OkStatus();
}

absl::StatusOr<std::string> ResultStore::KeepCopyOfPlan() const {
  return KeepCopy(folder_ + "/plan.json", folder_, "plan");
}

absl::Status ResultStore::KeepEarlierPlan(const StoredPlan& plan) const {
  const std::string folder = folder_ + "/plans/earlier";
  const std::string text = SerializePlan(plan);
  int64_t last = 0;
  for (const std::filesystem::path& path : Entries(folder)) {
    if (int64_t number = 0; absl::SimpleAtoi(path.stem().string(), &number))
      last = std::max(last, number);
    if (std::error_code ignored; ReadFile(path).value_or("") == text)
      std::filesystem::remove(path, ignored);
  }
  return WriteFileAtomically(absl::StrFormat("%s/%06d.json", folder, last + 1), text);
}

std::vector<absl::StatusOr<StoredPlan>> ResultStore::LoadEarlierPlans() const {
  std::vector<absl::StatusOr<StoredPlan>> plans;
  for (const std::filesystem::path& path : Entries(folder_ + "/plans/earlier")) {
    if (path.extension() == ".json") plans.push_back(Load(path.string(), ParsePlan));
  }
  std::ranges::reverse(plans);
  return plans;
}

std::vector<std::string> ResultStore::RecordIds() const {
  std::vector<std::string> ids;
  for (const std::filesystem::path& group : Entries(folder_ + "/records")) {
    for (const std::filesystem::path& path : Entries(group)) {
      if (path.extension() == ".json") ids.push_back(path.stem());
    }
  }
  return ids;
}

absl::StatusOr<RunRecord> ResultStore::LoadRecord(std::string_view id) const {
  ABSL_RETURN_IF_ERROR(CheckId(id));
  const std::string path = RecordPath(folder_, id);
  absl::StatusOr<RunRecord> record = Load(path, ParseRecord);
  if (record.ok() && record->id != id) {
    return absl::DataLossError(absl::StrCat(path, " is damaged: it holds run ", record->id));
  }
  return record;
}

absl::Status ResultStore::SaveTiming(const StepTiming& timing) const {
  ABSL_RETURN_IF_ERROR(CheckId(timing.id));
  return WriteFileAtomically(TimingPath(folder_, timing.id, timing.machine),
                             SerializeTiming(timing));
}

absl::StatusOr<StepTiming> ResultStore::LoadTiming(std::string_view id,
                                                   const Machine& machine) const {
  ABSL_RETURN_IF_ERROR(CheckId(id));
  return Load(TimingPath(folder_, id, machine), ParseTiming);
}

std::vector<StepTiming> ResultStore::LoadTimings(std::string_view id) const {
  std::vector<StepTiming> timings;
  if (!IsStorableId(id)) return timings;
  for (const std::filesystem::path& type : Entries(folder_ + "/timings")) {
    absl::StatusOr<StepTiming> timing =
        Load(absl::StrCat(type.string(), "/", id, ".json"), ParseTiming);
    if (timing.ok()) timings.push_back(*std::move(timing));
  }
  return timings;
}

absl::Status ResultStore::SavePlan(const StoredPlan& plan, std::string_view part) const {
  const std::string text = SerializePlan(plan);
  if (!part.empty()) {
    ABSL_RETURN_IF_ERROR(CheckId(part));
    ABSL_RETURN_IF_ERROR(
        WriteFileAtomically(absl::StrCat(PartsFolder(folder_, plan), "/", part, ".json"), text));
  }
  return WriteFileAtomically(folder_ + "/plan.json", text);
}

absl::StatusOr<StoredPlan> ResultStore::LoadPlan() const {
  ABSL_ASSIGN_OR_RETURN(StoredPlan plan, Load(folder_ + "/plan.json", ParsePlan));
  for (const std::filesystem::path& path : Entries(PartsFolder(folder_, plan))) {
    if (path.extension() != ".json") continue;
    // A part that is damaged or disagrees leaves its rows pending, and the latest plan stands.
    const absl::StatusOr<StoredPlan> part = Load(path.string(), ParsePlan);
    if (!part.ok()) continue;
    if (absl::StatusOr<StoredPlan> joined = MergePlans(plan, *part); joined.ok()) {
      plan = *std::move(joined);
    }
  }
  return plan;
}

}  // namespace ablate
