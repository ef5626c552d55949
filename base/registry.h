#ifndef BASE_REGISTRY_H_
#define BASE_REGISTRY_H_

#include <algorithm>
#include <functional>
#include <source_location>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/log/check.h"

namespace ablate {

// Whether a source file, as the compiler names it, is part of ablate and not of a user's library.
bool IsBuiltInSource(std::string_view file);

// The things of one type that files register before main(), sorted by `kKey`. A Kind has a
// `source_file`. A user's entry replaces a built-in one with the same key.
template <typename Kind, auto kKey = &Kind::name>
class Registry {
 public:
  static bool Add(Kind kind, std::source_location where) {
    kind.source_file = where.file_name();
    std::vector<Kind>& kinds = Kinds();
    const auto place = std::ranges::lower_bound(kinds, std::invoke(kKey, kind), {}, kKey);
    if (place == kinds.end() || std::invoke(kKey, *place) != std::invoke(kKey, kind)) {
      kinds.insert(place, std::move(kind));
      return true;
    }
    CHECK(IsBuiltInSource(place->source_file) != IsBuiltInSource(kind.source_file))
        << place->source_file << " and " << kind.source_file << " register the same name";
    if (IsBuiltInSource(place->source_file)) *place = std::move(kind);
    return true;
  }

  static const std::vector<Kind>& All() { return Kinds(); }

  // Null if there is none.
  static const Kind* Find(const auto& key) {
    const auto found = std::ranges::find(Kinds(), key, kKey);
    return found == Kinds().end() ? nullptr : &*found;
  }

 private:
  static std::vector<Kind>& Kinds() {
    static absl::NoDestructor<std::vector<Kind>> kinds;
    return *kinds;
  }
};

}  // namespace ablate

#endif  // BASE_REGISTRY_H_
