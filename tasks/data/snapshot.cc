#include "tasks/data/snapshot.h"

#include <boost/interprocess/file_mapping.hpp>
#include <boost/interprocess/mapped_region.hpp>
#include <filesystem>
#include <fstream>
#include <memory>
#include <random>

#include "absl/strings/str_cat.h"
#include "base/sha256.h"
#include "tasks/data/cache.h"

namespace ablate {
namespace {

namespace fs = std::filesystem;
namespace ipc = boost::interprocess;

std::optional<SharedText> Map(const std::string& path) {
  try {
    const auto region = std::make_shared<const ipc::mapped_region>(
        ipc::file_mapping(path.c_str(), ipc::read_only), ipc::read_only);
    return SharedText(region,
                      {static_cast<const char*>(region->get_address()), region->get_size()});
  } catch (const ipc::interprocess_exception&) {
    return std::nullopt;
  }
}

bool FileHolds(const std::string& path, std::string_view bytes) {
  std::ifstream file(path, std::ios::binary);
  std::string block(1 << 18, '\0');
  while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
    if (!bytes.starts_with({block.data(), static_cast<size_t>(file.gcount())})) return false;
    bytes.remove_prefix(file.gcount());
  }
  return bytes.empty();
}

}  // namespace

// A path has one copy, which is replaced by renaming and never written to.
std::optional<SharedText> MapSnapshot(const std::string& path, bool (*usable)(std::string_view)) {
  std::error_code error;
  const std::string folder = DataCacheFolder() + "/snapshots/";
  const std::string copy = folder + Sha256(fs::canonical(path, error).string());
  std::optional<SharedText> text = Map(copy);
  if (text && FileHolds(path, text->view())) return text;

  const std::string draft = absl::StrCat(copy, ".", std::random_device()(), ".tmp");
  fs::create_directories(folder, error);
  text = fs::copy_file(path, draft, error) ? Map(draft) : std::nullopt;
  if (text && !usable(text->view())) text.reset();
  if (text) fs::rename(draft, copy, error);
  fs::remove(draft, error);
  return text;
}

}  // namespace ablate
