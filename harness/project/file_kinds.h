#ifndef HARNESS_PROJECT_FILE_KINDS_H_
#define HARNESS_PROJECT_FILE_KINDS_H_

#include <cstdint>
#include <filesystem>
#include <string>

namespace ablate {

// What a file or folder of a user's project is for.
enum class FileKind : uint8_t {
  kCode,           // in any language, compiled or not
  kConfiguration,  // YAML, TOML and so on
  kNote,           // for people: documents, pictures and logs
  kOther,          // data, or what a program wrote
};
FileKind KindOfName(const std::string& name);
// A script or a program is code under any name.
FileKind KindOfFile(const std::filesystem::path& file);

bool HoldsResults(const std::filesystem::path& folder);   // of ours
bool IsEnvironment(const std::filesystem::path& folder);  // of installed packages
// Whether a search for code should pass it by: those two, hidden folders, caches, and where
// trainers write.
bool HoldsNoCode(const std::filesystem::path& folder);

}  // namespace ablate

#endif  // HARNESS_PROJECT_FILE_KINDS_H_
