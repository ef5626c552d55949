#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/process/subprocess.h"
#include "tasks/data/formats/field_paths.h"
#include "tasks/data/formats/json_text.h"
#include "tasks/data/formats/readers.h"

namespace ablate {
namespace {

namespace fs = std::filesystem;

// Where the archive puts it, or else Bazel.
absl::StatusOr<std::string> FindReader() {
  constexpr std::string_view kRunfile = "/ablate/tasks/data/formats/parquet/ablate-parquet";
  std::error_code error;
  const fs::path program = fs::read_symlink("/proc/self/exe", error);
  const std::string installed =
      program.parent_path().parent_path() / "lib/ablate/parquet/ablate-parquet";
  for (const std::string& path :
       {installed, absl::StrCat(program.string(), ".runfiles", kRunfile),
        absl::StrCat(absl::NullSafeStringView(std::getenv("TEST_SRCDIR")), kRunfile)}) {
    if (fs::exists(path, error)) return path;
  }
  return absl::FailedPreconditionError(
      absl::StrCat("reading Parquet needs ", installed, "; install the whole of ablate's archive"));
}

// A 1 or a 0 for each. If a field is in none, all are read, so that the error can say where it is.
std::string ChooseColumns(const Json::Array& columns, const Fields& fields) {
  std::string chosen(columns.size(), '0');
  for (size_t field = 0; field < fields.paths.size(); ++field) {
    bool found = field >= fields.required();
    for (size_t i = 0; i < columns.size(); ++i) {
      if (!PathStartsAt(fields.paths[field], *columns[i].string())) continue;
      chosen[i] = '1';
      found = true;
    }
    if (!found || !fields.records.empty()) return std::string(columns.size(), '1');
  }
  return chosen;
}

absl::Status ReadRows(const std::string& unpacked, const OpenedFile& file, RowSink sink) {
  const Fields& fields = file.reading.fields;
  ABSL_ASSIGN_OR_RETURN(const std::string program, FindReader());
  ABSL_ASSIGN_OR_RETURN(const auto process, Subprocess::Start({program, unpacked}));
  LineChannel& channel = process->messages();
  const Json columns = Json::Parse(channel.Receive().value_or("")).value_or(Json());
  channel.Send(columns.array() ? ChooseColumns(*columns.array(), fields) : "");

  const RowPlace place = file.place();
  RecordReader reader(fields, place, sink);
  int64_t row = 1;
  for (; const std::optional<std::string> line = channel.Receive(); ++row) {
    const absl::StatusOr<Json> record = ParseJsonRecord(*line);
    if (!record.ok()) return place.Error(row, record.status().message());
    ABSL_RETURN_IF_ERROR(reader.Read(*record, row, fields.records));
  }
  const std::optional<std::string> cause = process->output().Receive();
  const int exit = process->WaitForExit();
  if (exit == 0) return reader.Finish();
  if (!WIFEXITED(exit) || WEXITSTATUS(exit) != 1) {
    return absl::Status(ExitError(exit).code(),
                        absl::StrCat(file.path, ": the Parquet reader ", ExitError(exit).message(),
                                     " at row ", row, ". ", cause.value_or("")));
  }
  return absl::InvalidArgumentError(
      absl::StrCat(file.path, ": damaged Parquet ",
                   columns.array() ? absl::StrCat("at or soon after row ", row) : "in its footer",
                   ": ", cause.value_or("")));
}

}  // namespace

absl::Status ForEachParquetRow(const OpenedFile& file, RowSink sink) {
  const std::string_view bytes = file.content.view();
  if (!bytes.starts_with("PAR")) {
    const bool is_pointer = bytes.starts_with("version https://git-lfs");
    return absl::InvalidArgumentError(absl::StrCat(
        file.path, is_pointer
                       ? ": this is a Git LFS pointer; fetch the data with `git lfs pull`"
                       : ": not Parquet, as it does not start with PAR1; `format` says what else"));
  }
  if (!bytes.ends_with(bytes.substr(0, 4)) || bytes.size() < 12) {
    return absl::InvalidArgumentError(absl::StrCat(file.path, ": the file ends at byte ",
                                                   bytes.size(),
                                                   " without Parquet's footer; it was cut short"));
  }
  if (!file.packed) return ReadRows(file.path, file, sink);
  Spool copy;
  copy.Append(bytes);
  ABSL_ASSIGN_OR_RETURN(const std::string unpacked, copy.FinishAsFile());
  return ReadRows(unpacked, file, sink);
}

}  // namespace ablate
