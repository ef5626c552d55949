#ifndef TASKS_DATA_CACHE_CONVERTED_H_
#define TASKS_DATA_CACHE_CONVERTED_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "base/json.h"
#include "base/note.h"
#include "tasks/data/cache/shared_text.h"

// Large data is converted once, into the data cache, from which every process maps it. Small data,
// or any where the cache cannot be written, is converted by each process, with the same result.
// An entry that is damaged, or that other source code made, is made again.
namespace ablate {

// What is made of some data.
struct Converted {
  std::vector<SharedText> sections;
  Json facts;
  std::vector<Note> notes;
  std::string folder;  // in the cache; empty if it is not kept
};

using Conversion = absl::FunctionRef<absl::StatusOr<Converted>()>;

// `convert` must depend on nothing but `recipe` and the content of `files`, which are the key. If
// the files have changed since the last call, what was made of them then is deleted.
absl::StatusOr<Converted> ConvertOnce(std::string_view recipe, std::span<const std::string> files,
                                      Conversion convert);

// The same, where `recipe` alone settles the content.
absl::StatusOr<Converted> ConvertOnce(std::string_view recipe, Conversion convert);

// The same for what follows from the conversion in `folder`, and goes when that does.
absl::StatusOr<Converted> DeriveOnce(const std::string& folder, std::string_view recipe,
                                     Conversion derive);

}  // namespace ablate

#endif  // TASKS_DATA_CACHE_CONVERTED_H_
