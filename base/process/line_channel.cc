#include "base/process/line_channel.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "absl/strings/str_cat.h"

namespace ablate {

LineChannel::~LineChannel() { close(descriptor_); }

void LineChannel::Send(std::string_view line) const {
  const std::string text = absl::StrCat(line, "\n");
  for (size_t done = 0; done < text.size();) {
    const ssize_t sent = send(descriptor_, text.data() + done, text.size() - done, MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    if (sent > 0) done += sent;
  }
}

std::optional<std::string> LineChannel::NextLine(bool wait) {
  const bool printed = content_ == Content::kPrinted;
  const auto ends_line = [printed](char c) { return c == '\n' || (printed && c == '\r'); };
  std::array<char, 1 << 16> block;
  for (size_t searched = start_;;) {
    const auto end = std::find_if(buffer_.begin() + searched, buffer_.end(), ends_line);
    const size_t unread = buffer_.size() - start_;
    if (end != buffer_.end() || (closed_ && unread > 0) || (printed && unread >= block.size())) {
      std::string line(buffer_.begin() + start_, end);
      start_ = std::min(buffer_.size(), start_ + line.size() + 1);
      return line;
    }
    pollfd waiting = {.fd = descriptor_, .events = POLLIN};
    if (closed_ || (!wait && poll(&waiting, 1, 0) <= 0)) return std::nullopt;
    buffer_.erase(0, std::exchange(start_, 0));
    searched = buffer_.size();
    const ssize_t count = read(descriptor_, block.data(), block.size());
    if (count > 0) buffer_.append(block.data(), count);
    closed_ = count == 0 || (count < 0 && errno != EINTR);
  }
}

}  // namespace ablate
