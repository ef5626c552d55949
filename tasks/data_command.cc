// `ablate data list|fetch`. It lives here because the harness knows no data set.

#include <algorithm>
#include <iostream>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/json.h"
#include "base/names.h"
#include "harness/cli/command.h"
#include "tasks/data/cache/cache.h"
#include "tasks/data/sets/public_sets.h"

namespace ablate {
namespace {

using Sets = std::vector<const PublicSet*>;

absl::StatusOr<Sets> ChooseSets(const std::vector<std::string>& names) {
  Sets sets;
  std::vector<std::string> valid;
  for (const PublicSet& set : PublicSets()) {
    sets.push_back(&set);
    valid.emplace_back(set.name);
  }
  if (names.empty() || names == std::vector<std::string>{"all"}) return sets;
  sets.clear();
  for (const std::string& name : names) {
    sets.push_back(FindPublicSet(name));
    if (sets.back() == nullptr) {
      return absl::InvalidArgumentError(UnknownName("data set", name, valid));
    }
  }
  return sets;
}

bool IsWhollyCached(const PublicSet& set) {
  return std::ranges::all_of(set.files,
                             [&](const PublicFile& file) { return IsCached(set, file); });
}

void PrintJson(const Sets& sets) {
  Json list = Json::Array{};
  for (const PublicSet* set : sets) {
    Json files;
    for (const PublicFile& file : set->files) {
      files.Append(Json::Object{{"path", set->MirrorPath(file)},
                                {"address", set->Address(file)},
                                {"bytes", file.bytes},
                                {"sha256", file.sha256}});
    }
    list.Append(Json::Object{{"name", set->name},
                             {"summary", set->summary},
                             {"credit", set->credit},
                             {"licence", set->licence},
                             {"non_commercial", set->non_commercial},
                             {"cached", IsWhollyCached(*set)},
                             {"files", files}});
  }
  std::cout << list.Pretty() << "\n";
}

void PrintText(const Sets& sets) {
  for (const PublicSet* set : sets) {
    int64_t bytes = 0;
    for (const PublicFile& file : set->files) bytes += file.bytes;
    std::cout << set->name << " (" << (bytes + 999) / 1000 << " kB, "
              << (IsWhollyCached(*set) ? "cached" : "not cached") << ")\n  " << set->summary
              << "\n  By " << set->credit << "\n  Licence: " << set->licence
              << (set->non_commercial ? ". Non-commercial use only." : "") << "\n  From github.com/"
              << set->repository << " at " << set->commit.substr(0, 12) << "\n\n";
  }
  std::cout << "The cache is " << DataCacheFolder() << "\n";
}

absl::Status Fetch(const Sets& sets) {
  for (const PublicSet* set : sets) {
    for (const PublicFile& file : set->files) {
      ABSL_RETURN_IF_ERROR(FetchPublicFile(*set, file).status());
      if (!IsCached(*set, file)) {
        return absl::AbortedError(absl::StrCat(set->MirrorPath(file), " could not be cached"));
      }
    }
  }
  return absl::OkStatus();
}

absl::Status Run(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const Sets sets, ChooseSets(arguments.Texts("SET")));
  if (arguments.Text("ACTION") == "fetch") {
    ABSL_RETURN_IF_ERROR(Fetch(sets));
  }
  (arguments.Text("--format") == "json" ? PrintJson : PrintText)(sets);
  return absl::OkStatus();
}

const bool kRegistered = RegisterCommand({
    .name = "data",
    .summary = "List the public data sets, or fetch them into the cache.",
    .flags = {{.name = "ACTION",
               .type = FlagType::kText,
               .help = "What to do.",
               .choices = "list|fetch",
               .required = true},
              {"SET", FlagType::kRepeated, "Names of data sets. By default, all of them."},
              {"--format", FlagType::kText, "How to print the sets.", "text", "text|json"}},
    .examples = {"ablate data list", "ablate data fetch tinyshakespeare sst2"},
    .run = Run,
});

}  // namespace
}  // namespace ablate
