#ifndef HARNESS_PROJECT_CHECKOUT_H_
#define HARNESS_PROJECT_CHECKOUT_H_

#include <filesystem>
#include <memory>
#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "harness/project/git.h"

namespace ablate {

// Files up to this size are copied, and larger ones linked.
inline constexpr uintmax_t kMaxCopiedBytes = 4 << 20;

// A version of a project in a folder of its own, which goes with this object. What the working tree
// has beyond its code is there too: data, environments and build outputs.
class Checkout {
 public:
  using Path = std::filesystem::path;

  struct Source {
    Repository repository;
    std::string tree;
    bool has_all_code = false;  // and not only what is tracked, so that no other code may come in
  };
  // `results` is left out of it.
  static absl::StatusOr<std::unique_ptr<Checkout>> Make(const Source& source, const Path& folder,
                                                        const Path& results);

  Checkout(Path folder, Path original);
  Checkout(const Checkout&) = delete;
  Checkout& operator=(const Checkout&) = delete;
  ~Checkout();

  const Path& root() const { return root_; }
  // Its own place for a path of the working tree. Others stay as they are.
  Path PlaceOf(const Path& path) const;

 private:
  Path folder_;
  Path original_;
  Path root_;
};

}  // namespace ablate

#endif  // HARNESS_PROJECT_CHECKOUT_H_
