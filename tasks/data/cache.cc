#include "tasks/data/cache.h"

#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace ablate {

std::string DataCacheFolder() {
  const auto variable = [](const char* name) {
    return std::string(absl::NullSafeStringView(std::getenv(name)));
  };
  if (std::string own = variable("ABLATE_DATA_CACHE"); !own.empty()) return own;
  std::string caches = variable("XDG_CACHE_HOME");
  if (caches.empty()) caches = variable("HOME").empty() ? ".cache" : variable("HOME") + "/.cache";
  return absl::StrCat(caches, "/ablate/data");
}

}  // namespace ablate
