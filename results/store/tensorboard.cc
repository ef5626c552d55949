#include "results/store/tensorboard.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <filesystem>

#include "absl/crc/crc32c.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

// An event is a protocol buffer (tensorflow/core/util/event.proto) in a TFRecord's frame. We need
// five of its fields, which is too few for a library.
namespace ablate {
namespace {

namespace fs = std::filesystem;

std::string LittleEndian(auto value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string Varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

enum class Wire : uint8_t { kVarint = 0, kEightBytes = 1, kCounted = 2, kFourBytes = 5 };

std::string Field(int number, Wire wire, std::string_view bytes) {
  return absl::StrCat(Varint(number << 3 | static_cast<int>(wire)),
                      wire == Wire::kCounted ? Varint(bytes.size()) : "", bytes);
}

// Event.summary { value { tag, simple_value } }
std::string Scalar(std::string_view tag, double value) {
  const std::string entry = Field(1, Wire::kCounted, tag) +
                            Field(2, Wire::kFourBytes, LittleEndian(static_cast<float>(value)));
  return Field(5, Wire::kCounted, Field(1, Wire::kCounted, entry));
}

std::string WithChecksum(const std::string& bytes) {
  const auto crc = static_cast<uint32_t>(absl::ComputeCrc32c(bytes));
  return bytes + LittleEndian(std::rotr(crc, 15) + 0xa282ead8U);
}

// Names are the user's text, and must not lead out of the folder.
fs::path FolderOf(const std::string& results, const RunRecord& run, bool is_tuning) {
  fs::path folder = fs::path(results) / "tensorboard";
  for (std::string name : {run.task, run.size, run.variant}) {
    std::ranges::replace_if(name, [](char c) { return c == '/' || absl::ascii_iscntrl(c); }, '_');
    if (!name.empty()) folder /= name.starts_with('.') ? "_" + name : name;
  }
  return folder / (is_tuning ? "tuning-" + run.id.substr(0, 8) : absl::StrCat("seed-", run.seed));
}

bool HoldsEventsOf(const fs::path& folder, std::string_view id) {
  std::error_code error;
  return std::ranges::any_of(fs::directory_iterator(folder, error),
                             [id](const fs::path& file) { return file.string().ends_with(id); });
}

}  // namespace

EventFile::EventFile(const std::string& folder, const PlanTask& task, const RunRecord& run,
                     bool is_tuning)
    : score_tag_(task.trainer.curve_is_loss ? "validation_loss" : task.metric),
      length_tag_(task.metric + "_by_length") {
  const fs::path own = FolderOf(folder, run, is_tuning);
  std::error_code ignored;
  fs::create_directories(own, ignored);
  for (const fs::directory_entry& entry : fs::directory_iterator(own, ignored)) {
    const fs::path& old = entry.path();
    if (old.filename().string().starts_with("events.out.tfevents.") &&
        old.extension().string().size() == run.id.size() + 1)
      fs::remove(old, ignored);
  }
  file_.open(
      own / absl::StrCat("events.out.tfevents.", absl::ToUnixSeconds(absl::Now()), ".", run.id),
      std::ios::binary);
  WriteEvent(0, Field(3, Wire::kCounted, "brain.Event:2"));
}

void EventFile::Append(const std::vector<CurvePoint>& curve) {
  const auto write = [&](int64_t step, std::string_view tag, double value, int64_t& latest) {
    if (step > latest && !std::isnan(value)) WriteEvent(latest = step, Scalar(tag, value));
  };
  for (const CurvePoint& point : curve) {
    write(point.step, "training_loss", point.training_loss, training_step_);
    write(point.step, score_tag_, point.validation_loss, score_step_);
  }
  file_.flush();
}

void EventFile::Finish(const RunRecord& run) {
  Append(run.curve);
  for (const auto& [name, trace] : run.traces) {
    const bool is_taken = name == kTrainingLossTrace || name == score_tag_;
    const std::string tag = absl::StrCat(name, is_taken ? "_fine" : "");
    for (const auto& [step, value] : trace.points) WriteEvent(step, Scalar(tag, value));
  }
  for (const auto& [length, score] :
       (run.test.by_length.empty() ? run.validation : run.test).by_length)
    WriteEvent(length, Scalar(length_tag_, score));
  file_.flush();
}

void EventFile::WriteEvent(int64_t step, std::string_view content) {
  const double now = absl::ToDoubleSeconds(absl::Now() - absl::UnixEpoch());
  const std::string event = absl::StrCat(Field(1, Wire::kEightBytes, LittleEndian(now)),
                                         Field(2, Wire::kVarint, Varint(step)), content);
  file_ << WithChecksum(LittleEndian(uint64_t{event.size()})) << WithChecksum(event);
}

void AddMissingEventFiles(const ResultStore& store) {
  const StoredPlan plan = store.LoadPlan().value_or(StoredPlan());
  for (const PlanRow& row : plan.rows) {
    for (const auto* runs : {&row.runs, &row.confirmation}) {
      for (const PlanRun& run : *runs) {
        absl::StatusOr<RunRecord> record = store.LoadRecord(run.id);
        if (!record.ok()) continue;
        std::tie(record->task, record->size, record->variant) =
            std::tie(row.task, row.size, row.variant);
        if (!HoldsEventsOf(FolderOf(store.folder(), *record, false), run.id))
          EventFile(store.folder(), *std::ranges::find(plan.tasks, row.task, &PlanTask::name),
                    *record, false)
              .Finish(*record);
      }
    }
  }
}

}  // namespace ablate
