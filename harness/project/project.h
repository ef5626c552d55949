#ifndef HARNESS_PROJECT_PROJECT_H_
#define HARNESS_PROJECT_PROJECT_H_

#include <filesystem>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "harness/project/mentions.h"

namespace ablate {

// A user's folder of code, or a copy of it. It remembers what it has read.
class Project {
 public:
  using Path = std::filesystem::path;

  // Commands run in `home`, which is `root` or lies under it. `tracked` holds the files under
  // version control, and `ignored` the files and folders that are never code.
  Project(Path root, Path home, std::set<Path> tracked, std::set<Path> ignored);

  // The files that a command may run, import or take its configuration from: those that its words
  // name, those that they name, and so on, starting from `listed` too. It errs towards too many.
  std::set<Path> Reach(std::span<const std::string> words, const std::set<Path>& listed);

  std::set<Path> AllCode();
  const Mentions& Read(const Path& file);

 private:
  class Search;

  // A folder's files and folders, under their names and, for code, under those without an ending.
  struct Listing {
    std::multimap<std::string, Path> by_name, by_module;
  };
  const Listing& List(const Path& folder);
  // What lies in `folder` at any depth.
  std::vector<Path> FilesUnder(const Path& folder);

  Path root_;
  Path home_;
  std::set<Path> tracked_;
  std::set<Path> ignored_;
  std::map<Path, Listing> listings_;
  std::map<Path, Mentions> mentions_;
};

// Absolute, and without links.
std::filesystem::path RealPath(const std::filesystem::path& path);
bool IsWithin(const std::filesystem::path& path, const std::filesystem::path& folder);

}  // namespace ablate

#endif  // HARNESS_PROJECT_PROJECT_H_
