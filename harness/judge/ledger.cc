#include "harness/judge/ledger.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/str_format.h"
#include "base/files.h"
#include "results/store/fields.h"

namespace ablate {
namespace {

constexpr int64_t kVersion = 1;

std::string PathOf(const std::string& folder, int64_t number, std::string_view ending) {
  return absl::StrFormat("%s/ledger/%04d.%s", folder, number, ending);
}

}  // namespace

const Try* ChampionOf(std::span<const Try> tries) {
  const auto kept = std::ranges::find(tries.rbegin(), tries.rend(), Ruling::kKeep, &Try::ruling);
  return kept == tries.rend() ? nullptr : &*kept;
}

absl::StatusOr<std::vector<Try>> LoadLedger(const std::string& folder) {
  int64_t last = 0;
  std::error_code error;
  for (std::filesystem::directory_iterator file(folder + "/ledger", error), end;
       !error && file != end; file.increment(error)) {
    if (int64_t number = 0; file->path().extension() == ".json" &&
                            absl::SimpleAtoi(file->path().stem().string(), &number))
      last = std::max(last, number);
  }
  std::vector<Try> tries;
  for (int64_t number = 1; number <= last; ++number) {
    const std::string path = PathOf(folder, number, "json");
    ABSL_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
    absl::StatusOr<Try> one = DecodeDocument<Try>(text, "try", kVersion);
    if (!one.ok())
      return absl::FailedPreconditionError(absl::StrCat(path, ": ", one.status().message()));
    tries.push_back(*std::move(one));
    tries.back().number = number;
  }
  return tries;
}

absl::Status SaveTry(const std::string& folder, const Try& one) {
  return WriteFileAtomically(PathOf(folder, one.number, "json"),
                             NewDocument("try", kVersion, Encode(one)).Pretty() + "\n");
}

std::string DiffPath(const std::string& folder, const Try& one) {
  return PathOf(folder, one.number, "diff");
}

}  // namespace ablate
