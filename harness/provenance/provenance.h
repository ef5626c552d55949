#ifndef HARNESS_PROVENANCE_PROVENANCE_H_
#define HARNESS_PROVENANCE_PROVENANCE_H_

#include <string>
#include <string_view>

namespace ablate {

// The release, such as "1.2.0".
std::string_view Version();

// Identifies the code of a component or task kind, given the `source_file` that it was registered
// from. `ablate_plugins` (tools/build/plugins.bzl) takes the hash at build time, over that file and
// the helpers that it uses. A file built any other way gets the hash of the whole program, so its
// results are never stale, but any edit discards them. "engine" stands for the engine's sources,
// and "checks" for those of the checks.
std::string SourceHash(std::string_view source_file);

// For generated code. Both views must stay valid for good.
bool AddSourceHash(std::string_view source_file, std::string_view hash);

}  // namespace ablate

#endif  // HARNESS_PROVENANCE_PROVENANCE_H_
