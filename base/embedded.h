#ifndef BASE_EMBEDDED_H_
#define BASE_EMBEDDED_H_

#include <span>
#include <string_view>
#include <vector>

namespace ablate {

// A file compiled into the program by `embedded_files` (tools/build/embed.bzl). Both views stay
// valid for good.
struct EmbeddedFile {
  std::string_view path;  // relative to its workspace
  std::string_view content;
  bool built_in = false;  // part of ablate, and not of a user's library
};

// Those whose path starts with `prefix`, sorted by path. Not for use before main().
std::vector<EmbeddedFile> EmbeddedFiles(std::string_view prefix);

// Null if there is none. Not for use before main().
const EmbeddedFile* FindEmbeddedFile(std::string_view path);

// For generated code. Two different files under one path are a programmer's error.
bool AddEmbeddedFiles(std::span<const EmbeddedFile> files);

}  // namespace ablate

#endif  // BASE_EMBEDDED_H_
