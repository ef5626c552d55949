#ifndef TASKS_DATA_CACHE_SHARED_TEXT_H_
#define TASKS_DATA_CACHE_SHARED_TEXT_H_

#include <cstdint>
#include <future>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"

namespace ablate {

// Immutable bytes, in memory or mapped from a file, which copies and parts share.
class SharedText {
 public:
  SharedText() = default;
  explicit SharedText(std::string text);
  SharedText(std::shared_ptr<const void> owner, std::string_view view)
      : owner_(std::move(owner)), view_(view) {}

  // Maps a large file, and reads a small one. Errors are InvalidArgument. With `lock`, the
  // file has a shared flock(2) for as long as it is mapped.
  static absl::StatusOr<SharedText> OfFile(const std::string& path, bool lock = false);

  std::string_view view() const { return view_; }
  size_t size() const { return view_.size(); }
  SharedText Part(size_t begin, size_t end) const {
    return {owner_, view_.substr(begin, end - begin)};
  }

  // What Spool::Write wrote.
  template <typename T>
  std::span<const T> As() const {
    return {reinterpret_cast<const T*>(view_.data()), view_.size() / sizeof(T)};
  }

 private:
  std::shared_ptr<const void> owner_;
  std::string_view view_;
};

// Gathers bytes. Beyond a few megabytes they go to a nameless file in the data cache, and so cost
// no private memory. Where that cannot be written, the file is in memory.
class Spool {
 public:
  Spool() = default;
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool();

  void Append(std::string_view bytes);
  template <typename T>
  void Write(const T& value) {
    Append({reinterpret_cast<const char*>(&value), sizeof(T)});
  }

  size_t size() const { return spilled_ + held_.size(); }

  // Once the cache is full, bytes are only counted, and both calls below give the error.
  bool is_full() const { return !status_.ok(); }
  absl::StatusOr<SharedText> Finish();
  absl::StatusOr<std::string> FinishAsFile();  // a path for any process, while this object lasts

 private:
  // Starts to write `held_`, on a thread of its own: the kernel takes as long as most readers.
  void Spill();
  void AwaitWrite();

  std::string held_;
  int descriptor_ = -1;
  size_t spilled_ = 0;
  absl::Status status_;
  std::string being_written_;
  std::future<int> write_error_;
};

// Zeros to work in. Like a Spool's bytes, many of them lie in a nameless file.
absl::StatusOr<std::shared_ptr<uint64_t[]>> WorkingWords(size_t count);

}  // namespace ablate

#endif  // TASKS_DATA_CACHE_SHARED_TEXT_H_
